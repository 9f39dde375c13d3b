package cli

import (
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/agents/registry"
)

func (p *program) agentsCommand() *urfave.Command {
	return &urfave.Command{
		Name:   "agents",
		Usage:  "list the agents' settings, with their defaults for an environment",
		Flags:  append([]urfave.Flag{p.envFlag(), setFlag()}, p.gymFlags()...),
		Action: p.agents,
	}
}

func (p *program) agents(c *urfave.Context) error {
	d, err := p.registry.Find(c.String("env"))
	if err != nil {
		return err
	}
	options, err := d.Options.Parse(c.StringSlice("set"))
	if err == nil {
		_, err = d.Options.Resolve(options)
	}
	if err != nil {
		return err
	}
	for _, a := range registry.Algorithms() {
		if a, err = registry.Algorithm(a.Name, d, options); err != nil {
			return err
		}
		if err := optionTable(a.Name+" on "+d.ID, a.Options).print(p.stdout); err != nil {
			return err
		}
		fmt.Fprintln(p.stdout)
	}
	return optionTable("with train --init", agents.FineTuningOptions()).print(p.stdout)
}
