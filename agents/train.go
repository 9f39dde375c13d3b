package agents

import (
	"context"
	"time"

	"github.com/wakegym/wakegym/env"
)

// A Job is one training run.
type Job struct {
	Venue
	Algorithm Algorithm
	// Settings override the algorithm's defaults.
	Settings env.Values
	Seed     uint64
	// Progress, unless nil, is called after each iteration.
	Progress func(steps, budget int)
	// Record, unless nil, is given each point of the curve as it is made.
	Record func(Point) error
}

// A Point is the state of a run at one validation.
type Point struct {
	Steps, Updates int
	Seconds        float64
	// TrainReturn is the mean return of the exploring policy since the last
	// point, or NaN if no episode has ended.
	TrainReturn float64
	Validation  env.Summary
	Diagnostics []Diagnostic
}

// A Result is a finished run.
type Result struct {
	// Policy is the one with the best mean return in validation.
	Policy *Policy
	// Curve starts before the first update and ends after the last.
	Curve []Point
}

// A run is a job in progress.
type run struct {
	Job
	common    Common
	resolved  env.Values
	collector *Collector
	learner   Learner
	began     time.Time

	curve      []Point
	best       []byte // an encoded policy
	bestReturn float64
}

// Train runs the job to the end of its budget, or until ctx ends.
func (j Job) Train(ctx context.Context) (Result, error) {
	resolved, err := j.Algorithm.Options.Resolve(j.Settings)
	if err != nil {
		return Result{}, err
	}
	r := &run{Job: j, resolved: resolved, common: env.Fill[Common](resolved), began: time.Now()}
	e, err := j.Make(env.Config{ID: j.ID, Options: j.Options, Size: r.common.Envs})
	if err != nil {
		return Result{}, err
	}
	defer e.Close()
	if r.collector, err = NewCollector(e, r.common.Gamma, j.Seed); err != nil {
		return Result{}, err
	}
	if r.learner, err = j.Algorithm.New(r.collector, resolved, j.Seed); err != nil {
		return Result{}, err
	}
	if err := r.loop(ctx); err != nil {
		return Result{}, err
	}
	policy, err := DecodePolicy(r.best)
	return Result{Policy: policy, Curve: r.curve}, err
}

func (r *run) loop(ctx context.Context) error {
	budget := r.common.Steps
	stage := func(steps int) int { return min(steps, budget) * r.common.Validations / budget }
	for {
		steps := r.collector.Steps
		if len(r.curve) == 0 || stage(steps) > stage(r.curve[len(r.curve)-1].Steps) {
			if err := r.validate(ctx); err != nil {
				return err
			}
		}
		if r.Progress != nil {
			r.Progress(min(steps, budget), budget)
		}
		if steps >= budget {
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := r.learner.Iterate(); err != nil {
			return err
		}
	}
}

// validate adds a point to the curve, and keeps the policy if it is the best yet.
func (r *run) validate(ctx context.Context) error {
	policy := r.learner.Policy()
	score, _, err := r.Evaluate(ctx, policy, env.Evaluation{FirstSeed: env.FirstValidationSeed, Episodes: r.common.ValidationEpisodes})
	if err != nil {
		return err
	}
	r.curve = append(r.curve, Point{
		Steps:       r.collector.Steps,
		Updates:     r.learner.Updates(),
		Seconds:     time.Since(r.began).Seconds(),
		TrainReturn: r.collector.TakeMeanReturn(),
		Validation:  score.Summary,
		Diagnostics: r.learner.Diagnostics(),
	})
	if r.Record != nil {
		if err := r.Record(r.curve[len(r.curve)-1]); err != nil {
			return err
		}
	}
	// The untrained policy starts the curve, but is never the result.
	if r.collector.Steps == 0 || r.best != nil && score.MeanReturn < r.bestReturn {
		return nil
	}
	policy.Agent, policy.Settings, policy.Seed, policy.Steps = r.Algorithm.Name, r.resolved, r.Seed, r.collector.Steps
	r.bestReturn = score.MeanReturn
	r.best, err = policy.Encode()
	return err
}
