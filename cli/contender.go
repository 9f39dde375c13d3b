package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/agents/planner"
	"github.com/wakegym/wakegym/env"
)

// A contender is a player that is ready to be scored, and where it plays.
type contender struct {
	name   string
	venue  agents.Venue
	player agents.Player
}

// A trial is the episodes on which contenders are scored.
type trial struct {
	venue    agents.Venue
	episodes env.Evaluation
	effort   int // the planner's
}

// baselineNames lists the policies of these environments that need no file.
func baselineNames(definitions ...env.Definition) []string {
	names := []string{"planner", "random"}
	for _, d := range definitions {
		names = slices.AppendSeq(names, maps.Keys(d.Baselines))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// readPolicy loads the file with that name, or returns nil for a baseline's name.
func (p *program) readPolicy(name string) (*agents.Policy, error) {
	baselines := baselineNames(p.registry...)
	if slices.Contains(baselines, name) {
		return nil, nil
	}
	if info, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the policy %q is neither a file nor one of %s", name, strings.Join(baselines, ", "))
	} else if err == nil && info.IsDir() {
		name = filepath.Join(name, policyFile)
	}
	return agents.ReadPolicy(name)
}

// enter prepares the policy, or if that is nil the baseline with that name.
func (p *program) enter(ctx context.Context, t trial, name string, policy *agents.Policy) (contender, error) {
	c, d := contender{name: name, venue: t.venue}, p.known(t.venue.ID)
	baseline, fixed := d.Baselines[name]
	var err error
	switch {
	case policy != nil:
		c.player = policy
	case fixed:
		c.player, c.venue.Options = agents.Fixed(baseline), c.venue.Options.With(baseline.Options)
	case name == "random":
		c.player = agents.Random()
	case name == "planner":
		c.player, err = p.plan(ctx, t)
	default:
		err = fmt.Errorf("the policy %s does not apply to %s, whose baselines are %s", name, t.venue.ID, strings.Join(baselineNames(d), ", "))
	}
	return c, err
}

func (p *program) plan(ctx context.Context, t trial) (*planner.Plans, error) {
	problem, err := p.registry.Problem(t.venue.ID, t.venue.Options)
	if err != nil {
		return nil, fmt.Errorf("the planner runs in this process: %w", err)
	}
	bar := p.newBar("planning")
	defer bar.end()
	request := planner.Request{Problem: problem, Episodes: t.episodes, Effort: t.effort,
		Progress: func(done int) { bar.show(done, t.episodes.Episodes) }}
	if cache, err := os.UserCacheDir(); err == nil {
		request.CacheDir = filepath.Join(cache, "wakegym", "plans")
	}
	return request.Plan(ctx)
}
