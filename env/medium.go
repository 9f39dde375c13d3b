package env

// A Measurable is a Task with a field that sensors can read. That is all it
// needs to get the observations "sensors" and "latent".
type Measurable interface {
	// Medium describes the field. It is the same for every instance.
	Medium() Medium
	// Measure writes each channel's value at a point that the medium bounds or covers,
	// or NaN where there is none, as inside a solid. Time t counts from now.
	// Unless the medium is passive, t is 0, or negative straight after Reset.
	Measure(x, y, t float64, values []float64)
	// Focus is the place that moving sensors gather round.
	Focus() (x, y float64)
	// ObserveBlind is Observe for an observation of Medium.Blind alone.
	ObserveBlind(obs []float32, info []float64)
}

// A Surveyor is a Measurable that reads many points faster together. It adds speed alone:
// whoever reads a field does so through a sensor.Sampler, which uses these methods if they are there.
type Surveyor interface {
	// Survey is Measure for each of the positions, given as x, y, x, y, ..., with a
	// row of values for each. Some may lie where Measure is not asked; their rows are ignored.
	Survey(positions []float64, t float64, values []float64)
	// Station prepares for many surveys of the same few positions, or returns nil if that gains nothing,
	// or would take more than StationBytes beside what the field's data may keep for all its users.
	Station(positions []float64) Station
}

// A Station is Survey at the positions that it was made for, by any instance of
// the same problem. It is safe for concurrent use.
type Station func(instance Surveyor, t float64, values []float64)

// StationBytes is the most memory that a [Station] holds.
const StationBytes = 200_000

// A Medium describes a field over a rectangle.
type Medium struct {
	Bounds     Rect
	Quantities []Quantity
	// TimeStep is the time that passes in a step.
	TimeStep float64
	// Passive means that actions do not change the field, which can therefore be
	// measured at any time.
	Passive bool
	// Stationary means that a longer episode shows nothing new, although actions change the field.
	// Otherwise an encoder serves episodes only up to the length that it met.
	Stationary bool
	// Mirror, unless nil, says that the field's mirror image in y = 0 is as likely as the field itself,
	// and holds the sign that each channel takes in it.
	Mirror []float32
	// Physics holds whatever else decides how the field behaves. An encoder
	// serves the medium only if it was trained with each of these values.
	Physics map[string]string
	// Source, unless empty, identifies the stored flow that the field comes from. An encoder serves
	// other sources too, with a caveat.
	Source string
	// Covers tells whether a sensor at a point can ever read a quantity, given by its index. It lets
	// users place sensors beyond Bounds. If it is nil, all within Bounds is covered and nothing else.
	Covers func(x, y float64, quantity int) bool

	// Blind is what the agent observes beside its sensors.
	Blind Fields
	// SensorRadius is the default reach of moving sensors around the focus.
	SensorRadius float64
	// Felt, unless empty, names the quantity that acts on the agent at the focus.
	// The observation "estimate" gives a decoder's value of it.
	Felt string
}

// A Quantity is a group of channels that a sensor reads together or not at all.
type Quantity struct {
	Name     string   `json:"name"`
	Channels []string `json:"channels"`
	// Limit bounds the magnitude of each channel.
	Limit float64 `json:"limit"`
	// Gauge means that only differences from place to place matter, as with the
	// pressure of an incompressible flow.
	Gauge bool `json:"gauge,omitempty"`
}

// Channels lists the channels of all quantities, in the order of Measure.
func (m Medium) Channels() []string {
	var names []string
	for _, quantity := range m.Quantities {
		names = append(names, quantity.Channels...)
	}
	return names
}
