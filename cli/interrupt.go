package cli

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/internal/atomicfile"
)

// grace is how long an interrupted command has to stop by itself.
const grace = 750 * time.Millisecond

// An ending makes every command stop soon after Ctrl-C, whether or not its work looks at the context: the
// process exits once the grace has passed, but never while something is being saved.
type ending struct {
	// exit ends the process with an error. It is nil if the process is not ours to end.
	exit func(error)

	mutex     sync.Mutex // guards the rest
	postponed int
	outcome   string
	cleanups  []func()
}

const endingKey = "ending"

// endingOf returns the ending of the program that runs a command.
func endingOf(c *urfave.Context) *ending { return c.App.Metadata[endingKey].(*ending) }

// exitAfter ends the process soon after ctx, unless callOff is called before that ends.
func (p *program) exitAfter(ctx context.Context) (callOff func() bool) {
	e := p.ending
	return context.AfterFunc(ctx, func() {
		if e.exit == nil {
			return
		}
		const tick = grace / 15
		for waited, idle := tick, tick; idle <= grace; waited, idle = waited+tick, idle+tick {
			time.Sleep(tick)
			if e.isPostponed() {
				idle = 0
			}
			if waited == 3*grace {
				p.remark("note: finishing what would be lost; a second Ctrl-C quits at once")
			}
		}
		e.exit(e.finish(context.Cause(ctx)))
	})
}

// postponeExit keeps an interrupted process alive until done is called, and for the grace after that.
func (e *ending) postponeExit() (done func()) {
	add := func(n int) {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		e.postponed += n
	}
	add(1)
	return func() { add(-1) }
}

func (e *ending) isPostponed() bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.postponed > 0
}

// setOutcome says what has been saved. That is added to the error if the command now fails or is interrupted.
func (e *ending) setOutcome(outcome string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.outcome = outcome
}

// keep holds a lock until the command ends.
func (e *ending) keep(lock *atomicfile.Lock) { e.atExit(func() { lock.Release() }) }

// atExit has cleanup called when the command ends, even by an interrupt. It may be called twice.
func (e *ending) atExit(cleanup func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.cleanups = append(e.cleanups, cleanup)
}

// finish cleans up, and returns the command's error with its outcome.
func (e *ending) finish(err error) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, cleanup := range slices.Backward(e.cleanups) {
		cleanup()
	}
	if err != nil && e.outcome != "" {
		return fmt.Errorf("%w; %s", err, e.outcome)
	}
	return err
}
