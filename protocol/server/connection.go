package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol/dashboard"
)

const (
	// After a close frame the server reads on, until the peer has been quiet for
	// lingerQuiet or lingerLimit has passed.
	lingerQuiet = 200 * time.Millisecond
	lingerLimit = 5 * time.Second
)

// An ending is why a session is over, and the close code that says so. The code is
// zero if no close frame can be sent.
type ending struct {
	code   int
	reason string
}

// closedByClient is the reason of a session whose client has sent a close frame.
const closedByClient = "closed by the client"

// state returns that of a run whose batch was still open at this ending.
func (e ending) state() dashboard.State {
	switch {
	case e.reason == closedByClient:
		return dashboard.Finished
	case e.code == websocket.CloseInternalServerErr:
		return dashboard.Failed
	}
	return dashboard.Lost
}

// A connection carries one session's frames.
type connection struct {
	socket  *websocket.Conn
	session *session
	limits  Limits
	poll    *busyPoll
	pulse   *heartbeat
	lookout *lookout
	// ahead, unless nil, has the next message, for which the lookout has begun to wait.
	ahead    <-chan message
	requests int
	// worked is the time that the last request took, from its first bytes until its reply was ready.
	worked time.Duration

	// mu guards the two flags and the socket's read deadline, so that a drain
	// interrupts the wait for a request but never the request.
	mu                sync.Mutex
	waiting, draining bool
}

// run answers requests until the session is over or ctx is cancelled.
func (c *connection) run(ctx context.Context) ending {
	defer context.AfterFunc(ctx, c.drain)()
	c.socket.SetReadLimit(int64(c.limits.FrameBytes))
	for {
		if end := c.exchange(); end != nil {
			return *end
		}
		c.requests++
		c.session.settle()
		c.poll.wait(c.worked)
	}
}

func (c *connection) drain() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draining = true
	if c.waiting {
		_ = c.socket.NetConn().SetReadDeadline(time.Now()) // a failure shows in the read
	}
}

// setReadTimeout sets the time that the next read may take, and tells whether the server
// is draining.
func (c *connection) setReadTimeout(limit time.Duration, waiting bool) (draining bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = waiting
	_ = c.socket.SetReadDeadline(time.Now().Add(limit)) // a failure shows in the read
	return c.draining
}

func stopping() *ending { return &ending{websocket.CloseGoingAway, "the server is stopping"} }

// exchange answers one request, and returns nil if the session goes on.
func (c *connection) exchange() *ending {
	if c.setReadTimeout(c.limits.Idle, true) {
		return stopping()
	}
	next := c.next()
	kind, reader, err := next.kind, next.body, next.err
	began := time.Now()
	draining := c.setReadTimeout(c.limits.Transfer, false)
	if err != nil && draining {
		return stopping()
	} else if err != nil {
		return c.readEnding(err, "silent for longer than max_idle_seconds")
	}

	var reply any
	frame, failure := c.session.codec.ReadFrame(reader)
	if _, refused := errors.AsType[*env.Error](failure); refused {
		c.session.settle()
		_, err = io.Copy(io.Discard, reader)
	} else {
		err = failure
	}
	switch {
	case err != nil:
		return c.readEnding(err, "a frame took longer than max_transfer_seconds")
	case kind != websocket.BinaryMessage:
		failure = env.Errorf(env.BadFrame, "frames must be binary, not text")
	case failure == nil:
		c.lookout.begin()
		reply, failure = c.session.answer(frame)
		c.ahead = c.lookout.end()
		if left := context.Cause(c.session.ctx); left != nil {
			return lost(left)
		}
	}

	frame, fault := c.session.encodeReply(reply, failure)
	if fault != nil {
		c.session.log.Error("session failed", "error", fault)
	}
	c.worked = time.Since(began)
	deadline := began.Add(c.worked + c.limits.Transfer)
	_ = c.socket.SetWriteDeadline(deadline) // it only stores the time
	if c.pulse.sending.Load() {
		_ = c.socket.NetConn().SetWriteDeadline(deadline) // for the pong, behind which the reply waits
	}
	if err := c.socket.WriteMessage(websocket.BinaryMessage, frame); err != nil {
		return &ending{reason: "a reply was not taken: " + err.Error()}
	}
	c.pulse.sent()
	if fault != nil {
		return &ending{websocket.CloseInternalServerErr, "the environment failed"}
	}
	return nil
}

func (c *connection) next() message {
	ahead := c.ahead
	if ahead == nil {
		return nextMessage(c.socket)
	}
	c.ahead = nil
	return <-ahead
}

func (c *connection) readEnding(err error, late string) *ending {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return &ending{websocket.ClosePolicyViolation, late}
	}
	if errors.Is(err, net.ErrClosed) { // by this end, which knows why
		err = cmp.Or(context.Cause(c.session.ctx), err)
	}
	return lost(err)
}

// lost returns the ending of a connection that has failed.
func lost(err error) *ending {
	switch {
	case errors.Is(err, websocket.ErrReadLimit):
		return &ending{websocket.CloseMessageTooBig, "a frame is larger than max_frame_bytes"}
	case websocket.IsUnexpectedCloseError(err, websocket.CloseAbnormalClosure):
		return &ending{reason: closedByClient}
	}
	return &ending{reason: "lost the client: " + err.Error()}
}

// sendClose sends the close frame and lingers. To close a socket with bytes unread
// would reset it, and the peer might lose the last reply and the reason.
func (c *connection) sendClose(end ending) {
	if end.code == 0 {
		return
	}
	last := time.Now().Add(lingerLimit)
	// This fails if the library has sent the frame already, or the peer is gone.
	_ = c.socket.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(end.code, end.reason), last)
	if c.ahead != nil { // the lookout must not read beside this
		_ = c.socket.NetConn().SetReadDeadline(time.Now()) // a failure shows in the read
		c.next()
	}
	wire, unread := c.socket.NetConn(), make([]byte, slack)
	for time.Now().Before(last) && wire.SetReadDeadline(time.Now().Add(lingerQuiet)) == nil {
		if _, err := wire.Read(unread); err != nil {
			return
		}
	}
}
