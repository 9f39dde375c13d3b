package cli

import (
	"crypto/rand"
	"errors"
	"log/slog"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
)

func serverFlags() []urfave.Flag {
	server := &urfave.StringFlag{Name: "server",
		Usage: "use the server at this `URL`, and not one inside this process; URL,URL,... spreads each batch over several"}
	return append([]urfave.Flag{server}, credentialFlags()...)
}

// A connection is a server and its catalogue of environments.
type connection struct {
	client.Client
	envs  env.Registry // of another process, only the listings
	build string       // of a server in another process, if it tells
	page  string       // the URL of its live page
	close func()
}

// connect reaches the server that the flags name, or starts one on loopback whose token only this process knows.
func (p *program) connect(c *urfave.Context) (*connection, error) {
	var err error
	conn := &connection{envs: p.registry, close: func() {}}
	switch {
	case c.IsSet("server"):
		conn.Client, err = remoteClient(c, c.String("server"))
		conn.page = server.PageURL(conn.Servers()[0].URL)
	case c.IsSet("token-file") || c.IsSet("ca-file") || c.IsSet("allow-cleartext"):
		err = errors.New("--token-file, --ca-file and --allow-cleartext have no effect without --server")
	default:
		embedded := &server.Server{
			Registry: p.registry, Token: rand.Text(), PageKey: rand.Text(), Log: slog.New(warningHandler{p}),
		}
		conn.URL, conn.close, err = embedded.Start()
		conn.Token, conn.page = embedded.Token, server.PageURL(conn.URL)+"/"+embedded.PageKey+"/"
	}
	if err != nil {
		return nil, err
	}
	conn.Interrupt, conn.RunID = c.Context, rand.Text()
	if !c.IsSet("server") {
		return conn, nil
	}
	catalogue, err := conn.List()
	conn.build = catalogue.Build
	conn.envs = nil
	for _, listing := range catalogue.Envs {
		conn.envs = append(conn.envs, env.Definition{Listing: listing})
	}
	return conn, err
}

// nameRun names the training on the servers' pages. It holds for the backends that are made after it.
func (conn *connection) nameRun(name string) { conn.Run = name }

// defaultToOwnEnv sets --env to the server's first environment, if it is not given and the server lacks the default.
func (conn *connection) defaultToOwnEnv(c *urfave.Context) error {
	if _, err := conn.envs.Find(c.String("env")); err == nil || c.IsSet("env") || len(conn.envs) == 0 {
		return nil
	}
	return c.Set("env", conn.envs[0].ID)
}
