// Package server serves a registry of environments as SPEC.md describes.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
)

// The limits on a request, beside those of package protocol.
const (
	MaxFrameBytes = 64 << 20
	MaxEnvs       = 1 << 16
)

func limits() protocol.Limits {
	return protocol.Limits{
		FrameBytes: MaxFrameBytes,
		Depth:      protocol.MaxDepth,
		Values:     protocol.MaxValues,
		Envs:       MaxEnvs,
		Episodes:   env.MaxEpisodes,
	}
}

// DefaultIdleLimit is long, because a client may well train for hours between
// two steps. Dead peers are found much sooner, by TCP keepalive.
const DefaultIdleLimit = 24 * time.Hour

// writeLimit is how long a client may leave a reply untaken.
const writeLimit = 10 * time.Minute

// A Server offers a registry's environments. Each connection is a session with
// its own goroutine and at most one batch; sessions share nothing that changes.
type Server struct {
	Registry env.Registry
	// IdleLimit is how long a client may be silent; zero means DefaultIdleLimit.
	IdleLimit time.Duration
	// Log receives faults of the server and its environments; nil discards them.
	Log *slog.Logger
}

// Serve accepts connections until ctx ends. It then closes the listener and
// every session, and returns when they are gone.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// Each handler holds a read lock, so taking the write lock waits for them
	// all: http.Server forgets a connection once it is a WebSocket.
	var handlers sync.RWMutex
	web := &http.Server{
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       time.Minute,
		ErrorLog:          slog.NewLogLogger(s.log().Handler(), slog.LevelWarn),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			handlers.RLock()
			defer handlers.RUnlock()
			s.upgrade(ctx, w, r)
		}),
	}
	context.AfterFunc(ctx, func() { web.Close() })
	err := web.Serve(listener)
	stop()
	handlers.Lock()
	defer handlers.Unlock()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// Start serves on a free loopback port until stop is called.
func (s *Server) Start() (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := s.Serve(ctx, listener); err != nil {
			s.log().Error("server stopped", "error", err)
		}
	})
	return "ws://" + listener.Addr().String(), func() { cancel(); serving.Wait() }, nil
}

func (s *Server) log() *slog.Logger { return cmp.Or(s.Log, slog.New(slog.DiscardHandler)) }

func (s *Server) upgrade(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	if !slices.Contains(websocket.Subprotocols(r), protocol.Subprotocol) {
		http.Error(w, "connect by WebSocket with the subprotocol "+protocol.Subprotocol, http.StatusBadRequest)
		return
	}
	// Compression stays off: the read limit would count compressed bytes.
	upgrader := websocket.Upgrader{Subprotocols: []string{protocol.Subprotocol}, CheckOrigin: originAllowed}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has sent the reason.
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	conn.SetReadLimit(MaxFrameBytes)

	session := &session{server: s, codec: protocol.NewCodec()}
	defer session.close() //nolint:errcheck // nobody is left to tell
	for s.exchange(conn, session) {
	}
}

// exchange answers one request, and tells whether the session goes on.
func (s *Server) exchange(conn *websocket.Conn, session *session) bool {
	if conn.SetReadDeadline(time.Now().Add(cmp.Or(s.IdleLimit, DefaultIdleLimit))) != nil {
		return false
	}
	kind, reader, err := conn.NextReader()
	if err != nil {
		return false
	}
	frame, err := session.codec.ReadFrame(reader)
	if err != nil {
		return false
	}
	var reply any = protocol.Reply{Error: &env.Error{Code: env.BadFrame, Message: "frames must be binary, not text"}}
	var fault error
	if kind == websocket.BinaryMessage {
		if reply, fault = s.contain(session, frame); fault != nil {
			s.log().Error("session failed", "client", conn.RemoteAddr().String(), "error", fault)
			reply = protocol.Reply{Error: &env.Error{Code: env.Internal, Message: "the environment failed; the server's log has the cause"}}
		}
	}
	if frame, err = session.codec.Encode(reply); err != nil {
		s.log().Error("reply cannot be encoded", "error", err)
		return false
	}
	return conn.SetWriteDeadline(time.Now().Add(writeLimit)) == nil &&
		conn.WriteMessage(websocket.BinaryMessage, frame) == nil && fault == nil
}

// contain keeps a panic in an environment from ending other sessions.
func (s *Server) contain(session *session, frame []byte) (reply any, fault error) {
	defer func() {
		if cause := recover(); cause != nil {
			fault = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return session.answer(frame)
}
