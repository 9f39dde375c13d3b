package server

import (
	"net"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// vigilLimit is how long a session watches for its next request.
	vigilLimit = 100 * time.Microsecond
	// longestRest is the most requests for which it then does not try again.
	longestRest = 1023
)

// A vigil watches a socket for a moment before its session goes to sleep on it,
// because waking a thread takes longer than a small step does. It backs off from
// a client that is slow to ask again, and so costs little.
type vigil struct {
	socket syscall.RawConn // nil if there is none to watch
	// taken is shared by a server's sessions, so that they keep only one core busy.
	taken         *atomic.Bool
	watch         func(descriptor uintptr) // stored so that keep does not allocate
	rest, backoff int
}

func newVigil(wire net.Conn, taken *atomic.Bool) *vigil {
	v := &vigil{taken: taken}
	if plain, ok := wire.(syscall.Conn); ok && canPeek && runtime.GOMAXPROCS(0) > 1 {
		v.socket, _ = plain.SyscallConn() // a failure shows in the read
	}
	v.watch = func(descriptor uintptr) {
		for began := time.Now(); time.Since(began) < vigilLimit; {
			if readable(descriptor) {
				v.backoff = 0
				return
			}
		}
		v.backoff = min(2*v.backoff+1, longestRest)
		v.rest = v.backoff
	}
	return v
}

// keep returns when a read would not wait, or sooner.
func (v *vigil) keep() {
	if v.rest > 0 {
		v.rest--
	} else if v.socket != nil && v.taken.CompareAndSwap(false, true) {
		_ = v.socket.Control(v.watch) // a failure shows in the read
		v.taken.Store(false)
	}
}
