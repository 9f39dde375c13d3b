package cli_test

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
)

// outsideAgent takes 30 training steps and then plays each test at random. It
// knows only what its environment tells it.
func outsideAgent() error {
	remote := client.Client{URL: os.Getenv("WAKEGYM_SERVER"), Token: os.Getenv("WAKEGYM_TOKEN")}
	backend := agents.Backend{Make: remote.Make, Listing: env.Listing{ID: os.Getenv("WAKEGYM_ENV")}}
	if err := json.Unmarshal([]byte(os.Getenv("WAKEGYM_OPTIONS")), &backend.Options); err != nil {
		return err
	}
	if os.Getenv("WAKEGYM_TRAINING_SEED") == os.Getenv("FAILING_SEED") {
		return errors.New(os.ExpandEnv(
			"failing on $WAKEGYM_SCENARIO with $WAKEGYM_STEPS steps, $WAKEGYM_VALIDATION_STEPS more, and seed $WAKEGYM_SEED"))
	}
	e, err := backend.Open(env.Config{Size: 10})
	if err != nil {
		return err
	}
	out := env.NewBatch(e)
	err = e.Reset(env.Start{}, out)
	for step := 0; step < 3 && err == nil; step++ {
		err = e.Step(make([]float32, 10), nil, out)
	}
	if err != nil {
		return err
	}
	episodes, _ := strconv.Atoi(os.Getenv("WAKEGYM_EPISODES"))
	test := env.Evaluation{FirstSeed: env.FirstTestSeed, Episodes: episodes}
	var tests []env.Values
	err = json.Unmarshal([]byte(os.Getenv("WAKEGYM_EVAL_SWEEP")), &tests)
	if os.Getenv("ONE_TEST") != "" {
		tests = tests[:1]
	}
	for i := 0; i < len(tests) && err == nil; i++ {
		backend.Options = tests[i]
		_, _, err = backend.Evaluate(context.Background(), agents.Random(), test)
	}
	return err
}

// writeSuite writes suite.toml, and lets this binary stand in for its cells.
func writeSuite(t *testing.T) {
	t.Helper()
	sandbox(t)
	t.Setenv(asProgram, "1")
	self, err := os.Executable()
	if err == nil {
		err = os.WriteFile("suite.toml", fmt.Appendf(nil, `
steps = 20000
seeds = 2
episodes = 12
baselines = ["random", "planner"]

[[scenario]]
env = "Vortex-v0"
options = { observe = "phase" }

[[agent]]
algorithm = "ppo"
settings = { envs = 50, validations = 2, validation_episodes = 10 }

[[agent]]
name = "outside"
command = [%q, "outside-agent"]
`, self), 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// columns returns some columns of results.csv, with a line for each cell.
func columns(t *testing.T, dir string, names ...string) []string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(string(contents(t, dir+"/results.csv")))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	lines := make([]string, len(rows)-1)
	for i, row := range rows[1:] {
		for _, name := range names {
			lines[i] = strings.TrimSpace(lines[i] + " " + row[slices.Index(rows[0], name)])
		}
	}
	return lines
}

func scores(t *testing.T, dir string) []string {
	t.Helper()
	return columns(t, dir, "agent", "seed", "status", "steps", "updates", "mean_return", "success_rate", "fingerprint")
}

func TestBenchRunsOnlyWhatIsMissingAndScoresAlike(t *testing.T) {
	writeSuite(t)
	succeed(t, "bench suite.toml --out whole")
	got, returns := columns(t, "whole", "agent", "status", "steps"), columns(t, "whole", "mean_return")
	want := []string{"planner ok 0", "random ok 0", "ppo ok 20000", "outside ok 30", "ppo ok 20000", "outside ok 30"}
	if !slices.Equal(got, want) {
		t.Fatalf("the cells are %q", got)
	}
	if returns[3] != returns[1] {
		t.Errorf("the server scores random play %s from outside and %s from inside", returns[3], returns[1])
	}

	killed := program(t, "bench suite.toml --out broken --jobs 1")
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	first := filepath.Join("broken", "cells", "Vortex-v0@random.json")
	awaitFile(t, first, 0)
	_ = killed.Process.Kill() // on a fast machine it may have finished
	_ = killed.Wait()
	before := contents(t, first)
	succeed(t, "bench suite.toml --out broken --cell 4")
	succeed(t, "bench --out broken suite.toml")
	if !slices.Equal(scores(t, "broken"), scores(t, "whole")) || !slices.Equal(contents(t, first), before) {
		t.Errorf("after a kill a cell ran twice, or the scores are %q and not %q", scores(t, "broken"), scores(t, "whole"))
	}
	refused(t, "bench suite.toml --out whole --scale 0.5", "never mixed")
}

func TestBenchTakesMoreSeedsThanTheSuiteNames(t *testing.T) {
	writeSuite(t)
	write(t, "suite.toml", strings.NewReplacer("20000", "400", "seeds = 2", "seeds = 1", `, "planner"`, "").
		Replace(string(contents(t, "suite.toml"))))
	refused(t, "bench suite.toml --seeds 0", "--seeds must be from 1")
	succeed(t, "bench suite.toml --out run --seeds 2")
	want := []string{"ppo 0 ok", "outside 0 ok", "ppo 1 ok", "outside 1 ok"}
	if got := columns(t, "run", "agent", "seed", "status"); !slices.Equal(got[1:], want) {
		t.Errorf("the cells are %q", got)
	}
}

func TestBenchShowsAFailedCellAndRunsItAgain(t *testing.T) {
	writeSuite(t)
	t.Setenv("FAILING_SEED", "1")
	stdout, _, err := try(t, "bench suite.toml --out run")
	if err == nil || !strings.Contains(stdout, "failed (1 of 2 cells)") ||
		!strings.Contains(stdout, "cells/Vortex-v0@outside@1.log") || columns(t, "run", "status")[5] != "failed" {
		t.Errorf("got %v and\n%s", err, stdout)
	}
	log := string(contents(t, "run/cells/Vortex-v0@outside@1.log"))
	if !strings.Contains(log, "on Vortex-v0 with 20000 steps, 5000 more, and seed 506527744") {
		t.Errorf("the log holds %q", log)
	}
	t.Setenv("FAILING_SEED", "none")
	succeed(t, "bench suite.toml --out run")
	for line, want := range map[string]string{
		"bench smok":                 "neither a file nor one of",
		"bench suite.toml --cell 6":  "cells are 0 to 5",
		"bench suite.toml --report":  "there are no results in",
		"bench --jobs 0":             "at least 1",
		"bench --slurm --report":     "exclude each other",
		"bench --sbatch=--time=0:10": "no effect without --slurm",
	} {
		refused(t, line, want)
	}
}

func TestBenchKeepsTheSuiteThatItStartedWith(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the agent is a shell script")
	}
	sandbox(t)
	t.Setenv(asProgram, "1")
	write(t, "suite.toml", `steps = 100
seeds = 1
episodes = 2
baselines = []
scenario = [{ env = "Vortex-v0" }]
agent = [{ name = "editor", command = ["rm", "suite.toml"] }, { algorithm = "ppo", settings = { envs = 10 } }]`)
	_, _, err := try(t, "bench suite.toml --out run --jobs 1")
	if got := columns(t, "run", "agent", "status"); !slices.Equal(got, []string{"editor failed", "ppo ok"}) {
		t.Errorf("the cells are %q: %v", got, err)
	}
}

func TestBenchPlaysOnOtherServersWithTheirToken(t *testing.T) {
	writeSuite(t)
	var urls []string
	for range 2 {
		s := &server.Server{Registry: env.Registry{envtest.Simulator(new(envtest.Usage))}, Token: "secret"}
		url, stop, err := s.Start()
		if err != nil {
			t.Fatal(err)
		}
		defer stop()
		urls = append(urls, url)
	}
	write(t, "token", "secret")
	write(t, "suite.toml", strings.NewReplacer("20000", "400", "envs = 50", "envs = 4", "seeds = 2", "seeds = 1",
		"Vortex-v0", "Simulator-v0", `observe = "phase"`, "").Replace(string(contents(t, "suite.toml"))))
	line := "bench suite.toml --out run --server " + strings.Join(urls, ",")
	refused(t, line, "token")
	refused(t, "bench suite.toml --token-file token", "no effect without --server")
	succeed(t, line+" --token-file token")
	if got := columns(t, "run", "agent", "status", "steps"); !slices.Equal(got,
		[]string{"random ok 0", "ppo ok 400", "outside ok 30"}) {
		t.Errorf("the cells are %q", got)
	}
}

func TestAnOutsideAgentPlaysEachTestOfASweepAfterOneTraining(t *testing.T) {
	writeSuite(t)
	write(t, "suite.toml", strings.NewReplacer("20000", "400", "seeds = 2", "seeds = 1", `, "planner"`, "",
		`"phase" }`, "'phase' }\neval_sweep = { swim_speed = [0.5, 1] }").Replace(string(contents(t, "suite.toml"))))
	t.Setenv("ONE_TEST", "1")
	stdout, _, err := try(t, "bench suite.toml --out run")
	if err == nil || !strings.Contains(stdout, "must play a test") {
		t.Errorf("got %v and\n%s", err, stdout)
	}
	t.Setenv("ONE_TEST", "")
	succeed(t, "bench suite.toml --out run")
	got, returns := columns(t, "run", "agent", "swim_speed", "steps"), columns(t, "run", "mean_return")
	want := []string{"random 0.5 0", "random 1 0", "ppo 0.5 400", "ppo 1 400", "outside 0.5 30", "outside 1 30"}
	if !slices.Equal(got, want) || !slices.Equal(returns[4:], returns[:2]) {
		t.Errorf("the rows are %q, with the returns %q", got, returns)
	}
}
