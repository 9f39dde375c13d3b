// Package registry finds agents and baselines by name.
package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/agents/planner"
	"github.com/wakegym/wakegym/agents/ppo"
	"github.com/wakegym/wakegym/agents/sac"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
)

// Planner is the name of the baseline that plans with full knowledge.
const Planner = "planner"

// Algorithms returns every algorithm, with its own defaults.
func Algorithms() []agents.Algorithm { return []agents.Algorithm{ppo.Algorithm(), sac.Algorithm()} }

// Settings declares those of the named algorithm, or none if there is no such algorithm.
func Settings(name string) env.Options {
	a, _ := Algorithm(name, env.Definition{}, nil)
	return a.Options
}

// Algorithm returns the named algorithm with the defaults that suit d with those options.
func Algorithm(name string, d env.Definition, options env.Values) (agents.Algorithm, error) {
	tuned := d.Tuned[name]
	if d.Retune != nil {
		tuned = tuned.With(d.Retune(name, options))
	}
	var names []string
	for _, a := range Algorithms() {
		if a.Name == name {
			var err error
			a.Options, err = a.Options.WithDefaults(tuned)
			return a, err
		}
		names = append(names, a.Name)
	}
	return agents.Algorithm{}, errors.New(errtext.Unknown("agent", name, names))
}

// Baselines lists the policies of these environments that need no training.
func Baselines(definitions ...env.Definition) []string {
	names := []string{Planner, "random"}
	for _, d := range definitions {
		names = slices.AppendSeq(names, maps.Keys(d.Baselines))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Baseline returns the baseline with that name, and the backend with the options that the baseline sets.
// For the planner, it fills in the request's problem and makes the plans.
func Baseline(
	ctx context.Context, envs env.Registry, name string, backend agents.Backend, request planner.Request,
) (agents.Policy, agents.Backend, error) {
	id := backend.Listing.ID
	d, _ := envs.Find(id) // an id that only a server knows still has random
	if baseline, ok := d.Baselines[name]; ok {
		backend.Options = backend.Options.With(baseline.Options)
		return agents.Fixed(baseline), backend, nil
	}
	switch name {
	case "random":
		return agents.Random(), backend, nil
	case Planner:
		var err error
		if request.Problem, err = envs.Problem(id, backend.Options); err != nil {
			return nil, backend, fmt.Errorf("the planner runs in this process: %w", err)
		}
		plans, err := request.Plan(ctx)
		return plans, backend, err
	}
	return nil, backend, fmt.Errorf("the policy %s does not apply to %s, whose baselines are %s",
		name, id, strings.Join(Baselines(d), ", "))
}
