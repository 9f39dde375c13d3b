package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env/flow"
	"github.com/wakegym/wakegym/internal/version"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/server"
)

const (
	mebibyte = 1 << 20
	// largestLimit keeps a limit within an int, and its products within an int64.
	largestLimit = 1 << 24
	// largestFrame is in MiB; msgpack and the clients count bytes in 32 bits.
	largestFrame = 1024
	// pageKeyVariable holds the secret under which the page needs no token.
	pageKeyVariable = "WAKEGYM_PAGE_KEY"
)

func (p *program) serveCommand() *urfave.Command {
	limits := server.DefaultLimits()
	return &urfave.Command{
		Name:  "serve",
		Usage: "serve the environments to agents in any language",
		Flags: append([]urfave.Flag{
			&urfave.StringFlag{Name: "addr", Value: "127.0.0.1:8765",
				Usage: "listen on `HOST:PORT`; port 0 picks a free one; beyond loopback a token and TLS are needed"},
			&urfave.StringFlag{Name: "token-file",
				Usage: "require the token in this `FILE` (default: $" + tokenVariable + ", if set)"},
			&urfave.StringFlag{Name: "tls-cert", Usage: "serve wss:// with the certificate chain in this PEM `FILE`"},
			&urfave.StringFlag{Name: "tls-key", Usage: "the PEM `FILE` of the certificate's private key"},
			cleartextFlag("take the token beyond loopback without TLS"),
			countFlag("max-sessions", int64(limits.Sessions), largestLimit, "the most connections at one time"),
			countFlag("max-envs", int64(limits.Envs), largestLimit, "the most slots in one batch"),
			countFlag("max-frame-mib", int64(limits.FrameBytes/mebibyte), largestFrame, "the largest request, in MiB"),
			countFlag("max-session-mib", limits.SessionBytes/mebibyte, largestLimit, "the memory of one session, in MiB"),
			countFlag("max-total-mib", limits.TotalBytes/mebibyte, largestLimit, "the memory of all sessions, in MiB"),
			durationFlag("idle-limit", limits.Idle, "drop a client that is silent this long"),
			durationFlag("transfer-limit", limits.Transfer, "drop a client that takes this long over one frame"),
			durationFlag("drain-limit", limits.Drain, "on stopping, wait this long for the requests in flight"),
			durationFlag("heartbeat", limits.Heartbeat, "never be silent for longer, so that a proxy keeps the connection"),
			&urfave.StringFlag{Name: "log-level", Usage: "info, warn or error",
				DefaultText: "info; warn with --exit-with-stdin"},
			&urfave.BoolFlag{Name: "log-json", Usage: "log one JSON object per line, and not key=value pairs"},
			&urfave.BoolFlag{Name: "exit-with-stdin",
				Usage: "stop when standard input closes, so as never to outlive the parent process"},
		}, p.fileFlags()...),
		Action: p.serve,
	}
}

func countFlag(name string, value, largest int64, usage string) urfave.Flag {
	check := func(_ *urfave.Context, given int64) error {
		if given < 1 || given > largest {
			return fmt.Errorf("--%s must be from 1 to %d, not %d", name, largest, given)
		}
		return nil
	}
	return &urfave.Int64Flag{Name: name, Value: value, Usage: usage, Action: check}
}

func durationFlag(name string, value time.Duration, usage string) urfave.Flag {
	check := func(_ *urfave.Context, given time.Duration) error {
		if given <= 0 {
			return fmt.Errorf("--%s must be positive, not %v", name, given)
		}
		return nil
	}
	return &urfave.DurationFlag{Name: name, Value: value, Usage: usage, Action: check}
}

func (p *program) serve(c *urfave.Context) error {
	s, err := p.configureServer(c)
	if err != nil {
		return err
	}
	c.Context = untilStdinCloses(c)
	if err := p.checkGyms(c); err != nil {
		return err
	}
	listener, err := s.Listen(c.String("addr"))
	switch {
	case errors.Is(err, server.ErrExposed):
		return fmt.Errorf("%w; set %s or give --token-file", err, tokenVariable)
	case errors.Is(err, server.ErrCleartext):
		return fmt.Errorf("%w; give --tls-cert and --tls-key, or on a network that you trust, --allow-cleartext", err)
	case err != nil:
		return err
	}
	fmt.Fprintf(p.stdout, "listening on %s\n", s.URL(listener))
	return s.Serve(c.Context, listener)
}

func (p *program) configureServer(c *urfave.Context) (s *server.Server, err error) {
	s = &server.Server{Build: version.Build, Limits: server.Limits{
		FrameBytes:   int(c.Int64("max-frame-mib") * mebibyte),
		Envs:         int(c.Int64("max-envs")),
		Sessions:     int(c.Int64("max-sessions")),
		SessionBytes: c.Int64("max-session-mib") * mebibyte,
		TotalBytes:   c.Int64("max-total-mib") * mebibyte,
		Idle:         c.Duration("idle-limit"),
		Transfer:     c.Duration("transfer-limit"),
		Drain:        c.Duration("drain-limit"),
		Heartbeat:    c.Duration("heartbeat"),
	}}
	if beat := s.Limits.Heartbeat; beat < protocol.MinHeartbeat || beat > protocol.MaxHeartbeat {
		return nil, fmt.Errorf("--heartbeat must be from %v to %v, not %v",
			protocol.MinHeartbeat, protocol.MaxHeartbeat, beat)
	}
	s.AllowCleartext, s.PageKey = allowsCleartext(c), os.Getenv(pageKeyVariable)
	if !regexp.MustCompile(`^([\w-]{16,})?$`).MatchString(s.PageKey) {
		return nil, fmt.Errorf("%s must be 16 or more letters, digits, - and _", pageKeyVariable)
	}
	if s.Token, err = readToken(c); err != nil {
		return nil, err
	}
	if s.TLS, err = serverTLS(c); err != nil {
		return nil, err
	}
	if s.Log, err = p.serverLog(c); err != nil {
		return nil, err
	}
	// These are warnings so that a private server shows them too, while its client waits.
	p.showPinballSolve(c.Context, flow.Monitor{Remark: func(text string) { s.Log.Warn(text) }})
	s.Registry = p.registry
	return s, nil
}

func serverTLS(c *urfave.Context) (*tls.Config, error) {
	if !c.IsSet("tls-cert") && !c.IsSet("tls-key") {
		return nil, nil
	}
	if c.String("tls-cert") == "" || c.String("tls-key") == "" {
		return nil, errors.New("--tls-cert and --tls-key each need a file, and go together")
	}
	certificate, err := tls.LoadX509KeyPair(c.String("tls-cert"), c.String("tls-key"))
	if err != nil {
		return nil, fmt.Errorf("cannot use --tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

// untilStdinCloses returns the command's context, which under --exit-with-stdin
// also ends when standard input does.
func untilStdinCloses(c *urfave.Context) context.Context {
	if !c.Bool("exit-with-stdin") {
		return c.Context
	}
	ctx, stop := context.WithCancel(c.Context)
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, c.App.Reader) // a failure means the same as the end
	}()
	return ctx
}
