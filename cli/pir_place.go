package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/pirenc"
)

func (p *program) pirPlaceCommand() *urfave.Command {
	return &urfave.Command{
		Name:      "place",
		Usage:     "choose sensor positions for the encoder in a file, or the one that the option encoder names",
		ArgsUsage: "[FILE]",
		Flags: slices.Concat([]urfave.Flag{
			countFlag("count", 16, pirenc.MaxPlaced, "the number of sensors"),
			countFlag("layouts", 1000, 1_000_000, "how many layouts the search scores; more suit more sensors"),
			&urfave.Uint64Flag{Name: "seed", Usage: "chooses the candidate positions and the episodes"},
			p.envFlag(), setFlag(),
		}, p.fileFlags(), []urfave.Flag{jsonFlag()}),
		Action: p.pirPlace,
	}
}

func (p *program) pirPlace(c *urfave.Context) error {
	for _, assignment := range c.StringSlice("set") {
		if name, _, _ := strings.Cut(assignment, "="); name == "sensor_count" || name == "sensor_positions" {
			return errors.New("option " + name + " has no effect here: --count gives the number of sensors to place")
		}
	}
	if err := c.Set("set", fmt.Sprint("sensor_count=", c.Int64("count"))); err != nil {
		return err
	}
	unplaced, err := p.chosenEncoder(c)
	if err != nil {
		return err
	}
	unplaced.Evaluation = pirenc.Evaluation{Seed: c.Uint64("seed"), Validation: true}
	bar, progress := p.fractionBar("placing sensors")
	positions, err := unplaced.model.Place(c.Context, unplaced.array,
		pirenc.Placement{Seed: c.Uint64("seed"), Layouts: int(c.Int64("layouts")), Progress: progress})
	bar.end()
	if err != nil {
		return err
	}

	placed, err := p.withPositions(*unplaced, positions)
	if err != nil {
		return err
	}
	before, errBefore := unplaced.measure(c)
	after, errAfter := placed.measure(c)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return err
	}
	return p.printPlacement(c, placed, before, after)
}

// withPositions returns the evaluation of the same encoder with its sensors at these positions.
func (p *program) withPositions(s encoderEval, positions []float64) (*encoderEval, error) {
	d, err := p.registry.Find(s.identity.ID)
	if err != nil {
		return nil, err
	}
	options := s.identity.Options.Without("sensor_count").With(env.Values{"sensor_positions": positions})
	placed, err := newEncoderEval(d, options)
	if err != nil {
		return nil, err
	}
	s.array, s.identity = placed.array, placed.identity
	return &s, nil
}

// printPlacement prints the positions, and the errors of the field without and with them.
func (p *program) printPlacement(c *urfave.Context, s *encoderEval, before, after map[string]any) error {
	usual := "random layouts"
	if s.array.Settings.Layout == sensor.Faulty {
		usual = "the grid"
	}
	t, unplaced := table{{"on validation episodes", "placed", usual}}, map[string]any{}
	for _, quantity := range s.model.Quantities {
		name := "error_" + quantity.Name
		unplaced[name] = before[name]
		if before[name] != nil {
			t = append(t, []string{name, fmt.Sprintf("%.4f", after[name]), fmt.Sprintf("%.4f", before[name])})
		}
	}
	if c.Bool("json") {
		after["sensor_positions"], after["unplaced"] = s.array.Settings.Positions, unplaced
		return p.printJSON(after)
	}
	fmt.Fprintf(p.stdout, "%d sensors for %s on %s; use them with\n %s\n",
		s.array.Settings.Count, s.name, s.identity.ID, s.identity.Options.Flags("set"))
	defer p.printCaveats(s.name, s.inSample(), s.caveats)
	return t.print(p.stdout)
}
