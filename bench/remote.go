package bench

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/server"
)

// A Remote is a server in another process, which runs a suite's environments in place of this program.
// Agents never reach it: each cell's private server relays their requests, and so still enforces the budget.
type Remote struct {
	Make      func(env.Config) (env.Env, error)
	Catalogue protocol.Catalogue
}

// registry returns the server's environments. Those that this program knows too have its baselines
// and tuned settings.
func (r *Remote) registry(local env.Registry) env.Registry {
	return mapped(r.Catalogue.Envs, func(listing env.Listing) env.Definition {
		d, _ := local.Find(listing.ID)
		d.Listing = listing
		return d
	})
}

// problem returns the server's problem with those options. It has a planner and pictures
// only if this program poses the same one.
func (r *Remote) problem(local env.Registry, d env.Definition, options env.Values) (env.Problem, error) {
	if _, err := d.Options.Resolve(options); err != nil {
		return env.Problem{}, err
	}
	spec, err := agents.Backend{Make: r.Make, Listing: d.Listing, Options: options}.Spec()
	if err != nil || spec.Inexact {
		return env.Problem{Spec: spec}, err
	}
	if ours, err := local.Problem(d.ID, options); err == nil && ours.Spec.Fingerprint == spec.Fingerprint {
		return ours, nil
	}
	return env.Problem{Spec: spec}, nil
}

// relay has a cell's server hand out the remote's batches in place of its own, which it then never plays.
func (r *Remote) relay(s *server.Server, c *Cell) {
	shape := env.Spec{
		Observation: c.train.Spec.Observation, Action: c.train.Spec.Action, Metrics: c.train.Spec.Metrics,
		MaxSteps: c.train.Spec.MaxSteps, Inexact: true,
	}
	// A definition adds the seed and the drawn options to the info itself.
	shape.Info = slices.DeleteFunc(slices.Clone(c.train.Spec.Info), func(f env.Field) bool {
		return f.Name == "seed" || strings.HasPrefix(f.Name, env.Vary+"_")
	})
	prepare := func(env.Values, env.Assets) (env.Problem, error) { return env.Problem{Spec: shape}, nil }
	s.Registry = env.Registry{{Listing: c.definition.Listing, Prepare: prepare}}
	guard := s.Wrap
	s.Wrap = func(config env.Config, _ env.Env) (env.Env, error) {
		batch, err := r.Make(config)
		if err != nil {
			return nil, err
		}
		guarded, err := guard(config, batch)
		if err != nil {
			return nil, errors.Join(err, batch.Close())
		}
		return guarded, nil
	}
}

// A serverOrigin tells which server ran a result's environment. It is empty for this program's own.
type serverOrigin struct {
	Server      string `json:"server,omitempty"`
	ServerBuild string `json:"server_build,omitempty"`
}

// origin may be called on nil.
func (r *Remote) origin() serverOrigin {
	if r == nil {
		return serverOrigin{}
	}
	return serverOrigin{cmp.Or(r.Catalogue.Server, "without a name"), r.Catalogue.Build}
}

// code names the code that ran the environment, given the build of the program that ran the agent.
func (o serverOrigin) code(build string) string { return cmp.Or(o.ServerBuild, o.Server, build) }
