package cli

import (
	"errors"
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/agents/ppo"
	"github.com/wakegym/wakegym/agents/sac"
	"github.com/wakegym/wakegym/env"
)

func algorithms() []agents.Algorithm { return []agents.Algorithm{ppo.Algorithm(), sac.Algorithm()} }

// algorithmFor returns the named algorithm with the defaults that suit d.
func algorithmFor(name string, d env.Definition) (agents.Algorithm, error) {
	var names []string
	for _, a := range algorithms() {
		if a.Name == name {
			var err error
			a.Options, err = a.Options.WithDefaults(d.Tuned[name])
			return a, err
		}
		names = append(names, a.Name)
	}
	return agents.Algorithm{}, errors.New(env.Unknown("agent", name, names))
}

func (p *program) agentsCommand() *urfave.Command {
	return &urfave.Command{
		Name:   "agents",
		Usage:  "list the agents' settings, with their defaults for an environment",
		Flags:  p.venueFlags()[:1],
		Action: p.agents,
	}
}

func (p *program) agents(c *urfave.Context) error {
	d, err := p.registry.Find(c.String("env"))
	if err != nil {
		return err
	}
	for _, a := range algorithms() {
		if a, err = algorithmFor(a.Name, d); err != nil {
			return err
		}
		if err := optionTable(a.Name+" on "+d.ID, a.Options).print(p.stdout); err != nil {
			return err
		}
		fmt.Fprintln(p.stdout)
	}
	return nil
}
