package env

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// A Listing is what users see of an environment before they make it.
type Listing struct {
	ID      string  `json:"id"`
	Summary string  `json:"summary"`
	Options Options `json:"options"`
	// TestEpisodes is the length of the standard test, and TestSlots the largest batch on which it
	// is played. Zero stands for 1,000 and 256.
	TestEpisodes int `json:"test_episodes,omitempty"`
	TestSlots    int `json:"test_slots,omitempty"`
}

// Test returns the episodes of the standard test.
func (l Listing) Test() Evaluation {
	return Evaluation{FirstSeed: FirstTestSeed, Episodes: cmp.Or(l.TestEpisodes, 1000)}
}

// Slots returns the size of the batch on which an evaluation is played. It has no bearing on the score.
func (l Listing) Slots(e Evaluation) int { return min(e.Episodes, cmp.Or(l.TestSlots, 256)) }

// A Definition is a family of tasks, one for each choice of options.
type Definition struct {
	Listing
	// Prepare checks the resolved options, and does the work that all instances share.
	// If options vary, it is called for each of their combinations.
	Prepare func(resolved Values, assets Assets) (Problem, error)
	// Assets holds the data that options select by name.
	Assets Assets
	// Medium, unless nil, returns that of the default options, or nil if sensors have nothing to read.
	// The sensors' options are declared from its quantities, its SensorRadius and its Felt.
	Medium func() *Medium
	// Complete, unless nil, finishes the definition when it is looked up. What it costs is then
	// not paid by a program that uses another environment.
	Complete func(Definition) Definition

	// Baselines holds fixed policies by name.
	Baselines map[string]Baseline
	// Reference names the baseline that a trained agent is shown beside.
	Reference string
	// Tuned holds, by agent, the settings that suit this environment better
	// than the agent's own defaults. Those under "pir" are the encoder's.
	Tuned map[string]Values
	// Retune, unless nil, returns the changes to an agent's tuned settings that suit some options.
	// Once the definition is assembled, it gets a varied option's typical value: see [Values.Typical].
	Retune func(agent string, options Values) Values
}

// A Baseline declares a fixed policy that needs no training.
type Baseline struct {
	// Options are set on the environment in which the baseline plays.
	Options Values
	// Act writes the action for one observation.
	Act func(obs, action []float32)
	// For, unless nil, returns the Act that suits the environment in which the baseline plays.
	For func(Spec) func(obs, action []float32)
}

// Define returns the definition of tasks that are cheap to build, and describe themselves. Its options
// are the tagged fields of Settings (see [Declare]). The function that prepare returns makes one instance.
func Define[Settings any](
	id, summary string, defaults Settings, prepare func(Settings) (func() Task, error),
) Definition {
	describe := func(s Settings, _ Assets) (Problem, error) {
		newTask, err := prepare(s)
		if err != nil {
			return Problem{}, err
		}
		return Describe(newTask), nil
	}
	d := DefineProblem(id, summary, defaults, describe)
	d.Medium = sync.OnceValue(func() *Medium {
		problem, _ := describe(defaults, Assets{}) // defaults that fail say why when they are used
		return problem.Medium
	})
	return d
}

// DefineProblem is [Define] for tasks that are dear to build, or that use assets.
// Its prepare describes them without building one; see [NewProblem].
func DefineProblem[Settings any](
	id, summary string, defaults Settings, prepare func(Settings, Assets) (Problem, error),
) Definition {
	return Definition{
		Listing: Listing{ID: id, Summary: summary, Options: Declare(defaults)},
		Prepare: func(resolved Values, assets Assets) (Problem, error) {
			return prepare(Fill[Settings](resolved), assets)
		},
	}
}

// Completed returns the definition after its Complete, if it has one.
func (d Definition) Completed() Definition {
	complete := d.Complete
	if complete == nil {
		return d
	}
	d.Complete = nil
	return complete(d)
}

// Problem settles the options. The result's spec is that of a batch: it has an identity, and "seed" in its info.
func (d Definition) Problem(options Values) (Problem, error) {
	d = d.Completed()
	resolved, err := d.Options.Resolve(options)
	if err != nil {
		return Problem{}, err
	}
	p, err := d.prepare(resolved)
	p.ctx = d.Assets.Context()
	if p.ctx.Err() != nil {
		return Problem{}, context.Cause(p.ctx)
	}
	if err != nil {
		code := BadOption
		if refusal, coded := errors.AsType[*Error](err); coded {
			code = refusal.Code
		}
		return Problem{}, Errorf(code, "%v", err)
	}
	spec := &p.Spec
	if err := spec.Check(); err != nil {
		return Problem{}, Errorf(BadOption, "the spec of %s: %v", d.ID, err)
	}
	for _, name := range p.Series {
		if spec.Info.Offset(name) < 0 {
			return Problem{}, Errorf(BadOption, "the series %s of %s is no field of its info", name, d.ID)
		}
	}
	seed := Field{Name: "seed", Type: Int, Shape: []int{}, High: float64(MaxSeed), Help: "the episode's seed"}
	spec.Info = slices.Concat(Fields{seed}, spec.Info)
	spec.ResetOptions = append(Options{}, spec.ResetOptions...)
	spec.Identity = Identity{ID: d.ID, Options: d.Options.Changed(resolved)}
	spec.Fingerprint = fingerprint(d.ID, spec.Options, p.Digest)
	if spec.Record != nil {
		// Without a split, the episodes are those from before records were split, and so is the fingerprint.
		spec.Record = new(*spec.Record)
		spec.Record.UnsplitFingerprint = fingerprint(d.ID, spec.Options.Without(SplitOption), p.Digest)
		spec.Fingerprint = fingerprint(d.ID, spec.Options, p.Digest+" split")
		if !spec.Record.IsSplit() {
			spec.Fingerprint, spec.InSample = spec.Record.UnsplitFingerprint, true
		}
	}
	return p, nil
}

func fingerprint(id string, options Values, digest string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s", id, options, digest)))
}
