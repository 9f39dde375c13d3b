package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/atomicfile"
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
		err = save(files[0], data, c.Bool("force"))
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

var errTaken = errors.New("exists, and is not overwritten unasked; choose another --out")

// claim creates an empty file, which no two processes can both do.
func claim(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s %w", path, errTaken)
	} else if err != nil {
		return err
	}
	return file.Close()
}

// reserve checks that a new file can be made, and leaves none.
func reserve(path string) error {
	if err := claim(path); err != nil {
		return err
	}
	return os.Remove(path)
}

// save writes a file whole or not at all. It must be new, unless replace is set.
func save(path string, data []byte, replace bool) error {
	if replace {
		return atomicfile.Write(path, data)
	}
	if err := claim(path); err != nil {
		return err
	}
	err := atomicfile.Write(path, data)
	if err != nil {
		os.Remove(path)
	}
	return err
}
