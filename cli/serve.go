package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/protocol/server"
)

func (p *program) serveCommand() *urfave.Command {
	return &urfave.Command{
		Name:  "serve",
		Usage: "serve the environments to agents in any language",
		Flags: []urfave.Flag{
			&urfave.StringFlag{Name: "addr", Value: "127.0.0.1:8765", Usage: "listen on `HOST:PORT`; port 0 picks a free one"},
			&urfave.DurationFlag{Name: "idle-limit", Value: server.DefaultIdleLimit, Usage: "drop a client that is silent this long"},
			&urfave.BoolFlag{Name: "exit-with-stdin", Usage: "stop when standard input closes, so as never to outlive the parent process"},
		},
		Action: p.serve,
	}
}

func (p *program) serve(c *urfave.Context) error {
	if c.Duration("idle-limit") <= 0 {
		return fmt.Errorf("--idle-limit must be positive, not %v", c.Duration("idle-limit"))
	}
	listener, err := net.Listen("tcp", c.String("addr"))
	if err != nil {
		return err
	}
	fmt.Fprintf(p.stdout, "listening on ws://%s\n", listener.Addr())
	s := &server.Server{Registry: p.registry, IdleLimit: c.Duration("idle-limit"), Log: slog.New(slog.NewTextHandler(p.stderr, nil))}
	ctx, stop := context.WithCancel(c.Context)
	defer stop()
	if c.Bool("exit-with-stdin") {
		go func() {
			defer stop()
			_, _ = io.Copy(io.Discard, c.App.Reader) // a failure means the same as the end
		}()
	}
	return s.Serve(ctx, listener)
}
