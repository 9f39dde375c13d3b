package cli

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/internal/version"
	"github.com/wakegym/wakegym/pirenc"
	"github.com/wakegym/wakegym/render"
	"github.com/wakegym/wakegym/scenario"
)

// An encoderEval holds an encoder and the sensors on which it is measured.
type encoderEval struct {
	name     string
	model    *pirenc.Model
	array    *sensor.Array
	identity env.Identity // without the options observe and encoder
	options  env.Values   // as they were given
	pirenc.Evaluation
	caveats []string
	// variants is nil unless options vary. It then holds the evaluation of each combination.
	variants []*encoderEval
}

// measure returns what --json prints. An error that is undefined is nil.
func (s *encoderEval) measure(c *urfave.Context) (map[string]any, error) {
	e, err := s.model.Evaluate(c.Context, s.array, s.Evaluation)
	if err != nil {
		return nil, err
	}
	results := s.description()
	maps.Copy(results, s.figures(e, c.IsSet("fit")))
	return results, nil
}

// description returns the part of the results that says what was measured.
func (s *encoderEval) description() map[string]any {
	results := map[string]any{"wakegym": version.Number, "env": s.identity.ID, "options": s.identity.Options}
	if !s.variesEncoder() {
		results["encoder"], results["command"], results["digest"] = s.name, s.model.Command, s.model.Digest()
	}
	if s.inSample() {
		results["in_sample"] = true
	}
	if s.caveats != nil {
		results["caveats"] = s.caveats
	}
	return results
}

func (s *encoderEval) variesEncoder() bool {
	return s.identity.Options.Varied()[string(scenario.Encoders)] != nil
}

// costKey names the time that finding z takes. It is reported only beside that of fitting, since it is not repeatable.
const costKey = "microseconds_per_window"

// figures returns errors by name, with nil for those that are undefined.
func (s *encoderEval) figures(e pirenc.Errors, withCost bool) map[string]any {
	figures, values := map[string]any{}, e.List()
	for i, name := range s.model.ErrorNames() {
		figures[name] = values[i]
		if math.IsNaN(values[i]) || math.IsInf(values[i], 0) {
			figures[name] = nil
		}
	}
	if withCost {
		figures[costKey] = 1e6 * e.Seconds
	}
	return figures
}

// measureAlternatives adds to the results those of --ridge and --fit, each under its flag's name.
func (s *encoderEval) measureAlternatives(c *urfave.Context, results map[string]any) error {
	if c.Bool("ridge") {
		e, err := s.model.EvaluateRidge(c.Context, s.array, s.Evaluation)
		if err != nil {
			return err
		}
		results["ridge"] = s.figures(e, false)
	}
	if c.IsSet("fit") {
		fitted := s.Evaluation
		fitted.FitSteps = c.Int("fit")
		e, err := s.model.Evaluate(c.Context, s.array, fitted)
		if err != nil {
			return err
		}
		results["fit"] = s.figures(e, true)
	}
	return nil
}

// errorTable returns a row for each figure, with a column for the encoder and for each alternative.
func (s *encoderEval) errorTable(results map[string]any) (t table) {
	heading, columns := []string{"", "encoder"}, []map[string]any{results}
	for _, name := range []string{"fit", "ridge"} {
		if figures, ok := results[name].(map[string]any); ok {
			heading, columns = append(heading, name), append(columns, figures)
		}
	}
	if len(columns) > 1 {
		t = table{heading}
	}
	addRow := func(name, format string) {
		row := []string{name}
		for _, figures := range columns {
			row = append(row, figureText(format, figures[name]))
		}
		t = append(t, row)
	}
	for _, name := range s.model.ErrorNames() {
		addRow(name, "%.4f")
	}
	if results[costKey] != nil {
		addRow(costKey, "%.1f")
	}
	return t
}

func (p *program) printEncoderEval(c *urfave.Context, s *encoderEval, results map[string]any) error {
	if c.Bool("json") {
		return p.printJSON(results)
	}
	fmt.Fprintf(p.stdout, "%s on %s: %d draws of %d windows\n", s.name, s.identity, pirenc.Draws, pirenc.Windows)
	if !s.variesEncoder() {
		fmt.Fprintf(p.stdout, "made by: %s\n", s.model.Command)
	}
	if s.variants != nil {
		if err := s.variantTable(results).print(p.stdout); err != nil {
			return err
		}
		fmt.Fprintln(p.stdout, "\nmeans over those:")
	}
	t := s.errorTable(results)
	if picture, ok := results["picture"].(string); ok {
		t = append(t, []string{"picture", picture})
	}
	defer p.printCaveats(s.name, s.inSample(), s.caveats)
	return t.print(p.stdout)
}

func (s *encoderEval) inSample() bool {
	return slices.ContainsFunc(s.each(), func(v *encoderEval) bool { return v.model.InSample(v.array, s.FirstSeed()) })
}

// draw saves a picture of one window's truth, reconstruction and error.
// If options vary, it shows the first combination.
func (s *encoderEval) draw(out output) error {
	where := s.identity.ID
	if s.variants != nil {
		where = s.variants[0].identity.String()
	}
	lattice := render.NewLattice(s.array.Medium.Bounds)
	names := s.array.Medium.Channels()
	example, err := s.model.Example(s.array, s.Evaluation, lattice.Points())
	if err != nil {
		return err
	}
	channels := make([]render.Reconstruction, len(names))
	for i, truth := range example.Truth {
		c := &channels[i%len(names)]
		c.Name = names[i%len(names)]
		c.Truth = append(c.Truth, truth)
		c.Estimate = append(c.Estimate, example.Decoded[i])
	}
	for i, read := range example.Window.Mask {
		if read == 1 {
			c := &channels[i%len(names)]
			at := example.Window.Positions[i/len(names)*2:]
			c.Sensors = append(c.Sensors, [2]float64{float64(at[0]), float64(at[1])})
		}
	}
	title := fmt.Sprintf("%s on %s: the field decoded from one window of %s sensors",
		filepath.Base(s.each()[0].name), where, s.array.Settings.Layout)
	picture, err := render.Reconstructions(title, lattice, channels)
	if err != nil {
		return err
	}
	return out.save(picture)
}
