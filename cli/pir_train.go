package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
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
	files, err := encoderFiles(c, job)
	if err != nil {
		return err
	}

	bar, began := p.newBar(""), time.Now()
	job.Progress = func(step int, loss pirenc.Loss) {
		if bar.label = fmt.Sprintf("encoder for %s, data loss %.2g", job.Env, loss.Data); job.Settings.PDEWeight > 0 {
			bar.label += fmt.Sprintf(", residual %.2g", loss.PDE)
		}
		bar.show(step, job.Settings.Steps)
	}
	s.model, err = job.Train(c.Context)
	seconds := time.Since(began).Seconds()
	bar.end()
	if err != nil {
		return err
	}
	data, err := s.model.File()
	if err == nil {
		err = output{files[0], c.Bool("force")}.save(data)
	}
	if err != nil {
		return err
	}

	s.name = files[0]
	results, err := s.measure(c)
	if err == nil && len(files) > 1 {
		results["picture"], err = files[1], s.draw(files[1], c.Bool("force"))
	}
	if err != nil {
		return err
	}
	results["out"], results["steps"], results["train_seconds"] = files[0], job.Settings.Steps, seconds
	return p.printStudy(c, s, results)
}

// encoderJob reads the flags of pir train. The study still lacks its encoder.
func (p *program) encoderJob(c *urfave.Context) (*study, pirenc.Job, error) {
	job := pirenc.Job{Env: c.String("env"), Seed: c.Uint64("seed")}
	d, options, err := p.sensed(c, job.Env)
	if err != nil {
		return nil, job, err
	}
	if options["encoder"] != nil || c.IsSet("encoder") {
		return nil, job, errors.New("naming an encoder has no effect on training one; --hp pde_weight=0 trains the auto-encoder baseline")
	}
	s, err := newStudy(d, options)
	if err != nil {
		return nil, job, err
	}
	declared, err := encoderOptions(d)
	if err != nil {
		return nil, job, err
	}
	settings, err := declared.Parse(c.StringSlice("hp"))
	if err != nil {
		return nil, job, err
	}
	resolved, err := declared.Resolve(settings)
	if err != nil {
		return nil, job, err
	}
	job.Array, job.Settings = s.array, env.Fill[pirenc.Settings](resolved)
	if job.Settings.PDEWeight == 0 && settings["pde_points"] != nil {
		return nil, job, errors.New("option pde_points has no effect with pde_weight=0")
	}
	job.EveryLayout = options["sensors"] == nil && len(s.array.Settings.Positions) == 0
	job.Command = fmt.Sprintf("wakegym pir train --env %s%s%s --seed %d", job.Env, asFlags("set", options), asFlags("hp", settings), job.Seed)
	return s, job, nil
}

func asFlags(flag string, values env.Values) (text string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		text += fmt.Sprintf(" --%s %s=%s", flag, name, env.Format(values[name]))
	}
	return text
}

// encoderFiles returns where the encoder will be saved, and then its picture if
// there is to be one. It fails now if saving would fail after training.
func encoderFiles(c *urfave.Context, job pirenc.Job) ([]string, error) {
	try := func(out string) ([]string, error) {
		files := []string{out}
		if c.Bool("picture") {
			files = append(files, strings.TrimSuffix(out, ".safetensors")+".png")
		}
		for _, file := range files {
			err := reserve(file)
			if info, _ := os.Stat(file); err != nil && (!c.Bool("force") || info == nil || info.IsDir()) {
				return nil, err
			}
		}
		return files, nil
	}
	if c.String("out") != "" {
		return try(c.String("out"))
	}
	if c.Bool("force") {
		return nil, errors.New("--force has no effect without --out")
	}
	for attempt, suffix := 2, ""; ; attempt, suffix = attempt+1, fmt.Sprint("-", attempt) {
		files, err := try(filepath.Join("runs", fmt.Sprintf("%s-encoder-%d%s.safetensors", job.Env, job.Seed, suffix)))
		if !errors.Is(err, errTaken) {
			return files, err
		}
	}
}
