package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/internal/simd"
)

// A Backend is an environment with its options, and the server or the process that runs it.
type Backend struct {
	Make func(env.Config) (env.Env, error)
	// Listing gives the environment's id, and the size of its evaluations. Only the id is required.
	Listing env.Listing
	Options env.Values
	// Recovery, unless nil, lets training and evaluations go on after a failure of the simulator.
	Recovery *Recovery
}

// Open makes a batch. It fills in the configuration's id and options.
func (b Backend) Open(config env.Config) (env.Env, error) {
	config.ID, config.Options = b.Listing.ID, b.Options
	return b.Make(config)
}

// Spec returns the environment's spec. It opens a batch of one slot to ask for it.
func (b Backend) Spec() (env.Spec, error) {
	e, err := b.Open(env.Config{Size: 1})
	if err != nil {
		return env.Spec{}, err
	}
	return e.Spec(), e.Close()
}

// Evaluate has the policy play each episode once. It returns the score that the
// environment reports, and the environment's spec.
func (b Backend) Evaluate(
	ctx context.Context, policy Policy, episodes env.Evaluation,
) (evaluation.Score, env.Spec, error) {
	score, spec, err := b.evaluateOnce(ctx, policy, episodes)
	if err == nil {
		return score, spec, nil
	}
	if err := b.Recovery.survive(err); err != nil {
		return score, spec, err
	}
	if episodes.Episodes == 1 {
		return b.Evaluate(ctx, policy, episodes)
	}
	// An evaluation with a failure has no score. Each half is played again apart, so that the next failure costs less.
	half := episodes.Episodes / 2
	first, _, err := b.Evaluate(ctx, policy, env.Evaluation{FirstSeed: episodes.FirstSeed, Episodes: half})
	if err != nil {
		return score, spec, err
	}
	rest := env.Evaluation{FirstSeed: episodes.FirstSeed + uint64(half), Episodes: episodes.Episodes - half}
	if score, spec, err = b.Evaluate(ctx, policy, rest); err != nil {
		return score, spec, err
	}
	return evaluation.Join(spec.AllMetrics(), []evaluation.Score{first, score}), spec, nil
}

func (b Backend) evaluateOnce(
	ctx context.Context, policy Policy, episodes env.Evaluation,
) (score evaluation.Score, spec env.Spec, err error) {
	if err := cmp.Or(episodes.Check(), context.Cause(ctx)); err != nil {
		return score, spec, err
	}
	e, err := b.openEvaluation(episodes)
	if err != nil {
		return score, spec, err
	}
	defer e.Close()
	if err := Play(e, env.Start{}, policy, func(*env.Batch) error { return context.Cause(ctx) }); err != nil {
		return score, spec, err
	}
	score, err = evaluation.Of(e)
	return score, e.Spec(), err
}

// openEvaluation makes a batch for the episodes, and shrinks it until it is within the server's limits.
// Its size has no bearing on the score, and slots that large gain nothing from being many.
func (b Backend) openEvaluation(episodes env.Evaluation) (env.Env, error) {
	for slots := b.Listing.Slots(episodes); ; slots = max(1, slots/8) {
		e, err := b.Open(env.Config{Size: slots, Evaluate: &episodes})
		refusal, refused := errors.AsType[*env.Error](err)
		if !refused || refusal.Code != env.LimitExceeded || slots == 1 {
			return e, err
		}
	}
}

// InSample tells whether the episode with that seed plays in frames of a record that the agent may have seen: in
// training or, for a test episode, in the validations that chose its policy.
func InSample(trained, scored env.Spec, seed uint64) bool {
	met := func(record env.Record) bool { return trained.HasMet(record, seed) }
	return scored.InSample || slices.ContainsFunc(scored.AllRecords(), met)
}

// Play resets the evaluation e, and steps it until no slot is active. It calls watch after the
// reset and after each step, and stops at its first error.
func Play(e env.Env, start env.Start, policy Policy, watch func(*env.Batch) error) error {
	if err := policy.Start(e.Spec()); err != nil {
		return err
	}
	batch, actions := env.NewBatch(e), make([]float32, e.Size()*e.Spec().Action.Size())
	if err := e.Reset(start, batch); err != nil {
		return err
	}
	for {
		if len(batch.Failures) > 0 {
			// The score's error names the episode's seed, which the info lacks after a failed reset.
			_, err := evaluation.Of(e)
			return slotFailure{cmp.Or(err, describeFailure(batch.Failures[0])), e.Spec().Inexact}
		}
		if err := checkBatch(batch); err != nil {
			return err
		}
		if err := watch(batch); err != nil || !slices.Contains(batch.Active, true) {
			return err
		}
		if err := policy.Act(batch, actions); err != nil {
			return err
		}
		if err := e.Step(actions, slices.Clone(batch.Active), batch); err != nil {
			return err
		}
	}
}

func describeFailure(f env.Failure) error {
	return fmt.Errorf("the environment failed in slot %d: %s", f.Slot, f.Message)
}

// checkBatch returns an error if a reward or an observation is not finite.
// Such numbers would otherwise surface later, and look like divergence of the agent.
func checkBatch(batch *env.Batch) error {
	switch {
	case !simd.Finite(batch.Reward):
		return errors.New("the environment gave a reward that is NaN or infinite")
	case !simd.Finite(batch.Obs) || !simd.Finite(batch.FinalObs):
		return errors.New("the environment gave an observation that is NaN or infinite")
	}
	return nil
}
