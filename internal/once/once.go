// Package once shares the result of a computation among its callers.
package once

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
)

// A Value keeps the results of the first computation that runs to its end. The zero value is ready.
type Value[T any] struct {
	// Retry keeps no error, for a computation that may succeed at another time.
	Retry bool

	mu      sync.Mutex // guards attempt, and its waiters
	attempt *attempt[T]
}

// An attempt is one run of the computation. Its results may be read when done is closed.
type attempt[T any] struct {
	waiters int
	cancel  context.CancelFunc
	done    chan struct{}

	value T
	err   error
	crash string
}

// Get returns the results of compute, or the cause of ctx if that ends first. Callers share one computation,
// which is cancelled when the last of them has left; a later call then begins another. A panic in compute is
// raised again in each caller.
func (v *Value[T]) Get(ctx context.Context, compute func(context.Context) (T, error)) (none T, err error) {
	if ctx.Err() != nil {
		return none, context.Cause(ctx)
	}
	a := v.join(compute)
	select {
	case <-a.done:
	case <-ctx.Done():
		v.leave(a)
		return none, context.Cause(ctx)
	}
	if a.crash != "" {
		panic(a.crash)
	}
	return a.value, a.err
}

func (v *Value[T]) join(compute func(context.Context) (T, error)) *attempt[T] {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.attempt == nil || v.Retry && v.attempt.failed() {
		ctx, cancel := context.WithCancel(context.Background())
		v.attempt = &attempt[T]{cancel: cancel, done: make(chan struct{})}
		go v.attempt.run(ctx, compute)
	}
	v.attempt.waiters++
	return v.attempt
}

func (a *attempt[T]) run(ctx context.Context, compute func(context.Context) (T, error)) {
	defer close(a.done)
	defer func() {
		if cause := recover(); cause != nil {
			a.crash = fmt.Sprintf("%v\n%s", cause, debug.Stack())
		}
	}()
	a.value, a.err = compute(ctx)
}

func (a *attempt[T]) failed() bool {
	select {
	case <-a.done:
		return a.err != nil
	default:
		return false
	}
}

// leave cancels the attempt if nobody else waits for it, and then returns when it has cleaned up.
func (v *Value[T]) leave(a *attempt[T]) {
	v.mu.Lock()
	a.waiters--
	last := a.waiters == 0
	if last && v.attempt == a {
		v.attempt = nil
	}
	v.mu.Unlock()
	if last {
		a.cancel()
		<-a.done
	}
}
