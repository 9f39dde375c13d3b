//go:build slurm

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// These tests need a cluster whose arrays hold at most four tasks: see make test-slurm.

func slurmCommand(t *testing.T, name string, arguments ...string) []string {
	t.Helper()
	reply, err := exec.Command(name, arguments...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", name, err, reply)
	}
	return strings.Fields(string(reply))
}

func queuedTasks(t *testing.T) []string {
	t.Helper()
	return slurmCommand(t, "squeue", "--noheader", "--array", "--format=%i", "--states=PENDING")
}

func TestSlurmRunsEachCellOfTheSubmittedSuiteOnceAndScoresAsALocalRun(t *testing.T) {
	writeSuite(t)
	succeed(t, "bench suite.toml --out local")
	const out = "it's$100%a"
	const submit = "bench suite.toml --slurm --jobs 2 --sbatch=--time=5 --sbatch=--hold --sbatch=--quiet --out " + out
	refused(t, submit+" --sbatch=--partition=missing", "partition")
	succeed(t, "bench suite.toml --cell 1 --out "+out)
	succeed(t, submit)
	first := queuedTasks(t)
	programs, _ := filepath.Glob(out + "/launch/wakegym-*")
	if len(first) != 5+1 || len(programs) != 1 {
		t.Fatalf("five cells and a report are queued as %q, with the programs %q", first, programs)
	}
	before, _ := os.Stat(programs[0])

	t.Setenv("SQUEUE_USERS", "nobody")
	succeed(t, submit)
	os.Unsetenv("SQUEUE_USERS")
	if second := queuedTasks(t); !slices.Equal(second, first) {
		t.Errorf("a second submission turns %q into %q", first, second)
	}
	slurmCommand(t, "scancel", first[slices.IndexFunc(first, func(id string) bool { return strings.HasSuffix(id, "_1") })])
	if stdout, _, err := try(t, submit); err != nil || !strings.Contains(stdout, "submitted 1 cells") {
		t.Errorf("after a cell was cancelled: %s%v", stdout, err)
	}
	if after, _ := os.Stat(programs[0]); !os.SameFile(before, after) {
		t.Error("the program was replaced")
	}

	write(t, "suite.toml", "[half an edit")
	slurmCommand(t, "scontrol", "release", strings.Join(queuedTasks(t), ","))
	slurmCommand(t, "sbatch", "--wait", "--job-name=wakegym", "--dependency=singleton", "--output=last", "--wrap=true")
	if !slices.Equal(scores(t, out), scores(t, "local")) {
		t.Errorf("Slurm gives\n%s\nand a local run\n%s",
			strings.Join(scores(t, out), "\n"), strings.Join(scores(t, "local"), "\n"))
	}
	if _, err := os.Stat(out + "/cells/Vortex-v0@random.log"); err == nil {
		t.Error("a finished cell was submitted")
	}
}

func TestSlurmReportsAFailedCellThatItWaitedFor(t *testing.T) {
	writeSuite(t)
	t.Setenv("FAILING_SEED", "1")
	_, _, _ = try(t, "bench suite.toml --out run") // which leaves the one cell to do
	if err := os.Remove("run/results.csv"); err != nil {
		t.Fatal(err)
	}
	_, _, err := try(t, "bench suite.toml --out run --slurm --sbatch=--wait")
	if err == nil || !strings.Contains(err.Error(), "slurm-report.log") || columns(t, "run", "status")[5] != "failed" {
		t.Errorf("got %v", err)
	}
}

func TestSlurmRunsGymSimulators(t *testing.T) {
	writeGymSuite(t)
	succeed(t, "bench lab/suite.toml --out run --gym Pendulum-v1 --slurm --sbatch=--wait")
	checkGymResults(t)
}
