package sensor

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/wakegym/wakegym/env"
)

// An Array is a set of sensors on a problem's field. It never changes.
type Array struct {
	Settings Settings
	// Inner is the problem without the sensors, and Medium is its field.
	Inner  env.Problem
	Medium *env.Medium

	spec env.Spec
	kept [][2]int // the runs of the inner observation that hold the medium's Blind fields

	makeStations sync.Once
	stations     []env.Station
}

// maxQuantities is the number of bits in which a reader keeps a sensor's modalities.
const maxQuantities = 63

// NewArray puts sensors, with resolved values of [Options], on a problem.
func NewArray(inner env.Problem, resolved env.Values) (*Array, error) {
	m := inner.Medium
	if m == nil {
		return nil, errors.New("the task has no field for sensors to read")
	}
	unlimited := slices.ContainsFunc(m.Quantities, func(q env.Quantity) bool { return !(q.Limit > 0) })
	spanned := m.TimeStep > 0 && m.Bounds.X0 < m.Bounds.X1 && m.Bounds.Y0 < m.Bounds.Y1
	if len(m.Channels()) == 0 || len(m.Quantities) > maxQuantities || unlimited || !spanned {
		return nil, errors.New("the task's medium needs bounds, a time step, and 1 to 63 quantities, each with a limit")
	}
	s, err := Settle(resolved)
	if err != nil {
		return nil, err
	}
	a := &Array{Settings: s, Inner: inner, Medium: m, spec: inner.Spec}
	for _, f := range m.Blind {
		at := inner.Spec.Observation.Offset(f.Name)
		a.kept = append(a.kept, [2]int{at, at + f.Size()})
	}
	limit, channels := 0.0, m.Channels()
	for _, quantity := range m.Quantities {
		limit = max(limit, quantity.Limit)
	}
	low, high := coordinateRange(s, m.Bounds)
	help := strings.Join(channels, ", ") + " by step, oldest first, and by sensor; 0 where masked"
	a.spec.Observation = slices.Concat(m.Blind, env.Fields{
		env.FloatField("readings", -limit, limit, help, s.Window, s.Count, len(channels)),
		env.FloatField("positions", low, high, "the x and y of each reading", s.Window, s.Count, 2),
		env.BoolField("mask", "which values were read", s.Window, s.Count, len(channels)),
	})
	return a, s.checkReadable(m)
}

// readerOverhead covers a reader's own fields and its random streams.
const readerOverhead = 512

// Problem returns the problem of the tasks with sensors. Each is a [*Task].
func (a *Array) Problem() env.Problem {
	s, channels := &a.Settings, len(a.Medium.Channels())
	p := env.Wrap(a.Inner, a.spec, a.wrap)
	p.Bytes += readerOverhead + 4*(a.Inner.Spec.Observation.Size()+a.spec.Observation.Size()) +
		(24+4*channels)*s.Count + 12*chunkSize*channels
	if s.Layout != Surrounding {
		p.SharedBytes += (s.Count + chunkSize - 1) / chunkSize * env.StationBytes
	}
	return p
}
