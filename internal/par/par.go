// Package par spreads short loops over the cores.
//
// The loops that matter here last 20 to 500 µs, about as long as it takes to
// wake a sleeping thread. So workers spin for a moment after each loop in case
// another follows, and the caller always works too: it never waits for a worker
// that has not started.
package par

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"
)

// idleTimeout is how long a worker waits for the next loop before it exits.
const idleTimeout = 200 * time.Microsecond

// workers are the goroutines that all teams share. They leave one core free: Go
// polls the network only when a core has nothing to run, so workers spinning on
// every core would delay each message until they exited.
var workers struct {
	size atomic.Int64
	// dismissals counts the requests that idle workers exit, and leave their cores to other processes.
	dismissals atomic.Int64
	_          cpu.CacheLinePad
	// current is the team from which idle workers take iterations, if any. They spin on it.
	current atomic.Pointer[Team]
	_       cpu.CacheLinePad
}

// A Team runs one loop at a time. The zero value is ready, and needs no
// closing. It must not be copied, nor used from two goroutines at once.
type Team struct {
	// body belongs to the caller of Run while unfinished is zero, and is
	// read-only otherwise.
	body func(i int)

	// The caller takes iterations from the front and workers from the back, so
	// that from loop to loop most of them find their data in the same core's cache.
	back       atomic.Int64
	unclaimed  atomic.Int64
	unfinished atomic.Int64
	failure    atomic.Pointer[string]
}

// Run calls body(0) to body(n-1), in any order and on up to GOMAXPROCS
// goroutines, and returns when all have. A panic in body is raised again in
// the caller. Run does not allocate if body is a stored function value.
func (t *Team) Run(n int, body func(i int)) {
	extra := int64(0)
	if n > 1 {
		extra = int64(min(n, runtime.GOMAXPROCS(0)) - 1)
	}
	if extra == 0 {
		for i := range n {
			body(i)
		}
		return
	}
	t.body = body
	t.back.Store(int64(n))
	t.unfinished.Store(int64(n))
	t.unclaimed.Store(int64(n))
	for front := 0; t.claim(); front++ {
		if workers.current.Load() == nil {
			workers.current.Store(t)
		}
		for size := workers.size.Load(); size < extra; size = workers.size.Load() {
			if workers.size.CompareAndSwap(size, size+1) {
				go work()
			}
		}
		t.call(front)
	}
	workers.current.CompareAndSwap(t, nil)
	for polls := 1; t.unfinished.Load() > 0; polls++ {
		if polls%spins == 0 {
			runtime.Gosched()
		}
	}
	t.raiseFailure()
}

// RunWaiting is Run for iterations that wait for other processes. Each gets a goroutine, and idle workers
// stop spinning.
func (t *Team) RunWaiting(n int, body func(i int)) {
	t.body = body
	t.unfinished.Store(int64(n))
	workers.dismissals.Add(1)
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { t.call(i) })
	}
	group.Wait()
	t.raiseFailure()
}

func (t *Team) raiseFailure() {
	if failure := t.failure.Swap(nil); failure != nil {
		panic(*failure)
	}
}

// A Loop is the arguments of Run.
type Loop struct {
	N    int
	Body func(i int)
}

// RunAll runs the loops one after another.
func (t *Team) RunAll(loops []Loop) {
	for _, loop := range loops {
		t.Run(loop.N, loop.Body)
	}
}

// claim reserves one iteration, and reports whether any was left.
func (t *Team) claim() bool {
	for left := t.unclaimed.Load(); left > 0; left = t.unclaimed.Load() {
		if t.unclaimed.CompareAndSwap(left, left-1) {
			return true
		}
	}
	return false
}

// call runs one iteration, and keeps its panic for the caller of Run.
func (t *Team) call(i int) {
	defer func() {
		if cause := recover(); cause != nil {
			failure := fmt.Sprintf("%v\n%s", cause, debug.Stack())
			t.failure.Store(&failure)
		}
		t.unfinished.Add(-1)
	}()
	t.body(i)
}

// work runs iterations of the current team until there have been none for idleTimeout, or it is dismissed.
func work() {
	defer workers.size.Add(-1)
	dismissals := workers.dismissals.Load()
	for idle := time.Now(); time.Since(idle) < idleTimeout && workers.dismissals.Load() == dismissals; {
		for range spins {
			if t := workers.current.Load(); t != nil {
				for t.claim() {
					t.call(int(t.back.Add(-1)))
					idle = time.Now()
				}
			}
		}
		runtime.Gosched()
	}
}

// spins is how often a spinning goroutine polls before it yields.
const spins = 2000

// Span returns part i of the range [0, n) cut into nearly equal parts.
func Span(i, parts, n int) (lo, hi int) {
	return i * n / parts, (i + 1) * n / parts
}
