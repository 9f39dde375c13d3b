package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/flow"
	"github.com/wakegym/wakegym/env/vortex"
	"github.com/wakegym/wakegym/internal/shell"
)

// printWithCommand prints the fields of a flow, and then a train command that fits it. source is the flow's
// built-in name or its file.
func (p *program) printWithCommand(c *urfave.Context, f *flow.Flow, source string, fields []resultField) error {
	field := resultField{key: "train_command"}
	words, err := p.trainArguments(c, f, source)
	if err != nil {
		return err
	} else if words != nil {
		field.value = c.App.Name + " train " + strings.Join(words, " ")
	}
	if err := p.printFields(c, append(fields, field)); err != nil || words == nil || c.Bool("json") {
		return err
	}
	_, err = fmt.Fprintf(p.stdout, "\nThis trains a swimmer in it:\n%s\n", field.value)
	return err
}

// trainArguments returns the quoted arguments of the train command, or nil if none fits.
func (p *program) trainArguments(c *urfave.Context, f *flow.Flow, source string) (words []string, err error) {
	if c.Command.Name == "show" && slices.Contains(flow.Names(), source) {
		for _, d := range []env.Definition{vortex.Feng(), vortex.Gunnarson(), vortex.Chaos()} {
			defaults, _ := d.Options.Resolve(nil)
			if _, err := p.registry.Find(d.ID); err == nil && defaults["flow"] == source {
				return []string{"--env", d.ID}, nil
			}
		}
	}
	id := vortex.Feng().ID
	at := slices.IndexFunc(p.registry, func(d env.Definition) bool { return d.ID == id })
	if at < 0 {
		return nil, nil
	} else if at > 0 {
		words = []string{"--env", id}
	}
	var task vortex.Suggestion
	err = unlessInterrupted(c.Context, func() (err error) {
		task, err = vortex.Suggest(f)
		return err
	})
	if errors.Is(err, vortex.ErrNoTask) {
		p.remark("there is no train command, because %v; a swimmer needs a flow near the origin whose size and speed "+
			"are not far from 1, which --origin, --length and --velocity give at import", err)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	p.remarkOnTask(task)
	words = append(words, "--flow", shell.Quote("mine="+source), "--set", "flow=mine")
	for _, name := range slices.Sorted(maps.Keys(task.Options)) {
		words = append(words, "--set", name+"="+env.Format(task.Options[name]))
	}
	return words, nil
}

func (p *program) remarkOnTask(task vortex.Suggestion) {
	if task.Options[env.SplitOption] != nil {
		p.remark("the record is too short to split in time, so the train command's score will be in-sample")
	}
	if task.Cells < 2 {
		p.remark("the train command's swim is only %.2g cells long, and so meets little of the flow; "+
			"a longer record, or --length and --velocity at import, may allow a longer one", task.Cells)
	}
	if 10*task.Reached < 9*task.Planned {
		p.remark("with the train command's options, only %d of %d targets were found to be within reach",
			task.Reached, task.Planned)
	}
}
