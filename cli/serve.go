package cli

import (
	"fmt"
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
	return s.Serve(c.Context, listener)
}
