package sensor

import (
	"math"
	"math/bits"
	"slices"

	"github.com/wakegym/wakegym/env"
)

// A Sampler is the one way in which sensors and encoders read a task's field. It takes the fastest
// path that the task offers, and all give the same values.
type Sampler struct {
	field    env.Measurable
	surveyor env.Surveyor // the field, if it is one
	medium   *env.Medium
	channels int
}

// NewSampler returns the sampler of a task whose problem has that medium.
func NewSampler(task env.Task, medium *env.Medium) Sampler {
	s := Sampler{medium: medium, channels: len(medium.Channels())}
	s.field, _ = env.As[env.Measurable](task)
	s.surveyor, _ = s.field.(env.Surveyor)
	return s
}

// Focus returns the place that moving sensors gather round.
func (s *Sampler) Focus() (x, y float64) { return s.field.Focus() }

// Points are positions at which a field is sampled, as x, y, x, y, ...
type Points struct {
	XY []float64
	// Anywhere means that they may lie outside the medium's bounds, where they then have no values.
	// Otherwise the medium must bound or cover each.
	Anywhere bool

	station env.Station // unless nil, it was made for XY
}

// Sample writes a row of channels for each point, with NaN where there is no value. Time t counts from now.
func (s *Sampler) Sample(at *Points, t float64, values []float64) {
	switch {
	case at.station != nil:
		at.station(s.surveyor, t, values)
		return
	case s.surveyor != nil:
		s.surveyor.Survey(at.XY, t, values)
	default:
		for i := range len(at.XY) / 2 {
			if x, y := at.XY[2*i], at.XY[2*i+1]; !at.Anywhere || s.medium.Bounds.Contains(x, y) {
				s.field.Measure(x, y, t, env.Row(values, i, s.channels))
			}
		}
	}
	if at.Anywhere {
		s.blankOutside(at.XY, values)
	}
}

// blankOutside writes NaN for the points beyond the bounds. It lists them first, since no branch could predict them.
func (s *Sampler) blankOutside(points, values []float64) {
	const atOnce = 64
	b := s.medium.Bounds
	for first := 0; first < len(points); first += 2 * atOnce {
		outside, chunk := uint64(0), points[first:min(first+2*atOnce, len(points))]
		for i := len(chunk) - 1; i > 0; i -= 2 {
			x, y := chunk[i-1], chunk[i]
			outside = outside<<1 | uint64(1^bit(b.X0 <= x)&bit(x <= b.X1)&bit(b.Y0 <= y)&bit(y <= b.Y1))
		}
		for ; outside != 0; outside &= outside - 1 {
			row := env.Row(values, first/2+bits.TrailingZeros64(outside), s.channels)
			for c := range row {
				row[c] = math.NaN()
			}
		}
	}
}

// stations returns one for each chunk of positions that never move, which is nil if the field makes none for it.
func (s *Sampler) stations(positions []float64) (stations []env.Station) {
	if s.surveyor == nil {
		return nil
	}
	for chunk := range slices.Chunk(positions, 2*chunkSize) {
		stations = append(stations, s.surveyor.Station(chunk))
	}
	return stations
}
