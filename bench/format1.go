package bench

import (
	"fmt"
	"slices"

	"github.com/wakegym/wakegym/env"
)

// This file reads the cells of wakegym 0.1.0. They had no limit on validation,
// one sensor layout for all training seeds, and no split of a record in time.

// A format1File is what such a cell saw of a file that its command names.
type format1File struct {
	Digest string `json:"digest"`
	// Written means that the file was the agent's output.
	Written bool `json:"written"`
}

func (r *Result) isFormat1() bool { return r != nil && r.FormatVersion == 1 }

// formerDefaults returns the defaults of 0.1.0 that have changed since, for the settings that a method leaves open.
func (c *compiler) formerDefaults(m *method) env.Values {
	if m.definition.ID != "Vortex400-v0" || m.algorithm.Name != "sac" {
		return nil
	}
	return env.Values{
		"envs": 128, "batch_size": 256, "buffer_size": 1_000_000, "learning_rate": 2e-3, "target_entropy": -2.5,
		"gamma": 0.98, "validations": 20, "validation_episodes": c.scaled(500),
	}.Without(m.settings.Names()...)
}

// format1Key returns the key that a cell has in format 1.
func (s *Suite) format1Key(c *Cell) string {
	m := c.method
	fingerprint := func(spec env.Spec) string {
		if spec.Record != nil {
			return spec.Record.UnsplitFingerprint
		}
		return spec.Fingerprint
	}
	resolved, _ := m.algorithm.Options.Resolve(m.settings.With(m.formerly))
	episodes := fmt.Sprintf("{%d %d}", c.episodes.FirstSeed, c.episodes.Episodes)
	return shortHash(fmt.Sprintf("%s %s %d %s %s %s %q %d", fingerprint(m.train.Spec), fingerprint(m.test.Spec),
		m.steps, episodes, m.algorithm.Name, m.algorithm.WithoutOff(resolved), m.command, c.seed))
}

// migrateFiles turns the files of such cells into inputs, except those that any cell wrote.
func migrateFiles(results map[*Cell]*Result) {
	written := map[string]bool{}
	for _, result := range results {
		if result != nil {
			for name, file := range result.Files {
				written[name] = written[name] || file.Written
			}
		}
	}
	for _, result := range results {
		if result == nil || result.Files == nil {
			continue
		}
		result.Inputs = map[string]string{}
		for name, file := range result.Files {
			if !written[name] {
				result.Inputs[name] = file.Digest
			}
		}
	}
}

// posed returns the problems on which a result was made, or will be if it is nil.
func (c *Cell) posed(result *Result) problems {
	if !result.isFormat1() {
		return c.problems
	}
	unsplit := func(p env.Problem) env.Problem {
		if !p.Spec.Record.IsSplit() {
			return p
		}
		whole, err := c.definition.Problem(p.Spec.Options.With(env.Values{env.SplitOption: env.NoSplit()}))
		if err != nil {
			p.Spec.InSample = true // this much is known
			return p
		}
		return whole
	}
	return problems{unsplit(c.method.train), unsplit(c.method.test)}
}

// checkFormat1 refuses to add cells to such cells on a split record, whose test episodes are others, or to a method
// whose defaults have changed.
func (r Run) checkFormat1(results map[*Cell]*Result) error {
	missing := func(c *Cell) bool { return !results[c].done() }
	for _, c := range r.tests {
		if missing(c) || !results[c].isFormat1() {
			continue
		}
		if difference := c.otherDefault(results[c]); difference != "" && slices.ContainsFunc(c.cells, missing) {
			return r.mixed(c, difference, c.scenario)
		}
		if c.test.Spec.Record.IsSplit() {
			return fmt.Errorf("%s was made before records were split in time, and the missing cells would play other "+
				"episodes; choose another --out, or add split = [1, 0, 0] to the options of %s", r.resultFile(c), c.scenario)
		}
	}
	return nil
}
