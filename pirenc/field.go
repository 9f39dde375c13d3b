package pirenc

import (
	"math"

	"github.com/wakegym/wakegym/env"
)

// Reconstruct implements [env.Reconstructor]. The decoder knows nothing beyond its bounds.
func (t *task) Reconstruct(latent []float32, positions, values []float64) {
	m := t.transform.Model
	copy(values, m.Decode(latent, positions))
	for i := range len(positions) / 2 {
		if !m.Bounds.Contains(positions[2*i], positions[2*i+1]) {
			for c := range env.Row(values, i, m.channels) {
				values[i*m.channels+c] = math.NaN()
			}
		}
	}
}
