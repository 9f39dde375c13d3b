package server

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/wakegym/wakegym/internal/tcp"
)

// deadBeats is the number of heartbeats for which a client's host may acknowledge nothing.
const deadBeats = 7

var errDeadHost = errors.New("its host has stopped answering")

// A heartbeat keeps a connection from falling silent, so that a proxy does not drop it and its client can tell
// a slow server from a dead one. It sends pongs, which unlike pings ask for no answer.
type heartbeat struct {
	socket *websocket.Conn
	// lose is told when the client turns out to be gone.
	lose  func(cause error)
	began time.Time
	// lastSent is the time from began to the latest reply or beat.
	lastSent atomic.Int64
	sending  atomic.Bool
}

// run beats whenever nothing has been sent for the interval, until ctx ends. TCP keepalive does not probe a
// connection with data in flight, so run also gives up on a host that acknowledges nothing for deadAfter.
func (h *heartbeat) run(ctx context.Context, interval, deadAfter time.Duration) {
	timer := time.NewTimer(interval)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		if tcp.Unanswered(underlying(h.socket.NetConn())) > deadAfter {
			h.lose(errDeadHost)
			h.socket.Close()
			return
		}
		if h.quiet() >= interval {
			h.beat()
		}
		timer.Reset(interval - h.quiet())
	}
}

func (h *heartbeat) quiet() time.Duration {
	return time.Since(h.began) - time.Duration(h.lastSent.Load())
}

// sent notes that a frame has left, which puts off the next beat.
func (h *heartbeat) sent() { h.lastSent.Store(int64(time.Since(h.began))) }

// beat sends a pong without waiting, unless the last one has yet to leave.
func (h *heartbeat) beat() {
	h.sent()
	if h.sending.Swap(true) {
		return
	}
	go func() {
		defer h.sending.Store(false)
		// It has no deadline, because the buffers of a client that pauses for very long may be full.
		if err := h.socket.WriteControl(websocket.PongMessage, nil, time.Time{}); err != nil {
			h.lose(err)
		}
	}()
}
