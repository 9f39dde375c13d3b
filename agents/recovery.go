package agents

import (
	"errors"
	"fmt"
)

// DefaultMaxFailures is how many failures of a simulator a run survives, unless it is told otherwise.
const DefaultMaxFailures = 10

// A Recovery lets a run go on when an inexact simulator fails, a bounded number of times. Any other task would
// fail again in the same episode, so its failure is always an error.
type Recovery struct {
	// Left is how many more failures are survived, and Count how many have been.
	Left, Count int
	// OnFailure, unless nil, is told of each one that is survived.
	OnFailure func(cause error)
}

// A slotFailure is the error of a task that could not reset or step.
type slotFailure struct {
	error
	inexact bool
}

func (f slotFailure) Unwrap() error { return f.error }

// survive returns nil if err is a failure that the run may go on from. It may be called on nil.
func (r *Recovery) survive(err error) error {
	failure, failed := errors.AsType[slotFailure](err)
	switch {
	case r == nil || !failed || !failure.inexact:
		return err
	case r.Left <= 0 && r.Count > 0:
		return fmt.Errorf("the simulator has been replaced %d times, and failed once more: %w", r.Count, err)
	case r.Left <= 0:
		return err
	}
	r.Left--
	r.Count++
	if r.OnFailure != nil {
		r.OnFailure(err)
	}
	return nil
}
