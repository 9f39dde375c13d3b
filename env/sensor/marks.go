package sensor

import (
	"slices"

	"github.com/wakegym/wakegym/env"
)

// Marks implements [env.Annotator]: it shows the sensors of the latest step.
func (t *Task) Marks() []env.Mark {
	step := t.Window.Step(t.Window.Steps - 1)
	marks := make([]env.Mark, step.Count)
	for i := range marks {
		marks[i] = env.Mark{Kind: env.MarkFailedSensor, X: float64(step.Positions[2*i]), Y: float64(step.Positions[2*i+1])}
		if slices.Contains(env.Row(step.Mask, i, step.Channels), 1) {
			marks[i].Kind = env.MarkSensor
		}
	}
	return marks
}
