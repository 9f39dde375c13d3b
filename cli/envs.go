package cli

import (
	"fmt"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
)

func (p *program) envsCommand() *urfave.Command {
	return &urfave.Command{
		Name:      "envs",
		Usage:     "list the environments, or describe one",
		ArgsUsage: "[ID]",
		Flags:     slices.Concat([]urfave.Flag{setFlag(), varyFlag()}, p.fileFlags(), serverFlags()),
		Action:    p.envs,
	}
}

func (p *program) envs(c *urfave.Context) error {
	conn, err := p.connect(c)
	if err != nil {
		return err
	}
	defer conn.close()
	if !c.Args().Present() {
		t := table{{"id", "task"}}
		for _, d := range conn.envs {
			t = append(t, []string{d.ID, d.Summary})
		}
		return t.print(p.stdout)
	}

	backend, err := conn.backend(c, c.Args().First(), nil)
	if err != nil {
		return err
	}
	p.noteUnusedFiles(c, backend.Listing.Options, backend.Options)
	spec, err := backend.Spec()
	if err != nil {
		return err
	}
	fmt.Fprintf(p.stdout, "%s: %s\nfingerprint %s\n", spec.ID, backend.Listing.Summary, spec.Fingerprint)
	for _, t := range describe(backend.Listing.Options, spec) {
		if len(t) == 1 {
			continue
		}
		fmt.Fprintln(p.stdout)
		if err := t.print(p.stdout); err != nil {
			return err
		}
	}
	fmt.Fprintf(p.stdout, "\n%s\n", varyAdvice)
	return nil
}

const varyAdvice = `--set name=value gives an option. With --vary name=a,b,c each episode draws one of those
values by its seed, and the info says which. Any option that leaves the shapes above alone can vary.
Values that are themselves lists have slashes between them, as in --vary name=1,2/3,4.`

func describe(options env.Options, spec env.Spec) []table {
	return []table{
		optionTable("option", options),
		optionTable("reset option", spec.ResetOptions),
		fieldTable("observation", spec.Observation),
		fieldTable("action", spec.Action),
		fieldTable("info", spec.Info),
	}
}
