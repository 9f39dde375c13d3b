package cli

import (
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/vortex"
)

// backendFlags choose an environment, and the server that runs it.
func (p *program) backendFlags() []urfave.Flag {
	return slices.Concat([]urfave.Flag{p.envFlag(), setFlag(), varyFlag()}, p.fileFlags(), serverFlags())
}

func (p *program) envFlag() urfave.Flag {
	return &urfave.StringFlag{Name: "env", Value: p.registry[0].ID, Usage: "the environment's `ID`"}
}

func setFlag() urfave.Flag {
	return &urfave.StringSliceFlag{
		Name: "set", Usage: "an option of the environment, as `name=value`; see wakegym envs ID",
	}
}

func varyFlag() urfave.Flag {
	return &urfave.StringSliceFlag{
		Name: env.Vary, Usage: "an option of which each episode draws a value, as `name=a,b,c`; lists are 1,2/3,4",
	}
}

// flagOptions returns the options that --set and --vary give.
func flagOptions(c *urfave.Context, declared env.Options) (env.Values, error) {
	return declared.ParseVaried(c.StringSlice("set"), c.StringSlice(env.Vary))
}

// backend returns the environment with that id, under the options in base and then those of --set and --vary.
// The server's own declarations parse them.
func (conn *connection) backend(c *urfave.Context, id string, base env.Values) (agents.Backend, error) {
	d, err := conn.envs.Find(id)
	if err != nil {
		return agents.Backend{}, err
	}
	options, err := flagOptions(c, d.Options)
	if err != nil {
		return agents.Backend{}, err
	}
	isNew := func(flow any) bool { return !slices.Contains(base.Each(string(vortex.Flows)), flow) }
	if slices.ContainsFunc(options.Each(string(vortex.Flows)), isNew) {
		base = base.Without(env.SplitOption) // it belongs to the records of the first flows
	}
	return agents.Backend{Make: conn.Make, Listing: d.Listing, Options: base.With(options)}, nil
}

// backendOf returns the environment on which a policy is scored: the one it was trained on, with the changes
// that the flags make. For a baseline, policy is nil.
func (conn *connection) backendOf(c *urfave.Context, policy *agents.NetworkPolicy) (agents.Backend, error) {
	if policy == nil {
		return conn.backend(c, c.String("env"), nil)
	}
	policy.Env = conn.migrateSplit(policy.Env)
	if !c.IsSet("env") {
		return conn.backend(c, policy.Env.ID, policy.Env.Options)
	}
	d, err := conn.envs.Find(c.String("env"))
	if err != nil {
		return agents.Backend{}, err
	}
	return conn.backend(c, d.ID, carriedOptions(policy.Env, d.Listing))
}

// backendAgainst returns the environment on which a second policy plays the same episodes as the first.
// It has the task options of first, and the observation options that the policy was trained with.
func (conn *connection) backendAgainst(
	c *urfave.Context, first agents.Backend, policy *agents.NetworkPolicy,
) (agents.Backend, error) {
	if policy == nil {
		return first, nil
	}
	policy.Env = conn.migrateSplit(policy.Env)
	task, _ := first.Listing.Options.Partition(first.Options)
	_, observing := first.Listing.Options.Partition(policy.Env.Options)
	return conn.backend(c, first.Listing.ID, task.With(observing))
}

// localDefinition returns this program's definition of an id. A server may offer others,
// which have no baselines, tuned settings or pictures here.
func (p *program) localDefinition(id string) env.Definition {
	definition, _ := p.registry.Find(id)
	return definition
}
