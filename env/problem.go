package env

import (
	"cmp"
	"context"
	"io"
	"sync/atomic"
)

// A Problem is a definition with its options settled. It holds all that anyone may ask about
// its tasks, so that none is built before an episode is played.
type Problem struct {
	Spec    Spec
	NewTask func() Task

	// Medium is nil unless the tasks are [Measurable]. If options vary, it is the first variant's: see [Problem.Variant].
	Medium *Medium
	// Digest, Bytes and SharedBytes are what a [Digester], a [Weigher] and a [Sharer] would return.
	// Bytes must also cover a saved state.
	Digest             string
	Bytes, SharedBytes int
	// Series names the scalars of the info that a run plots against time.
	Series []string
	// CheckReset, unless nil, holds reset options to rules beyond their ranges.
	CheckReset func(options Values) error

	// These tell whether the tasks are an [Illustrator], a [Planner], a [Governed] and a [Stateful].
	Drawable, Plans, Governed, Stateful bool

	ctx context.Context
	mix *mix // nil unless options vary
}

// Context returns that of the assets with which the problem was prepared. Its batches stop when that ends.
func (p *Problem) Context() context.Context { return cmp.Or(p.ctx, context.Background()) }

// NewProblem returns the problem of the tasks that newTask makes. It learns their optional
// interfaces from their type, and builds none.
func NewProblem[T Task](spec Spec, newTask func() T) Problem {
	return Problem{
		Spec: spec, NewTask: func() Task { return newTask() },
		Drawable: implements[Illustrator, T](), Plans: implements[Planner, T](),
		Governed: implements[Governed, T](), Stateful: implements[Stateful, T](),
	}
}

func implements[Interface any, T Task]() bool {
	var none T
	_, ok := any(none).(Interface)
	return ok
}

// Describe returns the problem of tasks that describe themselves. It asks the first instance,
// which NewTask then hands out, unless that would leave something open.
func Describe(newTask func() Task) Problem {
	first := newTask()
	p := Problem{Spec: first.Spec()}
	_, p.Drawable = As[Illustrator](first)
	_, p.Plans = As[Planner](first)
	_, p.Governed = As[Governed](first)
	_, p.Stateful = first.(Stateful)
	if field, ok := As[Measurable](first); ok {
		p.Medium = new(field.Medium())
		if _, direct := first.(Measurable); !direct {
			p.Medium = p.Medium.wrapped(field.(Task).Spec().Observation, p.Spec.Observation)
		}
	}
	if data, ok := As[Digester](first); ok {
		p.Digest = data.Digest()
	}
	if weigher, ok := As[Weigher](first); ok {
		p.Bytes = weigher.Bytes()
	}
	if sharer, ok := As[Sharer](first); ok {
		p.SharedBytes = sharer.SharedBytes()
	}

	var unused atomic.Pointer[Task]
	if closer, ok := As[io.Closer](first); ok {
		closer.Close() // it has done no work that could be lost
	} else {
		unused.Store(&first)
	}
	p.NewTask = func() Task {
		if task := unused.Swap(nil); task != nil {
			return *task
		}
		return newTask()
	}
	return p
}
