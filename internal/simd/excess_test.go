package simd

import "testing"

func TestSquaredExcess(t *testing.T) {
	for n := range 140 {
		onEveryPath(t, n, 1e-6, func(a *arena) ([]float32, []float64) {
			x, y, want := a.slice(n), a.slice(n), 0.0
			for i := range x {
				if sum := float64(x[i]) + float64(y[i]); sum > 0 {
					want += sum * sum
				}
			}
			return []float32{SquaredExcess(x, y)}, []float64{want}
		})
	}
}
