package env

import (
	"io"
	"reflect"
	"slices"
)

// A Wrapper is a Task built around another. Its own four methods are never bypassed. It inherits
// the inner task's optional interfaces, except for [Stateful], [Lockstepper] and [Companion].
type Wrapper interface {
	Task
	Unwrap() Task
}

// Wrap returns the problem whose tasks are those of p, each inside a wrapper with that spec.
// It saves its state if both the wrapper and the inner task do.
func Wrap[W Wrapper](p Problem, spec Spec, wrap func(Task) W) Problem {
	newInner := p.NewTask
	p.Medium = p.Medium.wrapped(p.Spec.Observation, spec.Observation)
	p.Spec, p.NewTask = spec, func() Task { return wrap(newInner()) }
	p.Stateful = p.Stateful && implements[Stateful, W]()
	return p
}

// wrapped returns the medium as it is behind a wrapper. An agent with sensors keeps every field
// that the wrapper observes, except for the inner task's fields that sensors replace.
func (m *Medium) wrapped(inner, outer Fields) *Medium {
	if m == nil {
		return nil
	}
	behind := *m
	behind.Blind = slices.DeleteFunc(slices.Clone(outer), func(f Field) bool {
		return inner.Offset(f.Name) >= 0 && m.Blind.Offset(f.Name) < 0
	})
	return &behind
}

// As finds an optional interface of a task, or of the tasks that it wraps.
func As[Interface any](task Task) (Interface, bool) {
	for {
		found, ok := task.(Interface)
		wrapper, wraps := task.(Wrapper)
		if ok || !wraps {
			return found, ok
		}
		task = wrapper.Unwrap()
	}
}

// Err returns the failure of a task if it, or one that it wraps, is a [Fallible].
func Err(task Task) error {
	if fallible, ok := As[Fallible](task); ok {
		return fallible.Err()
	}
	return nil
}

// Close closes a task if it, or one that it wraps, is an [io.Closer].
func Close(task Task) error {
	if closer, ok := As[io.Closer](task); ok {
		return closer.Close()
	}
	return nil
}

// StepWrapped is [StepAll] for the tasks inside those of the turns, which must be
// Wrappers that pass actions and outcomes on unchanged.
func StepWrapped(turns []Turn) {
	var wrappers [MaxGroup]Task
	for i := range turns {
		wrappers[i], turns[i].Task = turns[i].Task, turns[i].Task.(Wrapper).Unwrap()
	}
	StepAll(turns)
	for i := range turns {
		turns[i].Task = wrappers[i]
	}
}

// WrappedCompany returns the [Companion.Company] of a wrapper that calls [StepWrapped]. Its companions are
// wrappers of its type that have the same shared value, around companions of its inner task.
func WrappedCompany(w Wrapper, shared any) any {
	inner := companyOf(w.Unwrap())
	if inner == nil {
		return nil
	}
	return [...]any{reflect.TypeOf(w), shared, inner}
}
