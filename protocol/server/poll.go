package server

import (
	"net"
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// pollLimit is the time within which a prompt client sends its next request. It gets as long again as the last
	// one took, since a large batch also makes more work for the client.
	pollLimit = 100 * time.Microsecond
	// sleepLimit bounds the sleep for a client that was prompt last time. It is longer than the kernel's tick,
	// because a shorter timer has to be set in the hardware, which is slow in a virtual machine.
	sleepLimit = 10 * time.Millisecond
	// After a request that took longer than longRequest, polling would gain little. The threads that have shared
	// its work may also still be spinning, and the client needs a core.
	longRequest = 200 * time.Microsecond
	// maxBackoff is the most requests for which a way of waiting is left out after it has failed.
	maxBackoff = 1023
)

// A backoff says when to try something that pays only if it seldom fails.
type backoff struct{ skip, length int }

func (b *backoff) due() bool {
	due := b.skip == 0
	b.skip = max(b.skip-1, 0)
	return due
}

// note takes in how a try went. About five successes make up for one failure.
func (b *backoff) note(success bool) {
	if success {
		b.length = b.length * 7 / 8
	} else {
		b.length = min(2*b.length+1, maxBackoff)
		b.skip = b.length
	}
}

// A busyPoll keeps a session on its thread until a prompt client's next request, because parking a goroutine and
// waking it takes longer than a small step does. It spins, which suits a client on another core. Where that fails
// it sleeps in the kernel, which suits a client on the same core. It backs off from both if the client is slow.
type busyPoll struct {
	socket *mutingConn // nil if polling is off
	// polling is shared by a server's sessions, so that they hold only one thread.
	polling *atomic.Bool
	// mayHold tells whether the process can do without this session's thread.
	mayHold            func() bool
	spinning, sleeping backoff
	limit              time.Duration // of the wait in progress
	wasPrompt          bool          // in the last sleep
	// These are stored so that wait does not allocate. sleep is nil if it is not to be tried.
	spin, sleep func(descriptor uintptr)
}

// newBusyPoll returns the poll of one of a handler's sessions. The client of an embedded server is usually a
// goroutine, which runs soonest on the session's own thread, so that must not sleep.
func newBusyPoll(wire net.Conn, h *handler) *busyPoll {
	threads := runtime.GOMAXPROCS(0)
	p := &busyPoll{polling: &h.polling}
	p.mayHold = func() bool { return threads > 1 || !h.embedded && h.ledger.usage().Sessions == 1 }
	p.socket, _ = wire.(*mutingConn)
	p.spin = p.spinOn
	if !h.embedded {
		p.sleep = p.sleepOn
	}
	return p
}

// wait returns when the socket is readable or the client has turned out to be slow, or at once while it backs off.
// The last request has taken that long.
func (p *busyPoll) wait(worked time.Duration) {
	if p.socket == nil || worked > longRequest || !p.mayHold() || !p.polling.CompareAndSwap(false, true) {
		return
	}
	defer p.polling.Store(false)
	p.limit = pollLimit + worked
	// A failure shows in the read.
	if p.spinning.due() {
		_ = p.socket.raw.Control(p.spin)
	} else if p.sleep != nil && p.sleeping.due() {
		_ = p.socket.raw.Control(p.sleep)
	}
}

func (p *busyPoll) spinOn(descriptor uintptr) {
	if pending(descriptor) {
		return // This is no success: a client on the same core may have run in this thread's place.
	}
	p.socket.mute(descriptor, true)
	found := false
	for began := time.Now(); !found && time.Since(began) < p.limit; {
		found = pending(descriptor)
	}
	p.spinning.note(found)
}

func (p *busyPoll) sleepOn(descriptor uintptr) {
	p.socket.mute(descriptor, false)
	limit, began := p.limit, time.Now()
	if p.wasPrompt {
		limit = sleepLimit
	}
	found := readable(descriptor, limit)
	if !found && time.Since(began) < p.limit { // a signal has come
		found = readable(descriptor, limit)
	}
	p.wasPrompt = found && time.Since(began) < p.limit
	p.sleeping.note(p.wasPrompt)
}
