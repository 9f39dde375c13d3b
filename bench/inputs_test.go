package bench

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env/evaluation"
)

func write(t *testing.T, run Run, text string, names ...string) {
	t.Helper()
	for _, name := range names {
		path := run.Path(name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

// outsideRun returns a run in which the one cell of an outside agent has finished.
func outsideRun(t *testing.T, inputs []string) Run {
	t.Helper()
	run := newRun(t, `steps = 10
seeds = 1
episodes = 1
baselines = []
scenario = [{ env = "Sink-v0" }]
agent = [{ name = "mine", command = ["go", "agent.py", "--config=agent.yaml", "--save", "best.pt"] }]`)
	write(t, run, "first", "agent.py", "agent.yaml", "best.pt", "lib/net/layers.py")
	c := run.Cells[0]
	c.inputs = inputs
	digests, err := run.digestInputs(c.method)
	score := &evaluation.Score{Summary: evaluation.Summary{Episodes: 1}, Returns: []float64{-1}, Steps: []int{1}}
	if err := errors.Join(err, run.save(c, Result{tested: tested{Score: score}, Inputs: digests})); err != nil {
		t.Fatal(err)
	}
	return run
}

func TestResultsFromBeforeAnEditOfAnInputAreRefused(t *testing.T) {
	declared := []string{"agent.yaml", "lib"}
	for _, c := range []struct {
		inputs       []string
		edited, want string
	}{
		{declared, "agent.yaml", "before agent.yaml changed"},
		{declared, "lib/net/layers.py", "before lib changed"},
		{declared, "lib/new.py", "before lib changed"},
		{declared, "lib/net/__pycache__/layers.pyc", ""},
		{declared, "best.pt", ""},
		{[]string{}, "agent.py", ""},
		{nil, "agent.py", "before agent.py changed"},
		{nil, "best.pt", ""},
	} {
		run := outsideRun(t, c.inputs)
		write(t, run, "first", "agent.py", "agent.yaml") // saved again, unchanged
		write(t, run, "other", c.edited)
		_, err := run.Missing()
		expect(t, err, c.want)
		expect(t, run.Report(io.Discard), c.want)
		if c.want != "" {
			expect(t, err, "delete "+filepath.Join(run.Out, "cells", "*@mine@*"))
		}
	}
}

func TestAResultCannotVouchForAnInputThatItNeverRead(t *testing.T) {
	run := outsideRun(t, nil)
	var report strings.Builder
	if err := run.Report(&report); err != nil || !strings.Contains(report.String(), "its files are not tracked") {
		t.Errorf("got %v and\n%s", err, &report)
	}
	run.Cells[0].inputs = []string{"agent.py", "lib"}
	_, err := run.Missing()
	expect(t, err, "before lib was among the agent's inputs")
}

func TestAnEmptyListOfInputsIsADeclaration(t *testing.T) {
	const suite = "steps = 1\nbaselines = []\nscenario = [{ env = 'Sink-v0' }]\n[[agent]]\nname = 'a'\ncommand = ['go']\n"
	if newRun(t, suite+"inputs = []").Cells[0].inputs == nil {
		t.Error("an empty list counts as none")
	}
	_, err := compile(t, suite+"inputs = ['missing.py']")
	expect(t, err, "suite.toml:7: ")
}
