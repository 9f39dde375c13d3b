package gym

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wakegym/wakegym/env"
)

// A description is what a worker says of the environment that it has made.
type description struct {
	Observation []space `json:"observation"`
	Action      []space `json:"action"`
	// MaxSteps is zero if the environment declares no time limit.
	MaxSteps int `json:"max_steps"`
	// Scores names the keys of the final info that are reported beside the return.
	Scores []string `json:"scores"`
	// Source is a digest of the files that define the environment.
	Source string `json:"source"`
	Draws  bool   `json:"draws"`
	// Bytes is the most memory that the worker has held so far.
	Bytes int `json:"bytes"`
}

// A space is an observation or an action, or one part of a Dict or a Tuple.
type space struct {
	// Name is empty unless the space is such a part.
	Name  string `json:"name"`
	Shape []int  `json:"shape"`
	// Flags means that the elements are zeros and ones.
	Flags bool `json:"flags"`
	// Low and High bound each element of an action.
	Low  []float64 `json:"low"`
	High []float64 `json:"high"`
}

// identity returns all that two workers of one simulator must agree on.
func (d *description) identity() string {
	return fmt.Sprint(d.Observation, d.Action, d.MaxSteps, d.Scores, d.Source)
}

// observationFields leaves real numbers unbounded, because many environments stray beyond their own bounds.
func (d *description) observationFields() (fields env.Fields) {
	const help = "as the simulator gives it"
	for _, s := range d.Observation {
		field := env.FloatField(cmp.Or(s.Name, "observation"), math.Inf(-1), math.Inf(1), help, s.Shape...)
		if s.Flags {
			field = env.BoolField(field.Name, help+"; a Discrete is one-hot", s.Shape...)
		}
		fields = appendField(fields, field)
	}
	return fields
}

// actionFields gives each element a field of its own where their bounds differ.
func (d *description) actionFields() (fields env.Fields) {
	const help = "as the simulator takes it"
	differ := func(bounds []float64) bool { return slices.Min(bounds) != slices.Max(bounds) }
	for _, s := range d.Action {
		name := strings.TrimSuffix("action_"+s.Name, "_")
		if len(s.Low) > 1 && (differ(s.Low) || differ(s.High)) {
			for i := range s.Low {
				fields = appendField(fields, env.FloatField(fmt.Sprint(name, "_", i), s.Low[i], s.High[i], help))
			}
		} else if len(s.Low) > 0 {
			fields = appendField(fields, env.FloatField(name, s.Low[0], s.High[0], help, s.Shape...))
		}
	}
	return fields
}

// appendField adds a field unless it is empty, under a name that no other has.
func appendField(fields env.Fields, field env.Field) env.Fields {
	if field.Size() == 0 {
		return fields
	}
	for fields.Offset(field.Name) >= 0 {
		field.Name += "_"
	}
	return append(fields, field)
}

// A layout is all that is known of a simulator before its episodes are played. It is read-only.
type layout struct {
	description
	// spec lacks the step limit.
	spec env.Spec
	// shortSeeds means that the simulator refuses a seed of 53 bits, or ignores its upper ones.
	shortSeeds bool
	// startTook is how long the first worker took to make its environment.
	startTook time.Duration
}

func (l *layout) digest() string { return fmt.Sprint(l.identity(), l.shortSeeds) }

// fieldOf returns the name in the spec for a key of the simulator's info.
func fieldOf(key string) string {
	switch key {
	case "is_success":
		return "success"
	case "seed":
		return "simulator_seed"
	}
	return key
}

// probe starts the first worker, and leaves it idle. It takes one step, because an environment does not
// declare its info.
func (s *simulator) probe(ctx context.Context) (*layout, error) {
	began := time.Now()
	w, err := s.start(ctx)
	if err != nil {
		return nil, err
	}
	l := &layout{description: w.description, startTook: time.Since(began)}
	l.spec = env.Spec{Observation: l.observationFields(), Action: l.actionFields(), Inexact: true}
	var middle []float32
	for _, field := range l.spec.Action {
		middle = append(middle, slices.Repeat([]float32{float32((field.Low + field.High) / 2)}, field.Size())...)
	}
	if l.shortSeeds, err = needsShortSeeds(ctx, w); err != nil {
		return nil, s.fail(w, "in its first reset", err)
	}
	keys := w.state.infoKeys
	if err := w.step(ctx, middle); err != nil {
		return nil, s.fail(w, "in its first step", err)
	}
	l.declareInfo(slices.Concat(keys, w.state.infoKeys, l.Scores))
	s.release(w)
	return l, nil
}

func (l *layout) declareInfo(keys []string) {
	for i, key := range keys {
		keys[i] = fieldOf(key)
	}
	slices.Sort(keys)
	for _, name := range slices.Compact(keys) {
		switch name {
		case "":
		case "success":
			l.spec.Info = append(l.spec.Info, env.BoolField(name, "the simulator's success or is_success"))
		default:
			const help = "from the simulator's info; 0 where that has none"
			l.spec.Info = append(l.spec.Info, env.FloatField(name, math.Inf(-1), math.Inf(1), help))
		}
	}
	for _, key := range l.Scores {
		if name := fieldOf(key); name != "success" {
			l.spec.Metrics = append(l.spec.Metrics, env.Metric{Name: name, Info: name})
		}
	}
}

// needsShortSeeds tries two training seeds that differ only where validation and test seeds do. A simulator that
// took them for the same would be tested on the episodes that chose its policy. It leaves an episode begun.
func needsShortSeeds(ctx context.Context, w *worker) (bool, error) {
	const seed = env.FirstValidationSeed - 1
	err := w.reset(ctx, seed-(env.FirstTestSeed-env.FirstValidationSeed))
	if raised, ok := errors.AsType[*exception](err); ok && raised.refusedValue {
		return true, w.reset(ctx, shorten(seed))
	} else if err != nil {
		return false, err
	}
	first := slices.Clone(w.state.obs)
	err = w.reset(ctx, seed)
	return slices.Equal(first, w.state.obs), err
}

// shorten returns a seed below 2³¹, which NumPy's legacy generator and a C int can take. It leaves such a seed as it
// is, and keeps those of training, validation and the test apart.
func shorten(seed uint64) uint64 {
	switch {
	case seed >= env.FirstTestSeed:
		return 3<<29 + seed%(1<<29)
	case seed >= env.FirstValidationSeed:
		return 2<<29 + seed%(1<<29)
	case seed >= 1<<31:
		return seed % (1 << 30)
	}
	return seed
}
