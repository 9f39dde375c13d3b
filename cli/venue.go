package cli

import (
	"log/slog"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
)

func serverFlag() urfave.Flag {
	return &urfave.StringFlag{Name: "server", Usage: "use the server at this `URL`, and not one inside this process"}
}

func (p *program) venueFlags() []urfave.Flag {
	return []urfave.Flag{
		&urfave.StringFlag{Name: "env", Value: p.registry[0].ID, Usage: "the environment's `ID`"},
		&urfave.StringSliceFlag{Name: "set", Usage: "an option of the environment, as `name=value`; see wakegym envs ID"},
		serverFlag(),
	}
}

// A link is a server and what it offers.
type link struct {
	client.Client
	offered env.Registry // listings only
	close   func()
}

// connect reaches the server that the flags name, or starts one on loopback.
func (p *program) connect(c *urfave.Context) (*link, error) {
	l := &link{Client: client.Client{URL: c.String("server")}, close: func() {}}
	if !c.IsSet("server") {
		var err error
		embedded := &server.Server{Registry: p.registry, Log: slog.New(slog.NewTextHandler(p.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))}
		if l.URL, l.close, err = embedded.Start(); err != nil {
			return nil, err
		}
	}
	catalogue, err := l.List()
	if err != nil {
		l.close()
		return nil, err
	}
	for _, listing := range catalogue.Envs {
		l.offered = append(l.offered, env.Definition{Listing: listing})
	}
	return l, nil
}

// venue reads --set by the server's own declarations, on top of base.
func (l *link) venue(c *urfave.Context, id string, base env.Values) (agents.Venue, error) {
	offered, err := l.offered.Find(id)
	if err != nil {
		return agents.Venue{}, err
	}
	options, err := offered.Options.Parse(c.StringSlice("set"))
	return agents.Venue{Make: l.Make, ID: id, Options: base.With(options)}, err
}

// known returns this program's definition of an id. A server may offer others,
// which have no baselines, tuned settings or pictures here.
func (p *program) known(id string) env.Definition {
	definition, _ := p.registry.Find(id)
	return definition
}
