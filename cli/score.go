package cli

import (
	"context"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/agents/planner"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/internal/version"
)

// A report is a policy's score, as --json prints it.
type report struct {
	Version string `json:"wakegym"`
	row
	FirstSeed   uint64     `json:"first_seed"`
	Env         string     `json:"env"`
	Options     env.Values `json:"options"`
	Fingerprint string     `json:"fingerprint"`
	// TrainedFingerprint is set if the policy was trained on other settings.
	TrainedFingerprint string `json:"trained_fingerprint,omitempty"`
	// InSample means that the episodes play in frames which training met.
	InSample bool     `json:"in_sample,omitempty"`
	Caveats  []string `json:"caveats,omitempty"`
	// Unreachable lists the seeds on which the planner finds no way to succeed.
	Unreachable []uint64 `json:"unreachable_seeds,omitzero"`
	evaluation.Gap
	Against *report `json:"against,omitempty"`

	policy  agents.Policy
	metrics []env.Metric
	spec    env.Spec
	score   evaluation.Score
}

// score plays the policy, or if that is nil the baseline with that name.
func (p *program) score(ctx context.Context, t evalSetup, name string, policy *agents.NetworkPolicy) (*report, error) {
	prepared, backend, err := p.preparePolicy(ctx, t, name, policy)
	if err != nil {
		return nil, err
	}
	score, spec, err := backend.Evaluate(ctx, prepared, t.episodes)
	if err != nil {
		return nil, err
	}
	identity := spec.Identity
	r := &report{
		InSample: inSample(t.backend, spec, policy, t.episodes), Caveats: spec.Caveats,
		Version: version.Number, row: row{name, score.Summary}, FirstSeed: score.FirstSeed,
		Env: identity.ID, Options: identity.Options, Fingerprint: identity.Fingerprint,
		policy: prepared, metrics: spec.AllMetrics(), spec: spec, score: score,
	}
	if policy != nil && policy.Env.Fingerprint != identity.Fingerprint {
		r.TrainedFingerprint = policy.Env.Fingerprint
		p.remark("note: %s was trained on %s (fingerprint %s) and is scored on %s (fingerprint %s)",
			name, policy.Env, policy.Env.Fingerprint, identity, identity.Fingerprint)
	}
	if plans, ok := prepared.(*planner.Plans); ok && score.Successes != nil {
		r.Unreachable = plans.Unreachable
	}
	return r, nil
}
