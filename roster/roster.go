// Package roster finds agents and baselines by name.
package roster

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
)

// Planner is the name of the baseline that plans with full knowledge.
const Planner = "planner"

// Algorithms returns every algorithm, with its own defaults.
func Algorithms() []agents.Algorithm { return []agents.Algorithm{ppo.Algorithm(), sac.Algorithm()} }

// Algorithm returns the named algorithm with the defaults that suit d.
func Algorithm(name string, d env.Definition) (agents.Algorithm, error) {
	var names []string
	for _, a := range Algorithms() {
		if a.Name == name {
			var err error
			a.Options, err = a.Options.WithDefaults(d.Tuned[name])
			return a, err
		}
		names = append(names, a.Name)
	}
	return agents.Algorithm{}, errors.New(env.Unknown("agent", name, names))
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

// Baseline returns the player with that name, and the venue as it needs it. For
// the planner, it completes the request with the registry's problem and plans.
func Baseline(ctx context.Context, registry env.Registry, name string, venue agents.Venue, request planner.Request) (agents.Player, agents.Venue, error) {
	d, _ := registry.Find(venue.ID) // an id that only a server knows still has random
	if baseline, ok := d.Baselines[name]; ok {
		venue.Options = venue.Options.With(baseline.Options)
		return agents.Fixed(baseline), venue, nil
	}
	switch name {
	case "random":
		return agents.Random(), venue, nil
	case Planner:
		var err error
		if request.Problem, err = registry.Problem(venue.ID, venue.Options); err != nil {
			return nil, venue, fmt.Errorf("the planner runs in this process: %w", err)
		}
		plans, err := request.Plan(ctx)
		return plans, venue, err
	}
	return nil, venue, fmt.Errorf("the policy %s does not apply to %s, whose baselines are %s", name, venue.ID, strings.Join(Baselines(d), ", "))
}
