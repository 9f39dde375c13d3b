package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
)

// A Job is one training run. Its functions may be nil.
type Job struct {
	Backend
	Algorithm Algorithm
	// Settings override the algorithm's defaults.
	Settings env.Values
	Seed     uint64
	// Init, unless nil, is the policy to start from. The algorithm must come from [Algorithm.ForFineTuning].
	// A run that is resumed does not need it again.
	Init *NetworkPolicy
	// SkipValidation leaves the curve without scores, and keeps the last policy.
	SkipValidation bool

	// Progress is called after each iteration.
	Progress func(steps, budget int)
	// OnValidation is called with the task's metrics and the learning curve after each validation, and on resuming.
	OnValidation func(metrics []env.Metric, curve []Point) error

	// Checkpoint gives the file that keeps the run's state. It is written before
	// the first OnValidation, at intervals, and when the context ends.
	Checkpoint func() string
	// CheckpointEvery is that interval. It is stretched if writing would take
	// more than a twentieth of the time.
	CheckpointEvery time.Duration
	// Protect is called before work that the process should finish even if it has been
	// interrupted, and returns what is called after it. That is the writing of a checkpoint,
	// and an iteration or a validation that stands between much unsaved work and its checkpoint.
	Protect func() (done func())
	// ResumeFrom, unless empty, is a checkpoint of the same recipe. The run
	// goes on from it, and ends as if it had never stopped. If the environment has no snapshots,
	// it goes on with fresh episodes.
	ResumeFrom string
	// Origin is kept in the checkpoint.
	Origin Origin
}

// A Point is the state of a run at one validation.
type Point struct {
	Steps   int     `json:"steps"`
	Updates int     `json:"updates"`
	Seconds float64 `json:"seconds"`
	// TrainReturn is the mean return of the exploring policy since the last point.
	TrainReturn Measurement        `json:"train_return"`
	Validation  evaluation.Summary `json:"validation"`
	Diagnostics []Diagnostic       `json:"diagnostics"`
}

// A Measurement is a number, or NaN (null in JSON) if there was nothing to measure.
type Measurement float64

// MarshalJSON implements json.Marshaler.
func (f Measurement) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(f)) || math.IsInf(float64(f), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Measurement) UnmarshalJSON(data []byte) error {
	*f = Measurement(math.NaN())
	return json.Unmarshal(data, (*float64)(f))
}

// A Result is a finished run.
type Result struct {
	// Policy is the one with the best mean return in validation.
	Policy *NetworkPolicy
	// Curve starts before the first update and ends after the last.
	Curve []Point
	// Inexact means that the same recipe may give another policy: the environment is inexact,
	// or the run was resumed with fresh episodes.
	Inexact bool
	// Failures counts the failures of the simulator that the run has survived.
	Failures int
}

// A run is a job in progress.
type run struct {
	Job
	history
	recipe    Recipe
	common    Common
	collector *Collector
	learner   Learner
	began     time.Time
	// saved is when the last checkpoint was complete, and savingTook how long it took.
	saved      time.Time
	savingTook time.Duration
}

// A history holds a run's learning curve and its best policy so far.
type history struct {
	Curve      []Point `json:"curve"`
	Best       []byte  `json:"best"` // an encoded policy
	BestReturn float64 `json:"best_return"`
	// Pending holds the next point's diagnostics, if its validation was interrupted.
	Pending []Diagnostic `json:"pending,omitempty"`
	// Restarted means that the run has been resumed with fresh episodes.
	Restarted bool `json:"restarted,omitempty"`
}

// Train runs the job to the end of its budget, or until ctx ends.
func (j Job) Train(ctx context.Context) (Result, error) {
	resolved, err := j.Algorithm.Options.Resolve(j.Settings)
	if err != nil {
		return Result{}, err
	}
	j.Recovery = cmp.Or(j.Recovery, &Recovery{Left: DefaultMaxFailures})
	r := &run{Job: j, common: env.Fill[Common](resolved), began: time.Now()}
	e, err := j.Open(env.Config{Size: r.common.Envs})
	if err != nil {
		return Result{}, err
	}
	defer e.Close()
	settings := j.Algorithm.WithoutOff(inEffect(j.Algorithm.Options, resolved))
	r.recipe = Recipe{Env: e.Spec().Identity, Agent: j.Algorithm.Name, Settings: settings, Seed: j.Seed}
	if r.collector, err = NewCollector(e, r.common.Gamma, j.Seed, j.Recovery); err != nil {
		return Result{}, err
	}
	r.collector.obs.frozen = env.Fill[FineTuning](resolved).FromPolicy()
	if j.ResumeFrom == "" && r.collector.obs.frozen != (j.Init != nil) {
		return Result{}, errors.New("a job's Init and an algorithm from ForFineTuning need each other")
	}
	if r.learner, err = j.Algorithm.New(r.collector, resolved, j.Seed); err != nil {
		return Result{}, err
	}
	if j.Init != nil {
		r.recipe.Init = j.Init.Digest()
		if err := r.startFrom(j.Init); err != nil {
			return Result{}, err
		}
	}
	if j.ResumeFrom != "" {
		err = readCheckpoint(j.ResumeFrom, r.resume)
	} else if err = r.validate(ctx); err == nil {
		err = r.saveAfter(0)
	}
	if err == nil {
		err = r.loop(ctx)
	}
	if err != nil {
		return Result{}, err
	}
	policy, err := DecodePolicy(r.Best)
	inexact := e.Spec().Inexact || r.Restarted
	return Result{Policy: policy, Curve: r.Curve, Inexact: inexact, Failures: j.Recovery.Count}, err
}

func (r *run) loop(ctx context.Context) error {
	budget := r.common.Steps
	validationsDue := func(steps int) int { return min(steps, budget) * r.common.Validations / budget }
	reported := 0 // points of the curve
	for {
		if validationsDue(r.collector.Steps) > validationsDue(r.Curve[len(r.Curve)-1].Steps) {
			err := r.protectingUnsaved(func() error { return r.validate(ctx) })
			if err != nil && ctx.Err() != nil {
				return cmp.Or(r.saveAfter(0), context.Cause(ctx))
			} else if err != nil {
				return err
			}
		}
		if r.OnValidation != nil && reported < len(r.Curve) {
			if err := r.OnValidation(r.collector.Spec.AllMetrics(), r.Curve); err != nil {
				return err
			}
			reported = len(r.Curve)
		}
		if r.Progress != nil {
			r.Progress(min(r.collector.Steps, budget), budget)
		}
		switch {
		case r.collector.Steps >= budget: // the test that follows may be interrupted too
			return r.saveAfter(max(time.Second, 20*r.savingTook))
		case ctx.Err() != nil:
			return cmp.Or(r.saveAfter(0), context.Cause(ctx))
		}
		if err := r.saveAfter(max(r.CheckpointEvery, 20*r.savingTook)); err != nil {
			return err
		}
		if err := r.protectingUnsaved(r.learner.Iterate); err != nil {
			return err
		}
	}
}

// saveAfter writes a checkpoint if the last one is at least that old.
func (r *run) saveAfter(age time.Duration) error {
	if r.Checkpoint == nil || time.Since(r.saved) < age {
		return nil
	}
	if r.Protect != nil {
		defer r.Protect()()
	}
	began := time.Now()
	err := r.save()
	r.saved, r.savingTook = time.Now(), time.Since(began)
	return err
}

// worthWaitingFor is how much unsaved work makes an interrupted run wait for the end of its iteration.
const worthWaitingFor = 10 * time.Second

// protectingUnsaved does work during which no checkpoint can be written.
func (r *run) protectingUnsaved(work func() error) error {
	if r.Protect != nil && !r.saved.IsZero() && time.Since(r.saved) > worthWaitingFor {
		defer r.Protect()()
	}
	return work()
}

// validate adds a point to the curve, and keeps the policy if it is the best yet.
func (r *run) validate(ctx context.Context) error {
	policy := r.learner.Policy()
	if r.Pending == nil {
		r.Pending = r.learner.Diagnostics()
	}
	var score evaluation.Score
	var err error
	if !r.SkipValidation {
		episodes := env.Evaluation{FirstSeed: env.FirstValidationSeed, Episodes: r.common.ValidationEpisodes}
		if score, _, err = r.Evaluate(ctx, policy, episodes); err != nil {
			return err
		}
	}
	r.Curve = append(r.Curve, Point{
		Steps:       r.collector.Steps,
		Updates:     r.learner.Updates(),
		Seconds:     time.Since(r.began).Seconds(),
		TrainReturn: Measurement(r.collector.takeMeanReturn()),
		Validation:  score.Summary,
		Diagnostics: r.Pending,
	})
	r.Pending = nil
	// An untrained policy starts the curve, but is never the result.
	if r.collector.Steps == 0 && r.Init == nil || r.Best != nil && score.MeanReturn < r.BestReturn {
		return nil
	}
	policy.Recipe, policy.Steps = r.recipe, r.collector.Steps
	r.BestReturn = score.MeanReturn
	r.Best, err = policy.Encode()
	return err
}

// inEffect returns the resolved settings without those that would be refused as having no effect.
func inEffect(options env.Options, resolved env.Values) env.Values {
	settings, changed := env.Values{}, options.Changed(resolved)
	for name, value := range resolved {
		if _, err := options.Resolve(changed.With(env.Values{name: value})); err == nil {
			settings[name] = value
		}
	}
	return settings
}
