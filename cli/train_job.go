package cli

import (
	"cmp"
	"fmt"
	"maps"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/agents/registry"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/scenario"
)

// readInit returns the policy that --init names, or nil without that flag.
func (p *program) readInit(c *urfave.Context) (*agents.NetworkPolicy, error) {
	if !c.IsSet("init") {
		return nil, nil
	}
	policy, err := p.readPolicy(c.String("init"))
	if err != nil {
		return nil, fmt.Errorf("--init: %w", err)
	}
	if policy == nil {
		return nil, fmt.Errorf("--init needs a trained policy, and %s is a baseline", c.String("init"))
	}
	return policy, nil
}

// recipeOf returns the environment, the agent and the seed of a run. What the flags leave open comes from
// the run that is resumed, or else from the first policy. Either may be nil.
func recipeOf(c *urfave.Context, first *agents.NetworkPolicy, saved *savedRun) (recipe agents.Recipe) {
	if saved != nil {
		recipe = saved.Recipe
	} else if first != nil {
		recipe = agents.Recipe{Env: first.Env, Agent: first.Agent}
	}
	if recipe.Env.ID == "" || c.IsSet("env") {
		recipe.Env.ID = c.String("env")
	}
	if recipe.Agent == "" || c.IsSet("agent") {
		recipe.Agent = c.String("agent")
	}
	if c.IsSet("seed") {
		recipe.Seed = c.Uint64("seed")
	}
	return recipe
}

// job returns the training job that the flags describe.
func (p *program) job(
	c *urfave.Context, conn *connection, first *agents.NetworkPolicy, saved *savedRun,
) (job agents.Job, err error) {
	if first != nil {
		first.Env = conn.migrateSplit(first.Env)
	}
	recipe := recipeOf(c, first, saved)
	job.Seed, job.Init = recipe.Seed, first
	d, err := conn.envs.Find(recipe.Env.ID)
	if err != nil {
		return job, err
	}
	if err := checkNotSwapped(c, d.Options, registry.Settings(recipe.Agent)); err != nil {
		return job, err
	}
	options := conn.migrateSplit(recipe.Env).Options
	if saved == nil && first != nil {
		options = carriedOptions(first.Env, d.Listing)
	}
	if job.Backend, err = conn.backend(c, d.ID, options); err != nil {
		return job, err
	}
	p.noteUnusedFiles(c, d.Options, job.Options)
	if job.Algorithm, err = p.algorithm(job, recipe, saved); err != nil {
		return job, err
	}
	job.Settings, err = job.Algorithm.Options.Parse(settingsOf(c, "steps", "envs", "hidden", "batch-size"))
	if err != nil {
		return job, err
	}
	if c.Int("max-failures") < 0 {
		return job, fmt.Errorf("--max-failures must be 0 or more, not %d", c.Int("max-failures"))
	}
	job.Recovery = &agents.Recovery{Left: c.Int("max-failures"), OnFailure: func(cause error) {
		p.remark("note: the simulator is replaced, and the run goes on, since %v", cause)
	}}
	if first != nil {
		if err := checkInit(job); err != nil {
			return job, fmt.Errorf("--init %s: %w", c.String("init"), err)
		}
	}
	return job, nil
}

// algorithm returns the recipe's agent. Its defaults are those that suit the job's environment, and then the settings
// of the run that is resumed, or else those that the first policy hands on.
func (p *program) algorithm(job agents.Job, recipe agents.Recipe, saved *savedRun) (agents.Algorithm, error) {
	d := p.localDefinition(job.Listing.ID)
	if d.ID == "" { // a server's own simulator must not get a worker for each of hundreds of slots
		spec, err := job.Spec()
		if err != nil {
			return agents.Algorithm{}, err
		}
		if spec.Inexact {
			d.Tuned = scenario.SimulatorTuned()
		}
	}
	a, err := registry.Algorithm(recipe.Agent, d, job.Options)
	if err == nil && job.Init != nil && job.Init.Agent == a.Name {
		a.Options, err = a.Options.WithDefaults(p.inheritedSettings(job.Init))
	}
	if err == nil && (job.Init != nil || recipe.Init != "") {
		a, err = a.ForFineTuning()
	}
	if err == nil && saved != nil && saved.Agent == a.Name && (saved.Init != "" || job.Init == nil) {
		a.Options, err = a.Options.WithDefaults(a.Off.With(saved.Settings))
	}
	return a, err
}

// inheritedSettings returns the shape of a policy's network, and the settings other than the budget
// that its run chose in place of the defaults.
func (p *program) inheritedSettings(policy *agents.NetworkPolicy) env.Values {
	a, _ := registry.Algorithm(policy.Agent, p.localDefinition(policy.Env.ID), policy.Env.Options)
	inherited := a.Off.With(policy.Settings).Without("steps")
	maps.DeleteFunc(inherited, func(name string, value any) bool {
		option, err := a.Options.Find(name)
		shape := name == "hidden" || name == "activation" || name == "convs"
		return err != nil || !shape && env.Format(value) == env.Format(option.Default)
	})
	return inherited
}

// checkInit refuses a first policy that would misread the observations, or that has met the frames of the test.
func checkInit(job agents.Job) error {
	spec, err := job.Spec()
	if err != nil {
		return err
	}
	if !spec.InSample && inSample(job.Backend, spec, job.Init, job.Listing.Test()) {
		err = fmt.Errorf("the policy has met frames on which this run would be tested; keep its %s", env.SplitOption)
	}
	return cmp.Or(encoderCheckedPolicy{job.Init, job.Backend}.Start(spec), err)
}
