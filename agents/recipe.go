package agents

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/wakegym/wakegym/env"
)

// A Recipe holds the environment, agent, settings and seed that reproduce a run.
type Recipe struct {
	Env      env.Identity `json:"env"`
	Agent    string       `json:"agent"`
	Settings env.Values   `json:"settings"`
	Seed     uint64       `json:"seed"`
	// Init is the [NetworkPolicy.Digest] of the policy from which the run started, if it did.
	Init string `json:"init,omitempty"`
}

// Match returns an error that names how r differs from the recipe of a saved run of the algorithm.
func (r Recipe) Match(saved Recipe, a Algorithm) error {
	saved.Settings, r.Settings = a.Off.With(saved.Settings), a.Off.With(r.Settings)
	differ := func(what string, was, is any) error {
		return fmt.Errorf("the saved run has %s %v, and this one %v", what, was, is)
	}
	switch {
	case r.Env.Fingerprint != saved.Env.Fingerprint && r.Env.String() != saved.Env.String():
		return differ("environment", saved.Env, r.Env)
	case r.Env.Fingerprint != saved.Env.Fingerprint:
		return differ("fingerprint", saved.Env.Fingerprint, r.Env.Fingerprint)
	case r.Agent != saved.Agent:
		return differ("agent", saved.Agent, r.Agent)
	case r.Seed != saved.Seed:
		return differ("seed", saved.Seed, r.Seed)
	case r.Init != saved.Init:
		return differ("the first policy", cmp.Or(saved.Init, "none"), cmp.Or(r.Init, "none"))
	}
	for _, name := range slices.Sorted(maps.Keys(saved.Settings)) {
		if was, is := env.Format(saved.Settings[name]), env.Format(r.Settings[name]); was != is {
			return differ(name, was, is)
		}
	}
	return nil
}

// An Origin is what a run depends on beyond its recipe: the defaults and the code, which a fingerprint leaves out.
// Release 0.1.0 recorded none.
type Origin struct {
	// Defaults holds those of the environment's options.
	Defaults env.Values `json:"defaults"`
	// Programs lists the programs that have worked on the run, the latest last.
	Programs []Program `json:"programs"`
}

// A Program is a build of a release. With a server of another build, Build names both.
type Program struct {
	Release string `json:"release"`
	Build   string `json:"build,omitempty"`
}
