package bench

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
)

// outsideRun has a baseline and two cells of an outside agent, whose files exist.
func outsideRun(t *testing.T) Run {
	t.Helper()
	run := newRun(t, `steps = 10
seeds = 2
episodes = 1
baselines = ["random"]
scenario = [{ env = "Sink-v0" }]
agent = [{ name = "mine", command = ["go", "agent.py", "--config=agent.yaml", "--save", "best.pt", "."] }]`)
	write(t, run, "first", "agent.py", "agent.yaml")
	if err := run.RunCell(t.Context(), 0, io.Discard); err != nil {
		t.Fatal(err)
	}
	return run
}

func write(t *testing.T, run Run, text string, names ...string) {
	t.Helper()
	for _, name := range names {
		if err := os.WriteFile(run.Path(name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// finish saves a result for a cell, during which some files are written.
func finish(t *testing.T, run Run, index int, written ...string) {
	t.Helper()
	c := run.Cells[index]
	files := run.watchFiles(c.command)
	write(t, run, strings.Repeat("x", index), written...)
	score := &env.Score{Summary: env.Summary{Episodes: 1}, Returns: []float64{-1}, Steps: []int{1}}
	if err := run.save(c, Result{Score: score, Files: files()}); err != nil {
		t.Fatal(err)
	}
}

func TestResultsFromBeforeAnEditAreRefusedUntilThatAgentsCellsAreDeleted(t *testing.T) {
	for _, name := range []string{"agent.py", "agent.yaml"} {
		run := outsideRun(t)
		finish(t, run, 1)
		write(t, run, "first", name)
		if missing, err := run.Missing(); err != nil || len(missing) != 1 {
			t.Fatalf("saving %s unchanged leaves %v, %v", name, missing, err)
		}
		write(t, run, "other", name)
		pattern := filepath.Join(run.Out, "cells", "*@mine@*")
		_, err := run.Missing()
		for _, err := range []error{err, run.Report(io.Discard)} {
			if err == nil || !strings.Contains(err.Error(), "before "+name+" changed") || !strings.Contains(err.Error(), "delete "+pattern) {
				t.Fatalf("editing %s gets %v", name, err)
			}
		}
		paths, err := filepath.Glob(pattern)
		for _, path := range paths {
			err = errors.Join(err, os.Remove(path))
		}
		if missing, refusal := run.Missing(); err != nil || refusal != nil || len(missing) != 2 {
			t.Errorf("the advice leaves %v to run: %v, %v", missing, err, refusal)
		}
	}
}

func TestAFileThatAnyCellWritesIsNoSetting(t *testing.T) {
	run := outsideRun(t)
	finish(t, run, 1)
	finish(t, run, 2, "best.pt")
	write(t, run, "by another run", "best.pt")
	var report strings.Builder
	if err := run.Report(&report); err != nil || !strings.Contains(report.String(), "best.pt changed while a cell ran") {
		t.Errorf("got %v and\n%s", err, &report)
	}
}

func TestAScriptThatIsEditedWhileItRunsIsNoOutput(t *testing.T) {
	run := outsideRun(t)
	finish(t, run, 1, "agent.py")
	if _, err := run.Missing(); err == nil || !strings.Contains(err.Error(), "before agent.py changed") {
		t.Errorf("got %v", err)
	}
}

func TestAProgramIsTrackedUnlessItIsAnInterpreter(t *testing.T) {
	run := outsideRun(t)
	if err := os.Symlink("agent.py", run.Path("python")); err != nil {
		t.Skip(err)
	}
	for program, want := range map[string]int{"./agent.py": 1, run.Path("agent.py"): 1, "agent.py": 0, "./python": 0} {
		if names := run.fileNames([]string{program}); len(names) != want {
			t.Errorf("%s tracks %q", program, names)
		}
	}
}
