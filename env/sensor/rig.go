package sensor

import (
	"math"

	"github.com/wakegym/wakegym/env"
)

// A Rig is a set of sensors on one instance of a task. It allocates only when
// its window grows.
type Rig struct {
	// Window is complete once it has been read into as often as it has steps.
	Window Window

	settings  Settings
	field     env.Measurable
	medium    *env.Medium
	random    *env.Random
	layout    *env.Random
	low, high float64 // bound the coordinates

	positions []float64
	reads     []uint64 // for each sensor, a bit per quantity
	measured  []float64
}

// NewRig returns a rig for a field and its medium, which it does not change.
func NewRig(field env.Measurable, medium *env.Medium) *Rig {
	return &Rig{
		field: field, medium: medium, measured: make([]float64, len(medium.Channels())),
		random: env.NewRandom("sensors", 0), layout: env.NewRandom("sensor layout", 0),
	}
}

// Begin sets the sensors up for an episode. The settings must be settled.
func (r *Rig) Begin(s Settings, seed uint64) {
	r.settings = s
	r.random.Seed(seed)
	r.low, r.high = reach(s, r.medium.Bounds)
	r.Window.Resize(s.Window, s.Count, len(r.measured))
	r.positions, r.reads = resized(r.positions, 2*s.Count), resized(r.reads, s.Count)
	switch {
	case s.Layout == Surrounding:
		return
	case len(s.Positions) > 0:
		copy(r.positions, s.Positions)
	case s.Layout == Faulty:
		grid(r.positions, r.medium.Bounds)
	default:
		r.layout.Seed(uint64(s.LayoutSeed))
		Scatter(r.positions, r.medium.Bounds, r.layout)
	}
	r.drawModalities()
}

// drawModalities decides what each sensor reads. A random one reads any set of
// quantities but the empty one, with equal chance.
func (r *Rig) drawModalities() {
	reads := uint64(1)<<len(r.medium.Quantities) - 1
	for i, quantity := range r.medium.Quantities {
		if quantity.Name == r.settings.Modalities {
			reads = 1 << i
		}
	}
	for i := range r.reads {
		if r.reads[i] = reads; r.settings.Modalities == RandomModalities {
			r.reads[i] = 1 + r.random.Uint64N(reads)
		}
	}
}

// Fill reads a whole window that ends at time t, with the focus standing still.
func (r *Rig) Fill(t, focusX, focusY float64) {
	for ago := r.settings.Window - 1; ago >= 0; ago-- {
		r.Read(t-float64(ago)*r.medium.TimeStep, focusX, focusY)
	}
}

// Read adds one step to the window: the field at time t, counted from now.
func (r *Rig) Read(t, focusX, focusY float64) {
	s := &r.settings
	if s.Layout == Surrounding {
		for i := range s.Count {
			r.positions[2*i], r.positions[2*i+1] = r.near(focusX, focusY)
		}
		r.drawModalities()
	}
	step := r.Window.advance()
	clear(step.Values)
	clear(step.Mask)
	for i := range s.Count {
		x, y := r.positions[2*i], r.positions[2*i+1]
		step.Positions[2*i], step.Positions[2*i+1] = float32(x), float32(y)
		failed := s.Layout == Faulty && r.random.Float64() < s.FaultRate
		if !failed && r.medium.Bounds.Contains(x, y) {
			r.field.Measure(x, y, t, r.measured)
			r.record(r.reads[i], env.Row(step.Values, i, step.Channels), env.Row(step.Mask, i, step.Channels))
		}
	}
}

// near draws a point uniformly from the disc around the focus. Rejection takes
// half the time of a sine and a cosine.
func (r *Rig) near(focusX, focusY float64) (x, y float64) {
	for {
		dx, dy := r.random.Uniform(-1, 1), r.random.Uniform(-1, 1)
		if dx*dx+dy*dy < 1 {
			return clamp(focusX+r.settings.Radius*dx, r.low, r.high), clamp(focusY+r.settings.Radius*dy, r.low, r.high)
		}
	}
}

// record keeps what a sensor reads of the latest measurement.
func (r *Rig) record(reads uint64, values, mask []float32) {
	channel := 0
	for i := range r.medium.Quantities {
		quantity := &r.medium.Quantities[i]
		for range quantity.Channels {
			if value := r.measured[channel]; reads>>i&1 == 1 && !math.IsNaN(value) {
				if r.settings.Noise > 0 {
					value += r.settings.Noise * r.random.NormFloat64()
				}
				values[channel], mask[channel] = float32(clamp(value, -quantity.Limit, quantity.Limit)), 1
			}
			channel++
		}
	}
}

func clamp(x, low, high float64) float64 {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}
