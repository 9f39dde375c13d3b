// Package planner plays the near-optimal plans that tasks make with full
// knowledge, as a yardstick for agents.
package planner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/internal/atomicfile"
	"github.com/wakegym/wakegym/internal/version"
)

// Plans holds a plan for each seed of an evaluation. It is an agents.Policy.
type Plans struct {
	agents.ScriptedPolicy
	fingerprint string
	bySeed      map[uint64]entry
	// Unreachable lists, in order, the seeds on which no plan succeeds.
	Unreachable []uint64
}

// An entry is a plan with the return that it earned when it was made. A cached
// plan that earns another is stale or damaged.
type entry struct {
	env.Plan
	Return float64 `json:"return"`
}

// A Request says which plans to make.
type Request struct {
	Problem  env.Problem
	Episodes env.Evaluation
	// Effort is that of env.Planner.
	Effort int
	// CacheDir, unless empty, keeps plans from one run to the next. A cache
	// that cannot be read or written costs only time.
	CacheDir string
	// Progress, unless nil, is told how many plans are ready.
	Progress func(done int)
}

// chunk is how many episodes are planned side by side.
const chunk = 32

// Plan plans every episode of the request's problem, in this process and on all cores.
func (r Request) Plan(ctx context.Context) (*Plans, error) {
	return r.PlanOn(ctx, agents.Backend{Make: func(config env.Config) (env.Env, error) {
		_, tasks, err := pool.Make(r.Problem, config)
		if err != nil {
			return nil, err
		}
		return tasks.Oracle(), nil
	}})
}

// PlanOn has the backend's own planner plan every episode, and ignores the request's problem. If there is none,
// the error matches [errors.ErrUnsupported]. When ctx ends it caches the plans that are ready.
func (r Request) PlanOn(ctx context.Context, backend agents.Backend) (*Plans, error) {
	if err := r.Episodes.Check(); err != nil {
		return nil, err
	}
	oracle, err := r.open(backend)
	if err != nil {
		return nil, err
	}
	defer oracle.Close()
	fingerprint := oracle.Spec().Fingerprint
	plans := &Plans{fingerprint: fingerprint, bySeed: map[uint64]entry{}, Unreachable: []uint64{}}
	plans.Choose = func(now agents.Situation, action []float32) {
		copy(action, plans.bySeed[now.Seed].From(now.Step, len(action)).Actions)
	}
	if r.CacheDir != "" {
		plans.bySeed = r.load(fingerprint)
		defer r.store(fingerprint, plans.bySeed)
	}

	search := searcher{Oracle: oracle, effort: r.Effort, verifies: r.CacheDir != "", out: env.NewBatch(oracle)}
	for done := 0; done < r.Episodes.Episodes; done += oracle.Size() {
		first := r.Episodes.FirstSeed + uint64(done)
		entries, err := search.plan(first, min(oracle.Size(), r.Episodes.Episodes-done), plans.bySeed)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			return nil, fmt.Errorf("planning: %w", err)
		}
		for i, e := range entries {
			plans.bySeed[first+uint64(i)] = e
			if e.Unreachable {
				plans.Unreachable = append(plans.Unreachable, first+uint64(i))
			}
		}
		if r.Progress != nil {
			r.Progress(done + len(entries))
		}
	}
	return plans, nil
}

// open makes a batch that has shown that it can plan. It has one slot if a chunk is beyond the server's limits.
func (r Request) open(backend agents.Backend) (env.Oracle, error) {
	e, err := backend.Open(env.Config{Size: min(chunk, backend.Listing.Slots(r.Episodes)), ManualReset: true})
	if refusal, ok := errors.AsType[*env.Error](err); ok && refusal.Code == env.LimitExceeded {
		e, err = backend.Open(env.Config{Size: 1, ManualReset: true})
	}
	if err != nil {
		return nil, err
	}
	oracle, ok := e.(env.Oracle)
	if ok {
		_, err = oracle.Plan(nil, r.Effort) // no slot is active yet
	} else {
		err = env.Errorf(env.Unsupported, "this batch of %s gives no plans", e.Spec().ID)
	}
	if err != nil {
		e.Close()
	}
	return oracle, err
}

func (r Request) cacheFile(fingerprint string) string {
	name := sha256.Sum256([]byte(fingerprint)) // a server's own may be any string
	return filepath.Join(r.CacheDir, fmt.Sprintf("%s-%.8x-%d.json", version.Number, name, r.Effort))
}

func (r Request) load(fingerprint string) map[uint64]entry {
	var entries map[uint64]entry
	data, err := os.ReadFile(r.cacheFile(fingerprint))
	if err != nil || json.Unmarshal(data, &entries) != nil || entries == nil {
		return map[uint64]entry{}
	}
	return entries
}

func (r Request) store(fingerprint string, entries map[uint64]entry) {
	if data, err := json.Marshal(entries); err == nil && os.MkdirAll(r.CacheDir, 0o777) == nil {
		_ = atomicfile.Write(r.cacheFile(fingerprint), data)
	}
}

// Start implements [agents.Policy]. It refuses an environment that is not the one planned for.
func (p *Plans) Start(spec env.Spec) error {
	if spec.Fingerprint != p.fingerprint {
		return fmt.Errorf("the plans are for fingerprint %s, but the server's %s has %s",
			p.fingerprint, spec.ID, spec.Fingerprint)
	}
	return p.ScriptedPolicy.Start(spec)
}
