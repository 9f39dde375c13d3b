package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/pirenc"
	"github.com/wakegym/wakegym/scenario"
)

func (p *program) pirEval(c *urfave.Context) error {
	var out output
	if path := c.String("out"); filepath.Ext(path) == ".safetensors" {
		return fmt.Errorf("--out is the picture, and must end in .png; "+
			"to measure the encoder in %s, give it as the last argument", path)
	} else if wantsOutput(c) {
		var err error
		if out, err = outputOf(c, ".png"); err != nil {
			return err
		}
	}
	if c.IsSet("fit") && c.Int("fit") < 1 {
		return fmt.Errorf("--fit is a number of gradient steps, and must be at least 1, not %d", c.Int("fit"))
	}
	s, err := p.chosenEncoder(c)
	if err != nil {
		return err
	}
	s.Evaluation = pirenc.Evaluation{Seed: c.Uint64("seed"), Validation: c.Bool("validation")}
	results, err := s.measureAll(c)
	if err == nil && c.IsSet("out") {
		results["picture"] = out.path
		err = s.draw(out)
	}
	if err != nil {
		return err
	}
	return p.printEncoderEval(c, s, results)
}

// chosenEncoder prepares to evaluate the file that the argument names, by default in the environment that it was
// made for. Without an argument it takes the encoder that the option names, or the only registered file.
func (p *program) chosenEncoder(c *urfave.Context) (*encoderEval, error) {
	path := c.Args().First()
	id := c.String("env")
	var file *pirenc.Model
	if c.Args().Present() {
		var err error
		if file, err = pirenc.ReadFile(path); err != nil {
			return nil, err
		}
		if !c.IsSet("env") {
			id = file.Env
		}
	}
	d, err := p.registry.Find(id)
	if err != nil {
		return nil, err
	}
	options, err := sensorOptions(c, d)
	if err != nil {
		return nil, err
	}
	names := registeredNames(c, "encoder")
	switch {
	case file != nil && options.Each("encoder") != nil:
		return nil, errors.New("give either a file or the option encoder, and not both")
	case file == nil && len(names) == 1 && options.Each("encoder") == nil:
		options["encoder"] = names[0]
	}
	p.noteUnusedFiles(c, d.Options, options)
	s, err := newEncoderEval(d, options)
	if err != nil {
		return nil, err
	}
	var caveats []string
	for _, variant := range s.each() {
		if err := variant.loadEncoder(d, path, file); err != nil {
			return nil, err
		}
		caveats = append(caveats, variant.caveats...)
	}
	slices.Sort(caveats)
	s.name, s.model, s.caveats = s.each()[0].name, s.each()[0].model, slices.Compact(caveats)
	if s.variesEncoder() {
		s.name = "each encoder"
	}
	return s, nil
}

// loadEncoder gives an evaluation without varied options its encoder: that of a file, or else the one that they name.
func (s *encoderEval) loadEncoder(d env.Definition, path string, file *pirenc.Model) error {
	options := s.options
	s.name = cmp.Or[any](options["encoder"], scenario.DefaultEncoder).(string)
	if file != nil {
		if err := file.Serves(s.array); err != nil {
			return fmt.Errorf("the encoder %s %w; repeat the --set and --vary options of %q, and any --flow",
				path, err, file.Command)
		}
		const name = "the file" // no registered name has a space
		d.Assets = scenario.Encoders.With(d.Assets, name, func() (*pirenc.Model, error) { return file, nil })
		s.name = path
		options = options.With(env.Values{"encoder": name})
	}
	problem, model, _, err := scenario.Encoded(d, options.Without(env.ObserveOption))
	s.model, s.caveats = model, problem.Spec.Caveats
	return err
}
