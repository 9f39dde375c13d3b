package sensor

import (
	"fmt"
	"slices"

	"github.com/wakegym/wakegym/env"
)

// HistoryOption declares the length that [WithHistory] takes.
func HistoryOption() env.Option {
	return env.Option{
		Name: "history", Type: env.Int, Default: 1, Min: 1, Max: 256, Observes: true,
		Help: "how many of the latest observations the agent gets, with the actions between them",
	}
}

// A history is the filter that adds earlier observations and actions to the present observation.
type history struct {
	past    int   // the number of earlier steps
	sizes   []int // of each field of the present observation
	actions env.Fields
}

// WithHistory returns the problem whose agent gets its last few observations, and the actions between them.
// The present observation comes first, as it is. A field for the past of each of its fields follows, oldest first, and
// then one for the actions. Steps from before the reset repeat the first observation, and have actions of 0.
func WithHistory(inner env.Problem, length int) (env.Problem, error) {
	if length <= 1 {
		return inner, nil
	}
	h := &history{past: length - 1, actions: inner.Spec.Action}
	var past env.Fields
	for _, f := range inner.Spec.Observation {
		h.sizes = append(h.sizes, f.Size())
		f.Shape, f.Help = slices.Concat([]int{h.past}, f.Shape), f.Name+" at the earlier steps, oldest first"
		f.Name = env.PastPrefix + f.Name
		past = append(past, f)
	}
	actions := env.FloatField(env.PastPrefix+"actions", 0, 0,
		"the action that followed each earlier observation, clipped to its bounds", h.past, h.actions.Size())
	for _, f := range h.actions {
		actions.Low, actions.High = min(actions.Low, f.Low), max(actions.High, f.High)
	}
	fields := slices.Concat(inner.Spec.Observation, past, env.Fields{actions})
	for i, f := range fields {
		if fields[:i].Offset(f.Name) >= 0 {
			return inner, fmt.Errorf("option history would give the observation two fields named %s", f.Name)
		}
	}
	return filtered(inner, fields, h, fields.Size()), nil
}

func (h *history) begin(s *filterState, obs []float32) {
	rest := s.values[copy(s.values, obs):]
	for _, size := range h.sizes {
		for range h.past {
			rest = rest[copy(rest, obs[:size]):]
		}
		obs = obs[size:]
	}
	clear(rest)
}

func (h *history) add(s *filterState, action, obs []float32) {
	present, rest := s.values[:len(obs)], s.values[len(obs):]
	for _, size := range h.sizes {
		push(rest[:h.past*size], present[:size])
		present, rest = present[size:], rest[h.past*size:]
	}
	copy(s.values, obs)
	latest := push(rest, action)
	for _, f := range h.actions {
		for i, x := range latest[:f.Size()] {
			latest[i] = float32(clamp(float64(x), f.Low, f.High))
		}
		latest = latest[f.Size():]
	}
}

func (*history) settle(*filterState) {}

// push drops the first row of a table, and returns the copy of a new one that it puts last.
func push(table, row []float32) []float32 {
	last := table[copy(table, table[len(row):]):]
	copy(last, row)
	return last
}
