package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/gorilla/websocket"

	"github.com/wakegym/wakegym/internal/tcp"
	"github.com/wakegym/wakegym/protocol"
)

const (
	dialLimit = 10 * time.Second
	// deadAfter is how long a host may leave TCP unanswered. It finds a dead server that has no heartbeat.
	deadAfter = 35 * time.Second
	// socketBuffer takes a step of a thousand slots in one system call.
	socketBuffer = 64 << 10
)

// ErrCleartext is the refusal to send a token beyond loopback without TLS.
var ErrCleartext = errors.New("the token would cross the network in the clear")

// A Rejection is a server's HTTP answer to a handshake that it does not accept.
type Rejection struct {
	URL    string
	Status int
	Reason string
}

func (r *Rejection) Error() string {
	return fmt.Sprintf("the server at %s refused the connection: %d %s: %.200q",
		r.URL, r.Status, http.StatusText(r.Status), r.Reason)
}

// Dial returns a bare socket, for callers that write their own frames. The
// entries of header replace the handshake's. It uses no proxy and follows no
// redirect.
func (c Client) Dial(ctx context.Context, header http.Header) (*websocket.Conn, error) {
	socket, _, err := c.Handshake(ctx, header)
	return socket, err
}

// Handshake is Dial, and also returns the headers of the server's answer.
func (c Client) Handshake(ctx context.Context, header http.Header) (*websocket.Conn, http.Header, error) {
	if err := c.checkURL(); err != nil {
		return nil, nil, err
	}
	handshake := http.Header{"Sec-Websocket-Protocol": {protocol.Subprotocol}}
	if c.Token != "" {
		handshake.Set("Authorization", "Bearer "+c.Token)
	}
	maps.Copy(handshake, header)
	exposed := handshake.Get("Authorization") != "" && !c.Encrypted() && !c.AllowCleartext
	checkAddress := func(_, address string, _ syscall.RawConn) error {
		if exposed && !isLocal(address) {
			return ErrCleartext
		}
		return nil
	}
	keepAlive := net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 4}
	dialer := websocket.Dialer{
		NetDialContext:   (&net.Dialer{KeepAliveConfig: keepAlive, Control: checkAddress}).DialContext,
		TLSClientConfig:  c.TLS,
		HandshakeTimeout: dialLimit,
		WriteBufferSize:  socketBuffer,
	}
	socket, response, err := dialer.DialContext(ctx, c.address(), handshake)
	if response != nil {
		defer response.Body.Close()
	}
	switch {
	case err != nil && response != nil:
		return nil, nil, c.rejection(response)
	case errors.Is(err, ErrCleartext):
		return nil, nil, fmt.Errorf("%s is beyond loopback, so %w; use wss://, or on a network that you trust, "+
			"--allow-cleartext or WAKEGYM_ALLOW_CLEARTEXT=1", c.URL, ErrCleartext)
	case err != nil:
		return nil, nil, fmt.Errorf("cannot reach a server at %s: %w", c.URL, err)
	case socket.Subprotocol() != protocol.Subprotocol:
		socket.Close()
		return nil, nil, fmt.Errorf("the server at %s does not speak %s", c.URL, protocol.Subprotocol)
	}
	if protocol.Heartbeat(response.Header) == 0 {
		tcp.LimitRetries(socket.NetConn(), deadAfter)
	}
	socket.SetReadLimit(protocol.MaxReplyBytes)
	return socket, response.Header, nil
}

// address returns the URL with the query that names the run.
func (c Client) address() string {
	if c.Run == "" && c.RunID == "" {
		return c.URL
	}
	return c.URL + "?" + url.Values{"run": {c.Run}, "run_id": {c.RunID}}.Encode()
}

// Encrypted tells whether the URL is one for TLS.
func (c Client) Encrypted() bool { return strings.HasPrefix(strings.ToLower(c.URL), "wss://") }

// isLocal tells whether a connection to an IP address and port stays on this machine's loopback.
func isLocal(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	ip := net.ParseIP(host)
	return host == "" || ip.IsLoopback() || ip.IsUnspecified()
}

// checkURL refuses a malformed URL. Its error leaves out one that could hold a secret.
func (c Client) checkURL() error {
	if strings.ContainsAny(c.URL, "@?") {
		return errors.New("a server's URL has no user, password or query; a token is given apart from it")
	}
	if strings.Contains(c.URL, ",") {
		return fmt.Errorf("%q is a list, and this takes one server's URL at a time", c.URL)
	}
	address, err := url.Parse(c.URL)
	if err != nil || address.Scheme != "ws" && address.Scheme != "wss" || address.Hostname() == "" {
		return fmt.Errorf("%q is not a server's URL, which is like ws://127.0.0.1:8765", c.URL)
	}
	return nil
}

func (c Client) rejection(response *http.Response) error {
	body, _ := io.ReadAll(response.Body) // the library has kept the first kilobyte
	reason := strings.TrimSpace(string(body))
	if c.Token != "" {
		reason = strings.ReplaceAll(reason, c.Token, "[token]")
	}
	return &Rejection{URL: c.URL, Status: response.StatusCode, Reason: reason}
}
