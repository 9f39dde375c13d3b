package cli

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/internal/render"
	"github.com/wakegym/wakegym/internal/version"
	"github.com/wakegym/wakegym/pirenc"
)

func (p *program) pirCommand() *urfave.Command {
	common := func(own ...urfave.Flag) []urfave.Flag {
		return slices.Concat(p.venueFlags()[:2], own, []urfave.Flag{jsonFlag()})
	}
	return &urfave.Command{
		Name:  "pir",
		Usage: "train and measure physics-informed encoders of sensor readings",
		Subcommands: []*urfave.Command{{
			Name:  "train",
			Usage: "train an encoder, measure it and save it with a picture",
			Flags: common(
				&urfave.StringSliceFlag{Name: "hp", Usage: "a setting of training, as `name=value`; see wakegym pir settings"},
				&urfave.Uint64Flag{Name: "seed", Usage: "the run's seed"},
				&urfave.StringFlag{Name: "out", Usage: "save the encoder in `FILE` (default: a new one under runs)"},
				&urfave.BoolFlag{Name: "picture", Value: true, Usage: "draw truth, reconstruction and error in a PNG file beside it"},
				&urfave.BoolFlag{Name: "force", Usage: "replace the files if they exist"},
			),
			Action: p.pirTrain,
		}, {
			Name:      "eval",
			Usage:     "measure the encoder in a file, or the one that the option encoder names",
			ArgsUsage: "[FILE]",
			Flags: common(
				&urfave.Uint64Flag{Name: "seed", Usage: "chooses the layouts and the episodes"},
				&urfave.StringFlag{Name: "out", Usage: "draw truth, reconstruction and error in this new PNG `FILE`"},
			),
			Action: p.pirEval,
		}, {
			Name:   "settings",
			Usage:  "list the settings of training, with their defaults for an environment",
			Flags:  p.venueFlags()[:1],
			Action: p.pirSettings,
		}},
	}
}

// encoderOptions declares the settings of training, with the defaults that suit d.
func encoderOptions(d env.Definition) (env.Options, error) {
	return pirenc.Options().WithDefaults(d.Tuned["pir"])
}

func (p *program) pirSettings(c *urfave.Context) error {
	d, err := p.registry.Find(c.String("env"))
	if err != nil {
		return err
	}
	options, err := encoderOptions(d)
	if err != nil {
		return err
	}
	return optionTable("pir on "+d.ID, options).print(p.stdout)
}

// sensed returns an environment that has sensors, and the options that --set
// gives it apart from observe, which makes no difference to an encoder.
func (p *program) sensed(c *urfave.Context, id string) (env.Definition, env.Values, error) {
	d, err := p.registry.Find(id)
	if err != nil {
		return d, nil, err
	}
	if !d.Options.Has("encoder") {
		return d, nil, fmt.Errorf("%s has no field for sensors to read", id)
	}
	options, err := d.Options.Parse(c.StringSlice("set"))
	if observe := options["observe"]; err == nil && observe != nil && !slices.Contains([]any{"sensors", "latent", "estimate"}, observe) {
		err = fmt.Errorf("option observe=%v has no effect here: an encoder reads sensors", observe)
	}
	if err == nil && options["layout_seed"] != nil {
		err = errors.New("option layout_seed has no effect here: layouts are drawn from --seed, unless sensor_positions gives one")
	}
	delete(options, "observe")
	return d, options, err
}

func (p *program) pirEval(c *urfave.Context) error {
	out := c.String("out")
	if c.IsSet("out") && !strings.EqualFold(filepath.Ext(out), ".png") {
		return fmt.Errorf("--out is the picture, and must end in .png; to measure the encoder in %s, give it as the last argument", out)
	}
	if c.IsSet("out") {
		if err := reserve(out); err != nil {
			return err
		}
	}
	choose := p.namedEncoder
	if c.Args().Present() {
		choose = p.encoderInFile
	}
	s, err := choose(c)
	if err != nil {
		return err
	}
	s.seed = c.Uint64("seed")
	results, err := s.measure(c)
	if err == nil && c.IsSet("out") {
		results["picture"], err = out, s.draw(out, false)
	}
	if err != nil {
		return err
	}
	return p.printStudy(c, s, results)
}

// A study is an encoder and the sensors on which it is measured.
type study struct {
	name     string
	model    *pirenc.Model
	array    *sensor.Array
	identity env.Identity // without the options observe and encoder
	seed     uint64
}

func newStudy(d env.Definition, options env.Values) (*study, error) {
	problem, err := d.Problem(options.With(env.Values{"observe": "sensors", "encoder": nil}))
	if err != nil {
		return nil, err
	}
	task, ok := env.As[*sensor.Task](problem.NewTask())
	if !ok {
		return nil, fmt.Errorf("%s has sensors of its own kind", d.ID)
	}
	delete(problem.Spec.Options, "observe")
	return &study{array: task.Array, identity: problem.Spec.Identity}, nil
}

// namedEncoder studies the encoder that the option names. If that is not given,
// and one file is registered, it is that one.
func (p *program) namedEncoder(c *urfave.Context) (*study, error) {
	d, options, err := p.sensed(c, c.String("env"))
	if err != nil {
		return nil, err
	}
	if files := c.StringSlice("encoder"); len(files) == 1 && options["encoder"] == nil {
		options["encoder"], _, _ = strings.Cut(files[0], "=")
	}
	problem, err := d.Problem(options.With(env.Values{"observe": "latent"}))
	if err != nil {
		return nil, err
	}
	s, err := newStudy(d, options)
	if err != nil {
		return nil, err
	}
	s.model, s.name = pirenc.ModelOf(problem.NewTask()), "pir"
	if name, ok := options["encoder"].(string); ok {
		s.name = name
	}
	return s, nil
}

// encoderInFile studies a file, by default in the environment that it was made for.
func (p *program) encoderInFile(c *urfave.Context) (*study, error) {
	path, id := c.Args().First(), c.String("env")
	model, err := pirenc.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !c.IsSet("env") {
		id = model.Env
	}
	d, options, err := p.sensed(c, id)
	if err != nil {
		return nil, err
	}
	if options["encoder"] != nil {
		return nil, errors.New("give either a file or the option encoder, and not both")
	}
	s, err := newStudy(d, options)
	if err != nil {
		return nil, err
	}
	if err := model.Serves(s.array); err != nil {
		return nil, fmt.Errorf("the encoder %s %w", path, err)
	}
	s.model, s.name = model, path
	return s, nil
}

// measure returns what --json prints. An error that is undefined is nil.
func (s *study) measure(c *urfave.Context) (map[string]any, error) {
	e, err := s.model.Evaluate(c.Context, s.array, s.seed)
	if err != nil {
		return nil, err
	}
	results := map[string]any{
		"wakegym": version.Number, "env": s.identity.ID, "options": s.identity.Options,
		"encoder": s.name, "command": s.model.Command, "digest": s.model.Digest(),
	}
	values := e.List()
	for i, name := range s.model.ErrorNames() {
		if results[name] = values[i]; math.IsNaN(values[i]) || math.IsInf(values[i], 0) {
			results[name] = nil
		}
	}
	return results, nil
}

func (p *program) printStudy(c *urfave.Context, s *study, results map[string]any) error {
	if c.Bool("json") {
		return p.printJSON(results)
	}
	fmt.Fprintf(p.stdout, "%s on %s: %d draws of %d windows\nmade by: %s\n", s.name, s.identity, pirenc.Draws, pirenc.Windows, s.model.Command)
	var t table
	for _, name := range s.model.ErrorNames() {
		cell := "undefined"
		if results[name] != nil {
			cell = fmt.Sprintf("%.4f", results[name])
		}
		t = append(t, []string{name, cell})
	}
	if picture, ok := results["picture"].(string); ok {
		t = append(t, []string{"picture", picture})
	}
	return t.print(p.stdout)
}

// draw saves a picture of one window's truth, reconstruction and error.
func (s *study) draw(path string, replace bool) error {
	lattice, names := render.NewLattice(s.array.Medium.Bounds), s.array.Medium.Channels()
	example := s.model.Example(s.array, s.seed, lattice.Points())
	channels := make([]render.Reconstruction, len(names))
	for i, truth := range example.Truth {
		c := &channels[i%len(names)]
		c.Name, c.Truth, c.Estimate = names[i%len(names)], append(c.Truth, truth), append(c.Estimate, example.Decoded[i])
	}
	for i, read := range example.Window.Mask {
		if c, at := &channels[i%len(names)], example.Window.Positions[i/len(names)*2:]; read == 1 {
			c.Sensors = append(c.Sensors, [2]float64{float64(at[0]), float64(at[1])})
		}
	}
	title := fmt.Sprintf("%s on %s: the field decoded from one window of %s sensors", filepath.Base(s.name), s.identity.ID, s.array.Settings.Layout)
	picture, err := render.Reconstructions(title, lattice, channels)
	if err != nil {
		return err
	}
	return output{path, replace}.save(picture)
}
