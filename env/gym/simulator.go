package gym

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/wakegym/wakegym/internal/once"
)

// idleLimit is how long idle workers outlast the last one that was in use.
const idleLimit = 10 * time.Second

// A simulator owns the workers of one environment. It keeps as many idle as an evaluation needs, so that
// the validations and the test of a training run start no Python.
type simulator struct {
	target
	python string
	config Config
	layout once.Value[*layout]

	remarks sync.Map       // of the texts that the user has seen
	ending  sync.WaitGroup // counts the idle workers that are being closed

	mu      sync.Mutex // guards the rest
	busy    map[*worker]bool
	idle    []*worker
	expiry  *time.Timer
	stopped bool
}

func newSimulator(t target, python string, config Config) *simulator {
	s := &simulator{target: t, python: python, config: config, busy: map[*worker]bool{}}
	s.layout.Retry = true
	return s
}

func (s *simulator) remarkOnce(text string) {
	if _, seen := s.remarks.LoadOrStore(text, true); !seen && s.config.Remark != nil {
		s.config.Remark(text)
	}
}

// start returns a new worker that has made its environment. It is the caller's until release or fail.
func (s *simulator) start(ctx context.Context) (*worker, error) {
	w, err := s.spawn()
	if err != nil {
		return nil, fmt.Errorf("%s cannot start: %w", s.ID, err)
	}
	if err := w.make(ctx, s.target); err != nil {
		return nil, s.fail(w, "to start", err)
	}
	return w, nil
}

func (s *simulator) spawn() (*worker, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return nil, errors.New("the program is stopping")
	}
	p, err := startProcess(s.python, s.ID, s.config.Log)
	if err != nil {
		return nil, err
	}
	w := &worker{process: p, timeout: s.config.Timeout, hasSpareCore: s.hasSpareCores}
	s.busy[w] = true
	return w, nil
}

// hasSpareCores tells whether each busy worker can have a core, and another to poll for its replies.
func (s *simulator) hasSpareCores() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return 2*len(s.busy) <= runtime.GOMAXPROCS(0)
}

// acquire is start, unless a worker is idle.
func (s *simulator) acquire(ctx context.Context, l *layout) (*worker, error) {
	// A client does not wait for its last batch to be closed, so a worker may be about to come free.
	patience := time.Now().Add(min(l.startTook/10, time.Second))
	w, othersBusy := s.takeIdle()
	for ; w == nil && othersBusy && time.Now().Before(patience); w, othersBusy = s.takeIdle() {
		time.Sleep(2 * time.Millisecond)
	}
	if w != nil {
		return w, nil
	}
	w, err := s.start(ctx)
	if err == nil && w.description.identity() != l.identity() {
		return nil, s.fail(w, "to start", errors.New("its source or its spaces have changed since it was first made"))
	}
	return w, err
}

func (s *simulator) takeIdle() (_ *worker, othersBusy bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.idle) > 0 {
		w := s.idle[0]
		s.idle = slices.Delete(s.idle, 0, 1)
		if !w.hasEnded() {
			s.busy[w] = true
			return w, len(s.busy) > 1
		}
		s.ending.Go(w.close)
	}
	return nil, len(s.busy) > 0
}

// release takes back a worker that is sound.
func (s *simulator) release(w *worker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, w)
	s.closeIdle(testSlots())
	s.forget(w)
}

// fail ends a worker, and returns the error for the user.
func (s *simulator) fail(w *worker, when string, cause error) error {
	w.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(w)
	return errors.New(report(fmt.Sprintf("%s failed %s: %v", s.ID, when, cause), w.output.tail()))
}

// forget notes that a worker is no longer in use. The caller holds mu.
func (s *simulator) forget(w *worker) {
	delete(s.busy, w)
	if s.expiry != nil {
		s.expiry.Stop()
	}
	if s.stopped {
		s.closeIdle(0)
		return
	}
	s.expiry = time.AfterFunc(idleLimit, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.busy) == 0 {
			s.closeIdle(0)
		}
	})
}

// closeIdle begins to close all idle workers but so many. The caller holds mu.
func (s *simulator) closeIdle(keep int) {
	for len(s.idle) > keep {
		s.ending.Go(s.idle[keep].close)
		s.idle = slices.Delete(s.idle, keep, keep+1)
	}
}

// stop returns when every worker has ended. Only the idle ones get to close their environments.
func (s *simulator) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	s.closeIdle(0)
	for w := range s.busy {
		s.ending.Go(w.kill)
	}
	s.ending.Wait()
}
