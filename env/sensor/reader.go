package sensor

import (
	"math"

	"github.com/wakegym/wakegym/env"
)

// A Reader reads sensors on one instance of a task. It allocates only when
// its window grows.
type Reader struct {
	// Window is complete once it has been read into as often as it has steps.
	Window Window

	Sampler
	settings  Settings
	limits    []channel
	random    *env.Random
	layout    *env.Random
	low, high float64 // bound the coordinates

	positions     []float64
	chunkStations []env.Station // if any, one for each chunk
	reads         []uint64      // for each sensor, a bit per quantity
	measured      []float64     // a row for each of up to chunkSize sensors
}

// A channel holds the index of its quantity, and the bound on its magnitude.
type channel struct {
	quantity uint8
	limit    float64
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
			r.limits = append(r.limits, channel{uint8(i), quantity.Limit})
		}
	}
	r.measured = make([]float64, chunkSize*r.channels)
	return r
}

// Begin sets the sensors up for an episode. The settings must be settled.
func (r *Reader) Begin(s Settings, seed uint64) {
	r.settings, r.chunkStations = s, nil
	r.random.Seed(seed)
	r.low, r.high = coordinateRange(s, r.medium.Bounds)
	r.Window.Resize(s.Window, s.Count, r.channels)
	r.positions, r.reads = Resized(r.positions, 2*s.Count), Resized(r.reads, s.Count)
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
	random := r.settings.Modalities == RandomModalities
	for i := range r.reads {
		r.reads[i] = reads
		if random {
			r.reads[i] = 1 + r.random.Uint64N(reads)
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
	for i, coordinate := range r.positions {
		step.Positions[i] = float32(coordinate)
	}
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
// Rejection takes half the time of a sine and a cosine.
func (r *Reader) surround(focusX, focusY float64) {
	radius := r.settings.Radius
	for i := 0; i < len(r.positions); {
		dx, dy := r.random.Uniform(-1, 1), r.random.Uniform(-1, 1)
		r.positions[i] = clamp(focusX+radius*dx, r.low, r.high)
		r.positions[i+1] = clamp(focusY+radius*dy, r.low, r.high)
		i += 2 * int(bit(dx*dx+dy*dy < 1))
	}
}

// record stores what the sensors from first to last have measured. A branch predictor cannot
// guess which values are masked, so it selects them with bits.
func (r *Reader) record(first, last int, step *Window) {
	s, size := &r.settings, (last-first)*r.channels
	measured, values, mask := r.measured[:size], step.Values[first*r.channels:][:size], step.Mask[first*r.channels:][:size]
	faulty, at := s.Layout == Faulty, 0
	for _, reads := range r.reads[first:last] {
		if faulty {
			reads *= uint64(bit(r.random.Float64() >= s.FaultRate))
		}
		for _, c := range r.limits {
			value := measured[at]
			read := uint32(reads>>(c.quantity%64)) & bit(!math.IsNaN(value))
			if s.Noise > 0 && read == 1 {
				value += s.Noise * r.random.NormFloat64()
			}
			values[at], mask[at] = orZero(float32(clamp(value, -c.limit, c.limit)), read), orZero(1, read)
			at++
		}
	}
}

func bit(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}

// orZero is x if keep is 1, and 0 if keep is 0.
func orZero(x float32, keep uint32) float32 { return math.Float32frombits(math.Float32bits(x) & -keep) }

func clamp(x, low, high float64) float64 {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}
