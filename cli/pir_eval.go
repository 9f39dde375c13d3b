package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/pirenc"
)

func (p *program) pirEval(c *urfave.Context) error {
	var out output
	if path := c.String("out"); filepath.Ext(path) == ".safetensors" {
		return fmt.Errorf("--out is the picture, and must end in .png; to measure the encoder in %s, give it as the last argument", path)
	} else if wantsOutput(c) {
		var err error
		if out, err = outputOf(c, ".png"); err != nil {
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
		results["picture"], err = out.path, s.draw(out)
	}
	if err != nil {
		return err
	}
	return p.printStudy(c, s, results)
}

// namedEncoder studies the encoder that the option names. If that is not given,
// and one file is registered, it is that one.
func (p *program) namedEncoder(c *urfave.Context) (*study, error) {
	d, err := p.registry.Find(c.String("env"))
	if err != nil {
		return nil, err
	}
	options, err := sensorOptions(c, d)
	if err != nil {
		return nil, err
	}
	if names := registeredNames(c, "encoder"); len(names) == 1 && options["encoder"] == nil {
		options["encoder"] = names[0]
	}
	p.noteUnusedFiles(c, d.Options, options)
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
	d, err := p.registry.Find(id)
	if err != nil {
		return nil, err
	}
	options, err := sensorOptions(c, d)
	if err != nil {
		return nil, err
	}
	if options["encoder"] != nil {
		return nil, errors.New("give either a file or the option encoder, and not both")
	}
	p.noteUnusedFiles(c, d.Options, options)
	s, err := newStudy(d, options)
	if err != nil {
		return nil, err
	}
	if err := model.Serves(s.array); err != nil {
		return nil, fmt.Errorf("the encoder %s %w; repeat the --set options of %q, and any --flow", path, err, model.Command)
	}
	s.model, s.name = model, path
	return s, nil
}
