// Package client reaches environments that a server runs.
package client

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
)

const (
	dialLimit  = 10 * time.Second
	writeLimit = 2 * time.Minute
	// maxReplyBytes is far above the largest batch that a server will make.
	maxReplyBytes = 1<<31 - 1
)

// A Client is the address of a server. Each call opens a connection of its own.
type Client struct {
	// URL is like ws://127.0.0.1:8765.
	URL string
}

// List returns the server's environments and limits.
func (c Client) List() (protocol.Catalogue, error) {
	var catalogue protocol.Catalogue
	conn, err := c.dial()
	if err != nil {
		return catalogue, err
	}
	defer conn.Close()
	err = conn.call(protocol.Request{Op: protocol.List}, &catalogue)
	return catalogue, err
}

// Make returns a batch that the server runs. Closing it closes its connection.
func (c Client) Make(config env.Config) (env.Env, error) {
	conn, err := c.dial()
	if err != nil {
		return nil, err
	}
	var made protocol.Made
	err = conn.call(protocol.Request{Op: protocol.Make, Config: config}, &made)
	if err == nil && (made.Size != config.Size || made.Observation.Size() < 1 || made.Action.Size() < 1) {
		err = conn.broken(errors.New("its reply to make lacks num_envs, the observation or the action"))
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &batch{connection: conn, spec: made.Spec, size: made.Size, obsSize: made.Observation.Size(), infoSize: made.Info.Size()}, nil
}

func (c Client) dial() (*connection, error) {
	address, err := url.Parse(c.URL)
	if err != nil || address.Scheme != "ws" && address.Scheme != "wss" || address.Host == "" {
		return nil, fmt.Errorf("%q is not a server's URL, which is like ws://127.0.0.1:8765", c.URL)
	}
	// A request may take any time, so there is no read deadline. Keepalive finds
	// a host that has died in about half a minute.
	keepAlive := net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 4}
	dialer := websocket.Dialer{
		NetDialContext:   (&net.Dialer{KeepAliveConfig: keepAlive}).DialContext,
		HandshakeTimeout: dialLimit,
		Subprotocols:     []string{protocol.Subprotocol},
		WriteBufferSize:  64 << 10,
	}
	socket, response, err := dialer.Dial(c.URL, nil)
	if response != nil {
		defer response.Body.Close()
	}
	if err != nil && response != nil {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 200))
		return nil, fmt.Errorf("the server at %s refused the connection: %s %q", c.URL, response.Status, strings.TrimSpace(string(reason)))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach a server at %s: %w", c.URL, err)
	}
	if socket.Subprotocol() != protocol.Subprotocol {
		socket.Close()
		return nil, fmt.Errorf("the server at %s does not speak %s", c.URL, protocol.Subprotocol)
	}
	socket.SetReadLimit(maxReplyBytes)
	return &connection{url: c.URL, socket: socket, codec: protocol.NewCodec()}, nil
}

// A connection carries one request at a time.
type connection struct {
	url    string
	socket *websocket.Conn
	codec  *protocol.Codec
	lost   error // once set, the answer to every request
}

// exchange sends a request and returns the reply's frame.
func (c *connection) exchange(request protocol.Request) ([]byte, error) {
	if c.lost != nil {
		return nil, c.lost
	}
	frame, err := c.codec.EncodeRequest(request)
	if err != nil {
		return nil, env.Errorf(env.BadValue, "the request cannot be sent: %v", err)
	}
	var reader io.Reader
	if err = c.socket.SetWriteDeadline(time.Now().Add(writeLimit)); err == nil {
		err = c.socket.WriteMessage(websocket.BinaryMessage, frame)
	}
	if err == nil {
		_, reader, err = c.socket.NextReader()
	}
	if err == nil {
		frame, err = c.codec.ReadFrame(reader)
	}
	if err != nil {
		c.lost = fmt.Errorf("lost the server at %s: %w", c.url, err)
	}
	return frame, c.lost
}

func (c *connection) call(request protocol.Request, reply interface{ Err() error }) error {
	frame, err := c.exchange(request)
	if err != nil {
		return err
	}
	if err := c.codec.Decode(frame, reply); err != nil {
		return c.broken(err)
	}
	return reply.Err()
}

// broken gives up on a server whose reply makes no sense. The cause is not
// wrapped, lest it pass for a refusal.
func (c *connection) broken(cause error) error {
	c.lost = fmt.Errorf("the server at %s breaks the protocol: %s", c.url, cause.Error())
	return c.lost
}

// Close ends the connection, and with it the server's session.
func (c *connection) Close() error {
	if c.lost == nil {
		c.lost = net.ErrClosed
		goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
		_ = c.socket.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(time.Second)) // a courtesy only
	}
	return c.socket.Close()
}
