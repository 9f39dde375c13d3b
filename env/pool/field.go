package pool

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
)

// fieldChunk is how many points are read at a time. It bounds a decoder's memory, and the time to give up.
const fieldChunk = 256

// FieldScratchBytes covers the memory in which one thread reads that many.
const FieldScratchBytes = 4 << 20

// Field implements [env.Oracle].
func (p *Pool) Field(query env.FieldQuery) (env.FieldValues, error) {
	query.Source = cmp.Or(query.Source, env.TrueField)
	if err := p.checkField(query); err != nil {
		return env.FieldValues{}, err
	}
	var slots []int
	field := env.FieldValues{Channels: p.problem.Medium.Channels(), Bounds: p.problem.Medium.Bounds}
	for i := range p.slots {
		if query.Mask != nil && !query.Mask[i] {
			continue
		}
		if err := p.checkStarted(i); err != nil {
			return env.FieldValues{}, err
		}
		variant := p.problem.Variant(p.slots[i].Seed)
		if _, decodes := env.As[env.Reconstructor](p.slots[i].task); query.Source == env.Reconstruction && !decodes {
			return env.FieldValues{}, env.Errorf(env.Unsupported, "the task of slot %d has no decoder", i)
		}
		if !slices.Equal(variant.Medium.Channels(), field.Channels) {
			return env.FieldValues{}, env.Errorf(env.Unsupported, "the field's channels differ between the varied options")
		}
		own := variant.Medium.Bounds
		if slots != nil {
			own = own.Union(field.Bounds)
		}
		slots, field.Bounds = append(slots, i), own
	}
	rowSize := len(query.Points) / 2 * len(field.Channels)
	field.Values = make([]float32, len(slots)*rowSize)
	p.team.Run(len(slots), func(k int) {
		p.readField(slots[k], query, env.Row(field.Values, k, rowSize))
	})
	return field, context.Cause(p.ctx)
}

func (p *Pool) checkField(query env.FieldQuery) error {
	spec := &p.problem.Spec
	switch {
	case query.Source != env.TrueField && query.Source != env.Reconstruction:
		return env.Errorf(env.BadValue, "source must be %s or %s, not %s",
			env.TrueField, env.Reconstruction, errtext.Show(string(query.Source)))
	case p.problem.Medium == nil:
		return env.Errorf(env.Unsupported, "%s has no field to read", spec.ID)
	case query.Source == env.Reconstruction && (spec.Encoder == nil || spec.Observation.Offset(env.LatentField) < 0):
		return env.Errorf(env.Unsupported, "a reconstruction needs an encoder; make the batch with observe=latent")
	case len(query.Points)%2 != 0:
		return env.Errorf(env.BadShape, "points: %d numbers are not pairs of x and y", len(query.Points))
	}
	for i, coordinate := range query.Points {
		if math.IsNaN(coordinate) || math.IsInf(coordinate, 0) {
			return env.Errorf(env.BadValue, "points: point %d: %v is not finite", i/2, coordinate)
		}
	}
	return env.CheckCount("mask", query.Mask, len(p.slots))
}

// readField fills one slot's row. A reconstruction has no value where the true field has none.
func (p *Pool) readField(slot int, query env.FieldQuery, row []float32) {
	s := &p.slots[slot]
	field, medium := innermostField(s.task), p.problem.Variant(s.Seed).Medium
	channels := len(medium.Channels())
	reconstructor, _ := env.As[env.Reconstructor](s.task)
	truth, estimates := make([]float64, channels), make([]float64, min(len(row), fieldChunk*channels))
	for points := range slices.Chunk(query.Points, 2*fieldChunk) {
		if p.ctx.Err() != nil {
			return
		}
		if query.Source == env.Reconstruction {
			// The observation's own, which may be older than the task's.
			latent := env.Row(p.obs, slot, p.obsSize)[p.problem.Spec.Observation.Offset(env.LatentField):]
			reconstructor.Reconstruct(latent, points, estimates)
		}
		for i := range len(points) / 2 {
			measure(field, medium, points[2*i], points[2*i+1], truth)
			for c, value := range truth {
				if query.Source == env.Reconstruction && !math.IsNaN(value) {
					value = estimates[i*channels+c]
				}
				row[c] = float32(value)
			}
			row = row[channels:]
		}
	}
}

// innermostField returns the field itself, where a wrapper might show sensors an altered one.
func innermostField(task env.Task) env.Measurable {
	field, _ := env.As[env.Measurable](task)
	for wrapper, wraps := field.(env.Wrapper); wraps; wrapper, wraps = field.(env.Wrapper) {
		inner, found := env.As[env.Measurable](wrapper.Unwrap())
		if !found {
			break
		}
		field = inner
	}
	return field
}

// measure writes the present channels at any point, with NaN for those that the medium neither bounds nor covers.
func measure(field env.Measurable, medium *env.Medium, x, y float64, values []float64) {
	bounded, measured, first := medium.Bounds.Contains(x, y), false, 0
	for q, quantity := range medium.Quantities {
		known := bounded || medium.Covers != nil && medium.Covers(x, y, q)
		if known && !measured {
			field.Measure(x, y, 0, values)
			measured = true
			fillNaN(values[:first])
		}
		if !known {
			fillNaN(values[first:][:len(quantity.Channels)])
		}
		first += len(quantity.Channels)
	}
}

func fillNaN(values []float64) {
	for i := range values {
		values[i] = math.NaN()
	}
}
