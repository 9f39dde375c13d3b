// Package server serves a registry of environments as SPEC.md describes.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol/dashboard"
)

const (
	// handshakeLimit and handshakeBytes bound the time and memory of a request that is not yet authorized.
	handshakeLimit = 10 * time.Second
	handshakeBytes = 16 << 10
	// cutOffLimit is how long sessions get to notice that their sockets are shut.
	cutOffLimit = time.Second
)

// A Server offers a registry's environments. Each connection is a session with
// its own goroutine and at most one batch; sessions share only the limits.
type Server struct {
	Registry env.Registry
	Limits   Limits
	// Wrap, if set, is given each new batch and returns what the client gets in
	// its place, with the same spec and size; or an [*env.Error] to refuse it.
	// Sessions call it concurrently.
	Wrap func(env.Config, env.Env) (env.Env, error)
	// NoPictures refuses every picture, which would show a client more than its observation.
	NoPictures bool
	// Build, if set, gives the digest of the program for the reply to list.
	Build func() string
	// Token, unless empty, is the bearer token that clients must present.
	Token string
	// PageKey, unless empty, is a secret of letters and digits. Under the path /PageKey/ the page needs no token.
	// It opens no session.
	PageKey string
	// Saved holds runs that the page lists beside the live ones.
	Saved []dashboard.Saved
	// TLS, if set, encrypts every connection.
	TLS *tls.Config
	// AllowCleartext lets the server take its token beyond loopback without TLS.
	AllowCleartext bool
	// Log receives sessions and refusals as Info, and faults as Error; nil
	// discards them.
	Log *slog.Logger
}

// Listen opens a TCP address for Serve. Beyond loopback it refuses without a token,
// with [ErrExposed], and without TLS, with [ErrCleartext].
func (s *Server) Listen(address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w", address, err)
	}
	if err := s.checkExposure(resolved); err != nil {
		return nil, err
	}
	// Keepalive finds a dead host in about two minutes, while no heartbeat is on its way.
	keepAlive := net.KeepAliveConfig{Enable: true, Idle: 30 * time.Second, Interval: 15 * time.Second, Count: 6}
	config := net.ListenConfig{KeepAliveConfig: keepAlive}
	return config.Listen(context.Background(), "tcp", resolved.String())
}

// URL returns where clients find the server when it serves on that listener.
func (s *Server) URL(listener net.Listener) string {
	if s.TLS != nil {
		return "wss://" + listener.Addr().String()
	}
	return "ws://" + listener.Addr().String()
}

// PageURL returns where a browser finds the page of the server at that WebSocket URL.
func PageURL(url string) string { return "http" + strings.TrimPrefix(url, "ws") }

// Serve accepts connections until ctx ends, and then drains: it closes the
// listener, answers the requests in flight, and sends each client a close
// frame. Sessions that outlast Limits.Drain are cut off, which is an error.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	return s.serve(ctx, listener, false)
}

func (s *Server) serve(ctx context.Context, listener net.Listener, embedded bool) error {
	if err := s.checkExposure(listener.Addr()); err != nil {
		listener.Close()
		return err
	}
	if s.TLS == nil && !isLoopback(listener.Addr()) {
		s.log().Warn("without TLS, the token and all data cross the network in the clear")
	}
	s.log().Info("serving", "url", s.URL(listener), "page", PageURL(s.URL(listener)), "token_required", s.Token != "")
	if s.TLS != nil {
		listener = tls.NewListener(listener, s.TLS)
	} else {
		listener = mutingListener{listener}
	}
	serving, stop := context.WithCancel(ctx)
	grace, cutOff := context.WithCancel(context.Background())
	defer cutOff()
	h := &handler{
		Server: s, ledger: ledger{limits: s.Limits.orDefaults()}, serving: serving, grace: grace,
		board: dashboard.New(s.Saved), watchers: make(chan struct{}, maxWatchers), embedded: embedded,
	}
	web := &http.Server{
		Handler:        h,
		ReadTimeout:    handshakeLimit,
		WriteTimeout:   handshakeLimit,
		MaxHeaderBytes: handshakeBytes,
		ErrorLog:       slog.NewLogLogger(s.log().Handler(), slog.LevelWarn),
	}
	context.AfterFunc(serving, func() { web.Close() })
	err := web.Serve(listener)
	stop()
	if errors.Is(err, http.ErrServerClosed) {
		err = nil
	}
	return errors.Join(err, h.drain(cutOff))
}

func (h *handler) drain(cutOff func()) error {
	h.log().Info("draining", "sessions", h.ledger.usage().Sessions)
	drained := make(chan struct{})
	go func() {
		h.busy.Lock()
		defer h.busy.Unlock()
		close(drained)
	}()
	select {
	case <-drained:
		h.log().Info("stopped")
		return nil
	case <-time.After(h.ledger.limits.Drain):
	}
	err := fmt.Errorf("sessions still busy after %v were cut off: %d", h.ledger.limits.Drain, h.ledger.usage().Sessions)
	cutOff()
	select {
	case <-drained:
	case <-time.After(cutOffLimit): // a task may ignore its context
	}
	return err
}

// Start serves on a free loopback port until stop is called, in a process that goes on with other work.
func (s *Server) Start() (url string, stop func(), err error) {
	listener, err := s.Listen("127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := s.serve(ctx, listener, true); err != nil {
			s.log().Error("server stopped", "error", err)
		}
	})
	return s.URL(listener), func() { cancel(); serving.Wait() }, nil
}

func (s *Server) log() *slog.Logger { return cmp.Or(s.Log, slog.New(slog.DiscardHandler)) }
