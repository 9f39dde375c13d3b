package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/agents/planner"
	"github.com/wakegym/wakegym/agents/registry"
	"github.com/wakegym/wakegym/env"
)

// An evalSetup holds the environment and the episodes on which a policy is scored.
type evalSetup struct {
	backend  agents.Backend
	episodes env.Evaluation
	effort   int // the planner's
}

func (p *program) policyFlag() urfave.Flag {
	baselines := strings.Join(registry.Baselines(p.registry...), ", ")
	return &urfave.StringFlag{Name: "policy",
		Usage: "a policy `FILE`, which brings its environment and options; or " + baselines}
}

// readPolicy loads the file with that name, or returns nil for a baseline's name.
func (p *program) readPolicy(name string) (*agents.NetworkPolicy, error) {
	baselines := registry.Baselines(p.registry...)
	if slices.Contains(baselines, name) {
		return nil, nil
	}
	if info, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the policy %q is neither a file nor one of %s", name, strings.Join(baselines, ", "))
	} else if err == nil && info.IsDir() {
		dir := &runDir{path: name}
		if !dir.has(policyFile) && dir.has(checkpointFile) {
			return nil, fmt.Errorf("the run in %[1]s has no policy until it finishes; "+
				"if it was stopped, wakegym train --resume --out %[1]s goes on", name)
		} else if !dir.has(policyFile) {
			return nil, fmt.Errorf("%s holds no %s; name one run's directory, or a policy file", name, policyFile)
		}
		name = dir.file(policyFile)
	}
	return agents.ReadPolicy(name)
}

// preparePolicy returns the trained policy, or if that is nil the baseline with that name, and the backend
// on which it plays.
func (p *program) preparePolicy(
	ctx context.Context, t evalSetup, name string, trained *agents.NetworkPolicy,
) (agents.Policy, agents.Backend, error) {
	if trained != nil {
		return encoderCheckedPolicy{trained, t.backend}, t.backend, nil
	}
	bar := p.newBar("planning")
	defer bar.end()
	request := planner.Request{Episodes: t.episodes, Effort: t.effort}
	request.Progress = func(done int) { bar.show(done, t.episodes.Episodes) }
	if cache, err := os.UserCacheDir(); err == nil {
		request.CacheDir = filepath.Join(cache, "wakegym", "plans")
	}
	if name == registry.Planner {
		plans, err := request.PlanOn(ctx, t.backend)
		// This process may have the planner that a server lacks, as one of an older release does.
		if !errors.Is(err, errors.ErrUnsupported) {
			return plans, t.backend, err
		} else if p.localDefinition(t.backend.Listing.ID).ID == "" {
			return nil, t.backend, fmt.Errorf(
				"the server gives no plans, and the planner runs in this process only for environments that it knows: %w", err)
		}
	}
	return registry.Baseline(ctx, p.registry, name, t.backend, request)
}
