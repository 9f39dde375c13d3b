package agents

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/wakegym/wakegym/env"
)

// FineTuning holds the settings of a run that starts from a saved policy. A policy file has no critic, and an actor
// that followed an untrained one would lose what it knows. So the critic learns first, and the actor joins in slowly.
type FineTuning struct {
	CriticShare float64 `option:"critic_share" range:"0 1" help:"the share of steps in which only the critic learns; the actor's rate then rises over as many again"`
	ActorRate   float64 `option:"actor_rate" range:"0.001 1" help:"the fraction of learning_rate at which the actor learns"`
}

// FineTuningOptions declares the settings that [Algorithm.ForFineTuning] adds.
func FineTuningOptions() env.Options {
	return env.Declare(FineTuning{CriticShare: 0.1, ActorRate: 0.3})
}

// ForFineTuning returns the algorithm with the settings and the defaults of a run that starts from a saved policy.
func (a Algorithm) ForFineTuning() (Algorithm, error) {
	var err error
	a.Options, err = slices.Concat(a.Options, FineTuningOptions()).WithDefaults(a.FineTuned)
	return a, err
}

// FromPolicy tells whether the run starts from a saved policy.
func (f FineTuning) FromPolicy() bool { return f.ActorRate > 0 }

// ActorFactor returns the fraction of the learning rate that the actor has after some steps of a budget.
func (f FineTuning) ActorFactor(steps, budget int) float32 {
	switch {
	case !f.FromPolicy():
		return 1
	case f.CriticShare == 0:
		return float32(f.ActorRate)
	}
	rise := float64(steps)/(f.CriticShare*float64(budget)) - 1
	return float32(f.ActorRate * max(0, min(rise, 1)))
}

// Digest returns the SHA-256 of the policy's weights, which identifies it in the recipe of a run that starts from it.
func (p *NetworkPolicy) Digest() string {
	sum := sha256.New()
	writingState(sum).Floats(p.Net.Params(), p.Normalizer.Mean, p.Normalizer.Scale)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// startFrom gives a new learner the weights and the scaling of a saved policy.
func (r *run) startFrom(saved *NetworkPolicy) error {
	if saved.Agent != r.Algorithm.Name {
		return fmt.Errorf("%s trained the policy, so %s cannot start from it", saved.Agent, r.Algorithm.Name)
	}
	if err := saved.Start(r.collector.Spec); err != nil {
		return err
	}
	policy := r.learner.Policy()
	if was, is := describeNetwork(saved), describeNetwork(policy); was != is {
		return fmt.Errorf("the policy's network has %s, and this run's would have %s", was, is)
	}
	policy.Net.SoftUpdate(saved.Net, 1)
	copy(policy.Normalizer.Mean, saved.Normalizer.Mean)
	copy(policy.Normalizer.Scale, saved.Normalizer.Scale)
	return nil
}

func describeNetwork(p *NetworkPolicy) string {
	arch := p.Net.Arch()
	text := fmt.Sprintf("hidden=%s activation=%s and %d outputs", env.Format(arch.Hidden), arch.Activation, arch.Outputs)
	if arch.Image != nil {
		text += fmt.Sprintf(", after the convolutions %v", *arch.Image)
	}
	return text
}
