package cli

import (
	"cmp"
	"fmt"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/vortex"
	"github.com/wakegym/wakegym/scenario"
)

// migrateSplit returns the identity of a stored policy or run. If it was made before records were
// split in time, its options get split=1,0,0, so that it keeps its episodes.
func (conn *connection) migrateSplit(stored env.Identity) env.Identity {
	d, _ := conn.envs.Find(stored.ID)
	if stored.Options[string(vortex.Flows)] == nil || !d.Options.Has(env.SplitOption) {
		return stored
	}
	options := stored.Options.With(env.Values{env.SplitOption: env.NoSplit()})
	spec, err := agents.Backend{Make: conn.Make, Listing: d.Listing, Options: options}.Spec()
	if err == nil && spec.Record != nil && spec.Fingerprint == stored.Fingerprint {
		stored.Options = options
	}
	return stored
}

// carriedOptions returns a stored policy's options for an environment. Another than its own gets those that it has.
func carriedOptions(stored env.Identity, to env.Listing) env.Values {
	options := stored.Options
	for _, name := range stored.Options.Names() {
		if stored.ID != to.ID && !to.Options.Has(name) {
			options = options.Without(name)
		}
	}
	return options
}

// trainingSpec returns the spec of the policy's own options on the backend's server, or the zero spec if they fail.
// Its fingerprint differs from the policy's if a name now stands for another file.
func trainingSpec(backend agents.Backend, policy *agents.NetworkPolicy) env.Spec {
	backend.Listing.ID, backend.Options = policy.Env.ID, policy.Env.Options
	spec, _ := backend.Spec()
	return spec
}

// An encoderCheckedPolicy is a trained policy that refuses to play through another encoder than its own.
type encoderCheckedPolicy struct {
	*agents.NetworkPolicy
	backend agents.Backend
}

func (e encoderCheckedPolicy) Start(spec env.Spec) error {
	policy, backend := e.NetworkPolicy, e.backend
	if err := policy.Start(spec); err != nil || spec.Encoder == nil || spec.Fingerprint == policy.Env.Fingerprint {
		return err
	}
	digest := policy.Encoder
	if digest == "" {
		trained := trainingSpec(backend, policy)
		if trained.Encoder != nil && (trained.Encoder.Builtin || trained.Fingerprint == policy.Env.Fingerprint) {
			digest = trained.Encoder.Digest
		}
	}
	const option = string(scenario.Encoders)
	name := cmp.Or[any](policy.Env.Options[option], scenario.DefaultEncoder)
	sameBuiltin := spec.Encoder.Builtin && spec.ID == policy.Env.ID && spec.Options[option] == policy.Env.Options[option]
	switch {
	case spec.Encoder.Within(digest), digest == "" && sameBuiltin:
		return nil
	case digest == "":
		return fmt.Errorf("the policy was trained through the encoder %v, and cannot be shown to get the same one here; "+
			"register the files of its training under their names (%s), and any other under a new name", name, policy.Env)
	}
	return fmt.Errorf("the policy was trained through the encoder %v of %s (digest %.12s), and here it would get another "+
		"(digest %.12s), whose z means something else", name, policy.Env.ID, digest, spec.Encoder.Digest)
}

// inSample tells whether episodes play in frames that training met. For a baseline, policy is nil.
func inSample(backend agents.Backend, spec env.Spec, policy *agents.NetworkPolicy, episodes env.Evaluation) bool {
	trained := spec
	if spec.AllRecords() != nil && policy != nil && policy.Env.Fingerprint != spec.Fingerprint {
		if own := trainingSpec(backend, policy); own.Fingerprint == policy.Env.Fingerprint {
			trained = own
		}
	}
	return agents.InSample(trained, spec, episodes.FirstSeed)
}
