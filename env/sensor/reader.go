package sensor

import (
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/simd"
)

// A Reader reads sensors on one instance of a task. It allocates only when
// its window grows.
type Reader struct {
	// Window is complete once it has been read into as often as it has steps.
	Window Window

	Sampler
	settings   Settings
	quantities []uint8 // of each channel
	random     *env.Random
	layout     *env.Random
	low, high  float64 // bound the coordinates

	positions     []float64
	chunkStations []env.Station // if any, one for each chunk
	reads         []uint64      // for each sensor, a bit per quantity
	wanted        []float32     // for each sensor and channel, 1 if it is read in this step, and otherwise 0
	// These have a row for each of up to chunkSize sensors. The limits bound the magnitudes.
	measured []float64
	limits   []float32
}

// chunkSize is how many sensors are sampled at once.
const chunkSize = 16

// NewReader returns a reader for a task whose problem has that medium.
func NewReader(task env.Task, medium *env.Medium) *Reader {
	r := &Reader{
		Sampler: NewSampler(task, medium), random: env.NewRandom("sensors", 0), layout: env.NewRandom(layoutStream, 0),
	}
	for i, quantity := range medium.Quantities {
		for range quantity.Channels {
			r.quantities, r.limits = append(r.quantities, uint8(i)), append(r.limits, float32(quantity.Limit))
		}
	}
	r.measured, r.limits = make([]float64, chunkSize*r.channels), slices.Repeat(r.limits, chunkSize)
	return r
}

// Begin sets the sensors up for an episode. The settings must be settled.
func (r *Reader) Begin(s Settings, seed uint64) {
	r.settings, r.chunkStations = s, nil
	r.random.Seed(seed)
	r.low, r.high = coordinateRange(s, r.medium.Bounds)
	r.Window.Resize(s.Window, s.Count, r.channels)
	r.positions, r.reads = Resized(r.positions, 2*s.Count), Resized(r.reads, s.Count)
	r.wanted = Resized(r.wanted, s.Count*r.channels)
	if s.Layout != Surrounding {
		s.place(r.positions, r.medium.Bounds, r.layout)
		r.drawModalities()
	}
}

// drawModalities decides what each sensor reads. A random one reads any set of
// quantities but the empty one, with equal chance.
func (r *Reader) drawModalities() {
	reads := uint64(1)<<len(r.medium.Quantities) - 1
	for i, quantity := range r.medium.Quantities {
		if quantity.Name == r.settings.Modalities {
			reads = 1 << i
		}
	}
	if r.settings.Modalities == RandomModalities {
		r.random.FillBelow(r.reads, reads)
		for i := range r.reads {
			r.reads[i]++
		}
	} else {
		for i := range r.reads {
			r.reads[i] = reads
		}
	}
	r.want(r.wanted, r.reads)
}

// want writes a row for each sensor, with 1 in the channels whose quantities it reads. It needs no branch.
func (r *Reader) want(rows []float32, sensors []uint64) {
	choices, channels := [...]float32{0, 1}, r.channels
	for at, quantity := range r.quantities {
		for _, reads := range sensors {
			rows[at] = choices[reads>>(quantity%64)&1]
			at += channels
		}
	}
}

// Fill reads a whole window that ends at time t, with the focus standing still.
func (r *Reader) Fill(t, focusX, focusY float64) {
	for ago := r.settings.Window - 1; ago >= 0; ago-- {
		r.Read(t-float64(ago)*r.medium.TimeStep, focusX, focusY)
	}
}

// Read adds one step to the window: the field at time t, counted from now.
func (r *Reader) Read(t, focusX, focusY float64) {
	s := &r.settings
	if s.Layout == Surrounding {
		r.surround(focusX, focusY)
		r.drawModalities()
	}
	step := r.Window.advance()
	simd.Narrow(step.Positions, r.positions)
	for first := 0; first < s.Count; first += chunkSize {
		last := min(first+chunkSize, s.Count)
		chunk := Points{XY: r.positions[2*first : 2*last], Anywhere: s.Layout == Surrounding}
		if r.chunkStations != nil {
			chunk.station = r.chunkStations[first/chunkSize]
		}
		r.Sample(&chunk, t, r.measured)
		r.record(first, last, &step)
	}
}

// surround draws each position uniformly from the disc around the focus.
func (r *Reader) surround(focusX, focusY float64) {
	positions, radius, low, high := r.positions, r.settings.Radius, r.low, r.high
	r.random.FillUnitDisc(positions)
	for i := 0; i+1 < len(positions); i += 2 {
		positions[i] = clamp(focusX+radius*positions[i], low, high)
		positions[i+1] = clamp(focusY+radius*positions[i+1], low, high)
	}
}

// record stores what the sensors from first to last have measured.
func (r *Reader) record(first, last int, step *Window) {
	if s := &r.settings; s.Layout == Faulty || s.Noise > 0 {
		r.disturb(first, last)
	}
	from, to := first*r.channels, last*r.channels
	simd.Narrow(step.Values[from:to], r.measured)
	simd.MaskReadings(step.Values[from:to], step.Mask[from:to], r.wanted[from:to], r.limits)
}

// disturb draws the faults and the noise of the sensors from first to last.
func (r *Reader) disturb(first, last int) {
	s, wanted := &r.settings, r.wanted[first*r.channels:]
	var working [chunkSize]uint64
	for i, reads := range r.reads[first:last] {
		if s.Layout == Faulty {
			reads *= uint64(bit(r.random.Float64() >= s.FaultRate))
		}
		working[i] = reads
		for c := 0; c < r.channels && s.Noise > 0; c++ {
			if value := &r.measured[i*r.channels+c]; reads>>r.quantities[c]&1 == 1 && !math.IsNaN(*value) {
				*value += s.Noise * r.random.NormFloat64()
			}
		}
	}
	if s.Layout == Faulty {
		r.want(wanted, working[:last-first])
	}
}

func bit(set bool) uint32 {
	if set {
		return 1
	}
	return 0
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
