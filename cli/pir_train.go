package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/pirenc"
)

func (p *program) pirTrain(c *urfave.Context) error {
	s, job, err := p.encoderJob(c)
	if err != nil {
		return err
	}
	out, picture, err := encoderOutputs(c, job)
	if err != nil {
		return err
	}

	bar := p.newBar("")
	began := time.Now()
	p.setOutcome("nothing was saved")
	saved := func() {}
	job.Progress = func(step int, loss pirenc.Loss) {
		if step == 1 { // from here on there is something to lose
			saved = p.postponeExit()
		}
		bar.label = fmt.Sprintf("encoder for %s, data loss %.2g", job.Env, loss.Data)
		if job.Settings.PDEWeight > 0 {
			bar.label += fmt.Sprintf(", residual %.2g", loss.PDE)
		}
		bar.show(step, job.Settings.Steps)
	}
	s.model, err = job.Train(c.Context)
	seconds := time.Since(began).Seconds()
	bar.end()
	if s.model != nil {
		err = cmp.Or(p.saveEncoder(s.model, out, err == nil), err)
	}
	saved()
	if err != nil {
		return err
	}

	s.name = out.path
	for _, variant := range s.variants {
		variant.name, variant.model = s.name, s.model
	}
	results, err := s.measureAll(c)
	if err == nil && c.Bool("picture") {
		results["picture"] = picture.path
		err = s.draw(picture)
	}
	if err != nil {
		return err
	}
	results["out"] = out.path
	results["steps"] = job.Settings.Steps
	results["train_seconds"] = seconds
	return p.printEncoderEval(c, s, results)
}

// saveEncoder saves a model. An unfinished one gets a name of its own, so that it blocks or replaces no other.
func (p *program) saveEncoder(model *pirenc.Model, out output, finished bool) error {
	data, err := model.File()
	if err != nil {
		return err
	}
	what := "the encoder"
	if !finished {
		what = "the unfinished encoder"
		extension := filepath.Ext(out.path)
		if out, err = out.ending.freeOutput(strings.TrimSuffix(out.path, extension)+"-unfinished", extension); err != nil {
			return err
		}
	}
	p.setOutcome("") // a failure tells where the encoder is
	if err := out.save(data); err != nil {
		return err
	}
	p.setOutcome(what + " is saved in " + out.path + ", and pir eval measures it")
	return nil
}

// encoderJob reads the flags of pir train. The encoderEval has no model until the job has run.
func (p *program) encoderJob(c *urfave.Context) (*encoderEval, pirenc.Job, error) {
	job := pirenc.Job{Env: c.String("env"), Seed: c.Uint64("seed")}
	d, err := p.registry.Find(job.Env)
	if err != nil {
		return nil, job, err
	}
	declared, err := encoderOptions(d)
	if err == nil {
		err = checkNotSwapped(c, d.Options, declared)
	}
	if err != nil {
		return nil, job, err
	}
	options, err := sensorOptions(c, d)
	if err != nil {
		return nil, job, err
	}
	if options.Each("encoder") != nil || c.IsSet("encoder") {
		return nil, job, errors.New("naming an encoder has no effect on training one; " +
			"--hp pde_weight=0 trains the auto-encoder baseline")
	}
	p.noteUnusedFiles(c, d.Options, options)
	s, err := newEncoderEval(d, options)
	if err != nil {
		return nil, job, err
	}
	settings, err := declared.Parse(settingsOf(c, "steps"))
	if err != nil {
		return nil, job, err
	}
	resolved, err := declared.Resolve(settings)
	if err != nil {
		return nil, job, err
	}
	job.Array = s.array
	for _, variant := range s.each()[1:] {
		job.Others = append(job.Others, variant.array)
	}
	job.Settings = env.Fill[pirenc.Settings](resolved)
	if job.Settings.PDEWeight == 0 && settings["pde_points"] != nil {
		return nil, job, errors.New("option pde_points has no effect with pde_weight=0")
	}
	job.EveryLayout = options.Each("sensors") == nil && len(s.array.Settings.Positions) == 0
	job.Command = fmt.Sprintf("wakegym pir train --env %s%s%s --seed %d",
		job.Env, options.Without(env.ObserveOption).Flags("set"), settings.Flags("hp"), job.Seed)
	return s, job, nil
}

// encoderOutputs returns where the encoder will be saved, and its picture beside it.
func encoderOutputs(c *urfave.Context, job pirenc.Job) (encoder, picture output, err error) {
	const extension = ".safetensors"
	if wantsOutput(c) {
		encoder, err = outputOf(c)
	} else {
		encoder, err = freshOutput(c, fmt.Sprintf("%s-encoder-%d", job.Env, job.Seed), extension, ".png")
	}
	if err == nil && c.Bool("picture") {
		picture, err = encoder.beside(strings.TrimSuffix(encoder.path, extension)+".png", "")
	}
	return encoder, picture, err
}
