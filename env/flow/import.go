package flow

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/wakegym/wakegym/env/flow/record"
)

// Once is the value of [Settings.Period] that plays a record once, whatever it shows.
const Once = -1

// Settings say how a record becomes a flow. All are in the units of the record;
// if that names the unit of its pressure, Density is in kg/m³.
type Settings struct {
	Reynolds float64
	// Length, Velocity and Density become 1. Zero stands for 1.
	Length, Velocity, Density float64
	// Origin is the x and y that become 0.
	Origin [2]float64
	// Period is that of the record, or [Once], or 0 to detect it.
	Period float64
	// Cylinder makes the disc of diameter 1 at the origin solid.
	Cylinder bool
}

// Check refuses settings that suit no record.
func (s Settings) Check() error {
	names := []string{"Reynolds number", "length", "velocity", "density"}
	for k, value := range []float64{s.Reynolds, cmp.Or(s.Length, 1), cmp.Or(s.Velocity, 1), cmp.Or(s.Density, 1)} {
		if !positive(value) {
			return fmt.Errorf("the %s must be positive, not %v", names[k], value)
		}
	}
	if s.Period != 0 && s.Period != Once && !positive(s.Period) {
		return fmt.Errorf("the period must be positive, not %v", s.Period)
	}
	if !(math.Abs(s.Origin[0])+math.Abs(s.Origin[1]) < math.Inf(1)) {
		return fmt.Errorf("the origin must be finite, not %v", s.Origin)
	}
	return nil
}

// A Report tells what [Import] did to a record.
type Report struct {
	// SolidNodes counts the nodes whose velocity is missing in at least half the frames.
	SolidNodes int
	// Filled counts the values in the fluid that were missing, and were interpolated.
	Filled int
	// OnceBecause says why the flow is not periodic, unless it is.
	OnceBecause string
	// Misfit is the rms difference between the record's velocity and its loop, as a
	// share of the rms oscillation of the record.
	Misfit float64
}

// Import makes a flow of a record. The flow takes over the record's memory, so the
// caller must not use that again.
func Import(r *record.Record, s Settings) (*Flow, Report, error) {
	var report Report
	if err := cmp.Or(s.Check(), record.CheckSize(len(r.X), len(r.Y), len(r.T))); err != nil {
		return nil, report, err
	}
	t := &tape{tapeHeader: tapeHeader{Version: tapeVersion, Reynolds: s.Reynolds}, Record: r}
	if err := t.mend(&report); err != nil {
		return nil, report, err
	}
	perTime := t.rescale(s)
	if err := t.check(); err != nil {
		return nil, report, fmt.Errorf("in units of the given length and velocity, %w", err)
	}
	if s.Period == Once {
		report.OnceBecause = "that was asked for"
	} else if err := t.loop(s.Period, perTime, &report); err != nil {
		return nil, report, err
	}
	if t.Pressure != nil {
		t.Flags |= flagPressure
	}
	if s.Cylinder {
		t.Flags |= flagCylinder
	}
	t.NX, t.NY, t.Frames = uint32(len(t.X)), uint32(len(t.Y)), uint32(len(t.T))
	checksum, err := t.writeParts(io.Discard)
	if err != nil {
		return nil, report, err
	}
	return t.flow(checksum), report, nil
}

// rescale converts the units, and returns the factor for intervals of time.
func (t *tape) rescale(s Settings) (perTime float64) {
	length, velocity := cmp.Or(s.Length, 1), cmp.Or(s.Velocity, 1)
	perTime = cmp.Or(t.Reach, 1) * velocity / length
	shift(t.X, s.Origin[0], 1/length)
	shift(t.Y, s.Origin[1], 1/length)
	shift(t.T, t.T[0], perTime)
	shift(t.Velocity, 0, 1/velocity)
	shift(t.Pressure, 0, cmp.Or(t.Head, 1)/(cmp.Or(s.Density, 1)*velocity*velocity))
	// The offset of an absolute pressure would swamp the changes that a sensor reads.
	if t.Pressure != nil {
		if lo, hi := float64(slices.Min(t.Pressure)), float64(slices.Max(t.Pressure)); max(lo, -hi) > hi-lo {
			shift(t.Pressure, (lo+hi)/2, 1)
		}
	}
	return perTime
}

func shift[T float32 | float64](values []T, zero, scale float64) {
	for k, value := range values {
		values[k] = T((float64(value) - zero) * scale)
	}
}

// Export returns a copy of the flow's frames, with NaN at its solid nodes. Those of
// a periodic flow are one period, and the last is the first again.
func (f *Flow) Export() *record.Record {
	r := &record.Record{X: slices.Clone(f.x.nodes), Y: slices.Clone(f.y.nodes), Velocity: slices.Clone(f.velocity()), Reach: 1, Head: 1}
	if r.T = evenTimes(f.duration, f.frames); f.times != nil {
		copy(r.T, f.times.nodes)
	}
	if f.HasPressure() {
		r.Pressure = slices.Clone(f.pressure())
	}
	for node := range r.Nodes() {
		if f.Solid(r.X[node/len(r.Y)], r.Y[node%len(r.Y)]) {
			for _, s := range channelsAt(r, node) {
				s.fill(float32(math.NaN()))
			}
		}
	}
	return r
}

func evenTimes(duration float64, frames int) []float64 {
	times := make([]float64, frames)
	for k := range times {
		times[k] = duration * (float64(k) / float64(frames-1))
	}
	return times
}
