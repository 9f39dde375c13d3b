// Package client reaches environments that a server runs.
package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"strconv"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
)

// A Client connects to a server, or to several. Each call opens a connection of its own.
type Client struct {
	// URL is like ws://127.0.0.1:8765, or wss://... for TLS. With several, parted by commas,
	// [Client.Make] spreads each batch over them all.
	URL string
	// Token, unless empty, is sent as a bearer token. No error repeats it.
	Token string
	// TLS serves a wss URL; nil trusts the system's authorities.
	TLS *tls.Config
	// AllowCleartext lets the token go to a ws URL beyond loopback.
	AllowCleartext bool
	// Interrupt, if set, makes the client impatient when it ends: a request that is then unanswered for a second
	// fails with its cause, and the session is over. A snapshot is always awaited, since it saves work.
	Interrupt context.Context
	// Run, unless empty, names this client's training on the server's page. RunID, unless empty, tells
	// its sessions from those of any other client, whatever their names.
	Run, RunID string
}

func (c Client) list() (protocol.Catalogue, error) {
	var catalogue protocol.Catalogue
	conn, err := c.dial()
	if err != nil {
		return catalogue, err
	}
	defer conn.Close()
	err = conn.call(protocol.Request{Op: protocol.List}, &catalogue)
	return catalogue, err
}

func (c Client) make(config env.Config) (*batch, error) {
	conn, err := c.dial()
	if err != nil {
		return nil, err
	}
	var made protocol.Made
	err = conn.call(protocol.Request{Op: protocol.Make, Config: config}, &made)
	if err == nil {
		err = conn.broken(made.Check(config.Size))
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &batch{
		connection: conn, spec: made.Spec, size: made.Size, obsSize: made.Observation.Size(), infoSize: made.Info.Size(),
		evaluating: config.Evaluate != nil, active: make([]bool, made.Size),
	}, nil
}

func (c Client) dial() (*connection, error) {
	socket, announced, err := c.Handshake(context.Background(), nil)
	if err != nil {
		return nil, err
	}
	conn := &connection{url: c.URL, socket: socket, codec: protocol.NewCodec()}
	conn.frameBytes, _ = strconv.Atoi(announced.Get(protocol.FrameBytesHeader))
	conn.watchdog = newWatchdog(cmp.Or(c.Interrupt, context.Background()), socket, protocol.Heartbeat(announced))
	return conn, nil
}
