package sensor

import (
	"slices"

	"github.com/wakegym/wakegym/env"
)

// A Window holds the readings of the latest steps, oldest first. Each slice is
// indexed by step, then by sensor.
type Window struct {
	Steps, Count, Channels int

	Positions []float32 // x and y
	Values    []float32 // one per channel
	Mask      []float32 // 1 where a value was read, and 0 elsewhere
}

// Step views the readings of one step.
func (w *Window) Step(step int) Window {
	values := w.Count * w.Channels
	return Window{
		1, w.Count, w.Channels,
		env.Row(w.Positions, step, 2*w.Count), env.Row(w.Values, step, values), env.Row(w.Mask, step, values),
	}
}

// Resize gives the window a new shape, and allocates only if it has to grow.
// Its contents are then undefined.
func (w *Window) Resize(steps, count, channels int) {
	w.Steps, w.Count, w.Channels = steps, count, channels
	w.Positions = Resized(w.Positions, steps*count*2)
	w.Values = Resized(w.Values, steps*count*channels)
	w.Mask = Resized(w.Mask, steps*count*channels)
}

// Resized returns a slice of n undefined elements, in the memory of s if that is enough.
func Resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// advance forgets the oldest step, and returns the room for a new one.
func (w *Window) advance() Window {
	for _, table := range [...][]float32{w.Positions, w.Values, w.Mask} {
		copy(table, table[len(table)/w.Steps:])
	}
	return w.Step(w.Steps - 1)
}
