package protocol

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
	"github.com/wakegym/wakegym/internal/simd"
)

func (p *parser) source(value any) env.FieldSource {
	if value == nil {
		return env.TrueField
	}
	source, ok := value.(string)
	p.expect(ok, "source", "a string", value)
	return env.FieldSource(source)
}

// points converts a bin, a flat array, or an array of pairs.
func (p *parser) points(value any) (points []float64) {
	if data, binary := value.([]byte); binary || value == nil {
		if len(data)%8 != 0 {
			p.fail(env.BadShape, "points: %d bytes are not a whole number of float64", len(data))
		}
		return fromBytes(points, data)
	}
	list, ok := value.([]any)
	p.expect(ok, "points", "bin or an array", value)
	for i, entry := range list {
		numbers, pair := entry.([]any)
		if pair != isList(list[0]) || pair && len(numbers) != 2 {
			p.fail(env.BadShape, "points: entry %d: the entries must be all numbers or all pairs", i)
			return nil
		} else if !pair {
			numbers = list[i : i+1]
		}
		for _, number := range numbers {
			x, ok := env.Number(number)
			if !ok {
				p.fail(env.BadValue, "points: entry %d: must be a number, not %s", i, errtext.Show(number))
				return nil
			}
			points = append(points, x)
		}
	}
	return points
}

// FieldValues answers Field.
type FieldValues struct {
	Reply
	Channels []string  `json:"channels"`
	Bounds   []float64 `json:"bounds"`
	Values   []byte    `json:"values"`
}

// NewFieldValues returns the reply that carries f, whose values it shares.
func NewFieldValues(f env.FieldValues) FieldValues {
	bounds := []float64{f.Bounds.X0, f.Bounds.Y0, f.Bounds.X1, f.Bounds.Y1}
	return FieldValues{Channels: f.Channels, Bounds: bounds, Values: bytesOf(f.Values)}
}

// Read returns the reply's contents, or an error unless they are for that many slots and points.
func (f FieldValues) Read(slots, points int) (env.FieldValues, error) {
	if len(f.Channels) == 0 || len(f.Bounds) != 4 || !(f.Bounds[0] < f.Bounds[2] && f.Bounds[1] < f.Bounds[3]) {
		return env.FieldValues{}, errors.New("a field needs channels, and the bounds of a rectangle")
	}
	if want := 4 * slots * points * len(f.Channels); len(f.Values) != want {
		return env.FieldValues{}, fmt.Errorf("values has %d bytes, not %d", len(f.Values), want)
	}
	bounds := env.Rect{X0: f.Bounds[0], Y0: f.Bounds[1], X1: f.Bounds[2], Y1: f.Bounds[3]}
	return env.FieldValues{Channels: f.Channels, Bounds: bounds, Values: fromBytes[float32](nil, f.Values)}, nil
}

// Plans answers Plan.
type Plans struct {
	Reply
	Plans       [][]byte `json:"plans"`
	Unreachable []byte   `json:"unreachable"`
}

// NewPlans returns the reply that carries the plans, whose actions it shares.
func NewPlans(plans []env.Plan) Plans {
	reply := Plans{Plans: make([][]byte, len(plans)), Unreachable: make([]byte, len(plans))}
	for slot, plan := range plans {
		if plan.Actions != nil {
			reply.Plans[slot] = bytesOf(plan.Actions)
		}
		if plan.Unreachable {
			reply.Unreachable[slot] = 1
		}
	}
	return reply
}

// Read returns the reply's contents, or an error unless each selected slot, and no other, has rows of actions.
func (p Plans) Read(selected []bool, actionSize int) ([]env.Plan, error) {
	if len(p.Plans) != len(selected) || len(p.Unreachable) != len(selected) || slices.Max(p.Unreachable) > 1 {
		return nil, fmt.Errorf("plans and unreachable must each have %d entries, the second all 0 or 1", len(selected))
	}
	plans := make([]env.Plan, len(selected))
	for slot, data := range p.Plans {
		plans[slot] = env.Plan{Actions: fromBytes[float32](nil, data), Unreachable: p.Unreachable[slot] == 1}
		if len(data) > 0 != selected[slot] || len(data)%(4*actionSize) != 0 || !simd.Finite(plans[slot].Actions) {
			return nil, fmt.Errorf("plans: slot %d: a selected slot, and no other, must have rows of finite actions", slot)
		}
	}
	return plans, nil
}
