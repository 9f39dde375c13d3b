package bench

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env/flow"
	"github.com/wakegym/wakegym/env/vortex"
	"github.com/wakegym/wakegym/scenario"
)

// recordRun returns the run of a suite whose flow "once" is a record that plays once.
func recordRun(t *testing.T, dir, suite string) Run {
	t.Helper()
	record, err := flow.ReadFile("../release/testdata/samples/once.flow")
	expect(t, err, "")
	registry, err := vortex.Flows.Register(scenario.Builtin(), "once", record)
	expect(t, err, "")
	file := &File{}
	expect(t, file.parse([]byte(suite)), "")
	run := Run{Out: dir}
	run.Suite, err = file.Compile(registry, 1)
	expect(t, err, "")
	expect(t, run.Prepare(), "")
	return run
}

func TestScoresOnFramesThatTrainingMetAreLabelled(t *testing.T) {
	run := fill(t, recordRun(t, t.TempDir(), `steps = 1000
seeds = 1
episodes = 2
baselines = []
agent = [{ algorithm = "ppo" }]
[[scenario]]
name = "split"
env = "Vortex-v0"
options = { flow = "once" }
[[scenario]]
name = "whole"
env = "Vortex-v0"
options = { flow = "once", split = [1, 0, 0] }
[[scenario]]
name = "trained-on-all"
env = "Vortex-v0"
options = { flow = "once", split = [1, 0, 0] }
eval_options = { split = [0.6, 0.2, 0.2] }
[[scenario]]
name = "moved"
env = "Vortex-v0"
options = { flow = "once" }
eval_options = { split = [0.25, 0.25, 0.5] }
[[scenario]]
name = "other-flow"
env = "Vortex-v0"
eval_options = { flow = "once" }`), nil)
	holds(t, report(t, run), "| ppo (in-sample) |", "| split |", "moved: The score is in-sample")
	if got := column(t, run, "in_sample"); !slices.Equal(got, strings.Fields("false true true true false")) {
		t.Errorf("in_sample is %q", got)
	}
}

func TestCaveatsStandBesideTheirScenario(t *testing.T) {
	run := fill(t, newRun(t, `steps = 1000
seeds = 1
episodes = 2
agent = [{ algorithm = "ppo" }]
scenario = [{ name = "noisy", env = "Vortex-v0", options = { observe = "latent", sensor_noise = 0.5 } }]`), nil)
	caveat := run.Cells[1].test.Spec.Caveats[0]
	holds(t, report(t, run), "- noisy: "+caveat)
	holds(t, column(t, run, "caveats")[1], caveat)
}

func TestCellsOfFormat1OnARecordOpenAsUnsplit(t *testing.T) {
	dir := t.TempDir()
	expect(t, os.CopyFS(dir, os.DirFS("testdata/format1-record")), "")
	text, err := os.ReadFile(filepath.Join(dir, "suite.toml"))
	expect(t, err, "")
	run := recordRun(t, dir, string(text))
	if missing, err := run.Missing(); err != nil || missing != nil {
		t.Fatalf("missing: %v, %v", missing, err)
	}
	holds(t, report(t, run), "| random (in-sample) | 0.0 [0.0, 60.2] | -165.14 [")
	holds(t, column(t, run, "fingerprint")[0], "cdc9d2359f51941f")

	longer := strings.Replace(string(text), `["random"]`, `["random", "straight"]`, 1)
	_, err = recordRun(t, dir, longer).Missing()
	expect(t, err, "add split = [1, 0, 0]")
	run = recordRun(t, dir, strings.Replace(longer, `flow = "once"`, `flow = "once", split = [1, 0, 0]`, 1))
	missing, err := run.Missing()
	if err != nil || !slices.Equal(missing, []int{1}) {
		t.Fatalf("missing: %v, %v", missing, err)
	}
	expect(t, run.RunCell(t.Context(), 1, io.Discard), "")
}

func TestCellsOfFormat1OpenAfterTheirDefaultsHaveChanged(t *testing.T) {
	dir := t.TempDir()
	expect(t, os.CopyFS(dir, os.DirFS("testdata/format1-defaults")), "")
	text, err := os.ReadFile(filepath.Join(dir, "suite.toml"))
	expect(t, err, "")
	run := recordRun(t, dir, string(text))
	if missing, err := run.Missing(); err != nil || missing != nil {
		t.Fatalf("missing: %v, %v", missing, err)
	}
	holds(t, report(t, run), "=256, where this program has 512")
	_, err = recordRun(t, dir, strings.Replace(string(text), "seeds = 1", "seeds = 2", 1)).Missing()
	expect(t, err, "never mixed")
}
