package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/dashboard"
)

// A handler is the state of one call of Serve.
type handler struct {
	*Server
	ledger ledger
	board  *dashboard.Board
	// watchers has an entry for each page that plays a run.
	watchers chan struct{}
	// Sessions drain when serving is cancelled, and are cut off when grace is.
	serving, grace context.Context
	lastSession    atomic.Int64
	polling        atomic.Bool
	// embedded means that the process does other work than serving.
	embedded bool
	// Each request holds a read lock on busy, so taking the write lock waits for
	// them all: http.Server forgets a connection once it is a WebSocket.
	busy sync.RWMutex
}

// A route says what a request wants.
type route int

const (
	handshake route = iota
	healthCheck
	pageFile
	pageData
)

// routeOf classifies a request. A WebSocket handshake may name any path.
func routeOf(r *http.Request) route {
	switch {
	case websocket.IsWebSocketUpgrade(r):
		return handshake
	case r.URL.Path == "/healthz":
		return healthCheck
	case r.Method != http.MethodGet:
		return handshake
	case r.URL.Path == sessionsPath || r.URL.Path == framesPath:
		return pageData
	case isPageFile(r.URL.Path):
		return pageFile
	}
	return handshake
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.busy.RLock()
	defer h.busy.RUnlock()
	r, keyed := h.withoutPageKey(r)
	route := routeOf(r)
	switch status, reason := h.checkAccess(r, route, keyed); {
	case status != 0:
		h.reject(w, r, status, reason)
	case h.serving.Err() != nil:
		h.reject(w, r, http.StatusServiceUnavailable, stopping().reason)
	case route == pageFile && keyed && r.URL.Path == "":
		// The page's links need the slash to keep the key. http.Redirect would drop a proxy's prefix.
		w.Header().Set("Location", h.PageKey+"/")
		w.WriteHeader(http.StatusFound)
	case route == healthCheck:
		h.health(w, r)
	case route != handshake:
		h.page(w, r, keyed)
	case !slices.Contains(websocket.Subprotocols(r), protocol.Subprotocol):
		h.reject(w, r, http.StatusBadRequest, "connect by WebSocket with the subprotocol "+protocol.Subprotocol)
	default:
		h.serveSession(w, r)
	}
}

// reject answers with an HTTP error. It logs no part of the request, which may hold a token.
func (h *handler) reject(w http.ResponseWriter, r *http.Request, status int, reason string) {
	h.log().Info("connection refused", "client", r.RemoteAddr, "status", status, "reason", reason)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Connection", "close")
	http.Error(w, reason, status)
}

// health reports that the server is up, and adds its usage if the request is authorized.
func (h *handler) health(w http.ResponseWriter, r *http.Request) {
	report := struct {
		Status string `json:"status"`
		*Usage
	}{Status: "ok"}
	if h.authorized(r) {
		report.Usage = new(h.ledger.usage())
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(report) // an error means that the client has gone
}

func (h *handler) serveSession(w http.ResponseWriter, r *http.Request) {
	account := h.ledger.open()
	if account == nil {
		h.reject(w, r, http.StatusServiceUnavailable,
			fmt.Sprintf("the server has its limit of %d sessions (max_sessions)", h.ledger.limits.Sessions))
		return
	}
	defer account.close()
	// Compression stays off: the read limit would count compressed bytes. The
	// origin has been checked.
	upgrader := websocket.Upgrader{
		Subprotocols:   []string{protocol.Subprotocol},
		CheckOrigin:    func(*http.Request) bool { return true },
		ReadBufferSize: 16 << 10,
	}
	limits := h.ledger.limits
	interval := min(limits.Heartbeat, cmp.Or(protocol.Heartbeat(r.Header), limits.Heartbeat))
	announced := http.Header{protocol.FrameBytesHeader: {strconv.Itoa(limits.FrameBytes)}}
	protocol.SetHeartbeat(announced, interval)
	socket, err := upgrader.Upgrade(w, r, announced)
	if err != nil {
		return // Upgrade has sent the reason.
	}
	defer socket.Close()
	defer context.AfterFunc(h.grace, func() { socket.Close() })()

	ctx, lose := context.WithCancelCause(h.grace)
	defer lose(nil)
	listed := newDirectory(h.board, r)
	session := newSession(ctx, h.lastSession.Add(1), h.Server, listed, account)
	log, began := session.log, time.Now()
	log.Info("session opened", "client", r.RemoteAddr)
	pulse := &heartbeat{socket: socket, lose: lose, began: began}
	go pulse.run(ctx, interval, deadBeats*limits.Heartbeat)
	c := &connection{
		socket: socket, session: session, limits: limits,
		poll: newBusyPoll(socket.NetConn(), h), pulse: pulse, lookout: newLookout(pulse),
	}
	end := c.run(h.serving)
	lose(nil) // which stops the heartbeat
	listed.ending = end.state()
	if err := c.session.close(); err != nil {
		log.Error("session failed", "error", err)
	}
	c.session.settle()
	log.Info("session closed", "reason", end.reason, "requests", c.requests, "seconds", time.Since(began).Seconds())
	c.sendClose(end)
}
