package bench

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/klauspost/cpuid/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/internal/atomicfile"
	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/internal/version"
)

// resultVersion is the version of a cell's file, and of results.csv.
const resultVersion = 2

// A Result is what a cell leaves behind.
type Result struct {
	FormatVersion int          `json:"format_version"`
	Key           string       `json:"key"`
	Version       string       `json:"wakegym"`
	Build         string       `json:"build,omitempty"`
	Processor     string       `json:"processor"`
	Env           env.Identity `json:"env"`
	Seed          uint64       `json:"seed"`
	serverOrigin
	resolved
	// Error is set if the cell failed.
	Error string `json:"error,omitempty"`
	// Inputs holds the digests of an outside agent's files and folders.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Files is what format 1 has in place of Inputs.
	Files map[string]format1File `json:"files,omitempty"`

	// Training is a hash of what the suite decides about the training of one of our agents, and Policy the digest
	// of the file that it left, which can play further tests. For an outside agent, Policy only tells its runs apart.
	Training string `json:"training,omitempty"`
	Policy   string `json:"policy,omitempty"`

	usage
	// Allowance is the limit on ValidationSteps.
	Allowance int          `json:"validation_allowance"`
	Updates   *int         `json:"updates,omitempty"` // unknown for an outside command
	Seconds   float64      `json:"train_seconds"`
	Curve     []validation `json:"curve,omitempty"`
	// Failures counts those of an inexact simulator in training and validation.
	Failures int `json:"failures,omitempty"`
	tested
	// EncoderErrors holds the measures of an encoder by name.
	EncoderErrors map[string]float64 `json:"encoder_errors,omitempty"`
}

// tested is the part of a result that belongs to its test alone.
type tested struct {
	Score *evaluation.Score `json:"score,omitempty"`
	// FirstActions is what was played in the first test episode.
	FirstActions []float32 `json:"first_actions,omitempty"`
	// TestFailures counts the simulator's failures in the test, after each of which episodes were played again.
	TestFailures int `json:"test_failures,omitempty"`
}

type validation struct {
	Steps int `json:"steps"`
	evaluation.Summary
}

func (r *Result) done() bool { return r != nil && r.Error == "" }

// A Run is a suite and the directory of its results.
type Run struct {
	*Suite
	Out string
	// AcceptOtherBuilds lets the run keep cells that another build of the program made.
	AcceptOtherBuilds bool
}

func (r Run) file(c *Cell, extension string) string {
	return filepath.Join(r.Out, "cells", c.Name()+extension)
}

// resultFile returns the path of the result of one test.
func (r Run) resultFile(c *Cell) string { return filepath.Join(r.Out, "cells", c.testName()+".json") }

// save stamps a result and writes it.
func (r Run) save(c *Cell, result Result) error {
	result.FormatVersion = resultVersion
	result.Key = r.key(c)
	result.Version = version.Number
	result.Processor = fmt.Sprintf("%s (%s)", cmp.Or(cpuid.CPU.BrandName, runtime.GOARCH), simd.Active())
	result.Env, result.Seed = c.test.Spec.Identity, c.seed
	result.Build, result.serverOrigin = version.Build(), r.Remote.origin()
	result.resolved = c.resolve()
	result.Allowance = c.allowance()
	data, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return atomicfile.Write(r.resultFile(c), data)
}

// load returns a cell's result, or nil if it has none yet.
func (r Run) load(c *Cell) (*Result, error) {
	path := r.resultFile(c)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	result := new(Result)
	err = json.Unmarshal(data, result)
	key := r.key(c)
	if result.isFormat1() {
		key, result.Settings = r.format1Key(c), c.formerly.Without("validations", "validation_episodes")
	}
	switch {
	case result.FormatVersion > resultVersion:
		return nil, fmt.Errorf("%s has format version %d, and this release reads up to %d",
			path, result.FormatVersion, resultVersion)
	case err == nil && result.Key != key && !result.done():
		return nil, nil // a failure under other settings is no result
	case err == nil && result.Key != key:
		return nil, r.mixed(c, "with other settings", nameAt(c.scenario, c.trainPoint))
	case err != nil || result.done() && !r.complete(c, result):
		return nil, fmt.Errorf("%s is damaged; delete it to run that cell again", path)
	}
	return result, nil
}

func (r Run) complete(c *Cell, result *Result) bool {
	if c.measure != nil {
		return len(result.EncoderErrors) > 0
	}
	score, episodes := result.Score, c.episodes.Episodes
	lacks := func(metric env.Metric) bool { return len(score.Values(metric.Name)) != episodes }
	return score != nil && len(score.Returns) == episodes && len(score.Steps) == episodes &&
		!slices.ContainsFunc(c.test.Spec.AllMetrics(), lacks)
}

// loadEach returns the results of some tests.
func (r Run) loadEach(tests []*Cell) (map[*Cell]*Result, error) {
	results := map[*Cell]*Result{}
	for _, c := range tests {
		var err error
		if results[c], err = r.load(c); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// results returns what all tests have left so far.
func (r Run) results() (map[*Cell]*Result, error) {
	results, err := r.loadEach(r.tests)
	if err != nil {
		return nil, err
	}
	migrateFiles(results)
	for _, c := range r.Cells {
		// A run that trained anew and was cut short leaves tests of two policies, which are not shown together.
		done := filtered(c.tests, func(test *Cell) bool { return results[test].done() })
		for _, test := range done {
			if results[test].Policy != results[done[0]].Policy {
				results[test] = nil
			}
		}
	}
	return results, r.checkInputs(results)
}

// Missing lists the cells that have no result, or failed. It refuses a directory
// that holds results from other settings or builds.
func (r Run) Missing() (indices []int, err error) {
	results, err := r.results()
	if err != nil {
		return nil, err
	}
	for i, c := range r.Cells {
		finished, err := r.finished(c, results)
		if err != nil {
			return nil, err
		}
		if !finished {
			indices = append(indices, i)
		}
	}
	if indices == nil {
		return nil, nil
	}
	return indices, r.checkFormat1(results)
}

// finished tells whether all of a cell's tests are done. It refuses a result that this program
// might not give, and a cell that would have to run and cannot.
func (r Run) finished(c *Cell, results map[*Cell]*Result) (bool, error) {
	for _, test := range c.tests {
		if !results[test].done() {
			continue
		}
		if err := r.checkReusable(test, results[test]); err != nil {
			return false, err
		}
	}
	if allDone(c, results) {
		return true, nil
	}
	return false, c.unfit
}

// allDone tells whether each of a cell's tests has a score, and all of one policy.
func allDone(c *Cell, results map[*Cell]*Result) bool {
	return !slices.ContainsFunc(c.tests, func(test *Cell) bool {
		return !results[test].done() || results[test].Policy != results[c].Policy
	})
}

// Prepare makes the directories.
func (r Run) Prepare() error { return os.MkdirAll(filepath.Join(r.Out, "cells"), 0o777) }
