package agents_test

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/agents/agenttest"
	"github.com/wakegym/wakegym/agents/sac"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
)

func briefJob(backend agents.Backend) agents.Job {
	return agents.Job{Backend: backend, Algorithm: sac.Algorithm(), Settings: env.Values{
		"steps": 600, "envs": 4, "batch_size": 16, "hidden": []int{8}, "validations": 2, "validation_episodes": 5,
	}}
}

func TestAnEvaluationThatSurvivesFailuresHasTheScoreOfOneWithout(t *testing.T) {
	episodes := env.Evaluation{FirstSeed: env.FirstTestSeed, Episodes: 37}
	task := envtest.Simulator(new(envtest.Usage))
	want, _, err := agenttest.BackendOf(task).Evaluate(t.Context(), agents.Random(), episodes)
	if err != nil {
		t.Fatal(err)
	}
	flaky := agenttest.BackendOf(agenttest.Flaky(task, func(step int64, _ uint64) bool { return step%50 == 0 }))
	if _, _, err := flaky.Evaluate(t.Context(), agents.Random(), episodes); err == nil {
		t.Error("an evaluation without a recovery hides a failure")
	}
	flaky.Recovery = &agents.Recovery{Left: 30}
	got, _, err := flaky.Evaluate(t.Context(), agents.Random(), episodes)
	if err != nil || flaky.Recovery.Count < 5 || !reflect.DeepEqual(got, want) {
		t.Errorf("after %d failures: %v\n%+v\nwant %+v", flaky.Recovery.Count, err, got, want)
	}
}

func TestARunGivesUpOnASimulatorThatKeepsFailing(t *testing.T) {
	for name, fails := range map[string]func(int64, uint64) bool{
		"in training":   func(_ int64, seed uint64) bool { return seed < env.FirstValidationSeed },
		"in validation": func(_ int64, seed uint64) bool { return seed == env.FirstValidationSeed+3 },
	} {
		_, err := briefJob(agenttest.BackendOf(agenttest.Flaky(agenttest.Aim(), fails))).Train(t.Context())
		if err == nil || !strings.Contains(err.Error(), "replaced 10 times") || !strings.Contains(err.Error(), "crashed") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// A noSnapshots is a batch of a server that does not offer them.
type noSnapshots struct{ env.Env }

func (noSnapshots) Snapshot([]bool) ([][]byte, error) {
	return nil, env.Errorf(env.Unsupported, "no snapshots")
}

func TestARunWithoutSnapshotsResumesWithFreshEpisodes(t *testing.T) {
	var mutex sync.Mutex
	var played []uint64
	simulator := agenttest.BackendOf(agenttest.Flaky(agenttest.Aim(), func(step int64, seed uint64) bool {
		mutex.Lock()
		defer mutex.Unlock()
		if seed < env.FirstValidationSeed {
			played = append(played, seed)
		}
		return step == 100
	}))
	foreign := agenttest.Backend("Aim-v0", nil)
	local := foreign.Make
	foreign.Make = func(config env.Config) (env.Env, error) {
		e, err := local(config)
		if err != nil || config.Evaluate != nil {
			return e, err
		}
		return noSnapshots{e}, nil
	}
	for failures, backend := range []agents.Backend{foreign, simulator} {
		job, path := briefJob(backend), filepath.Join(t.TempDir(), "checkpoint")
		ctx, stop := context.WithCancel(t.Context())
		job.Checkpoint = func() string { return path }
		job.Progress = func(steps, _ int) {
			if steps == 400 {
				stop()
			}
		}
		if _, err := job.Train(ctx); !errors.Is(err, context.Canceled) {
			t.Fatalf("stopping gives %v", err)
		}
		stop()
		before := played
		played, job.ResumeFrom = nil, path
		result, err := job.Train(t.Context())
		if err != nil || !result.Inexact || result.Failures != failures || len(played) != 200*failures {
			t.Fatalf("resuming plays %d steps and gives %+v, %v", len(played), result, err)
		}
		if slices.ContainsFunc(played, func(seed uint64) bool { return slices.Contains(before, seed) }) {
			t.Error("the resumed run plays an episode again")
		}
	}
}
