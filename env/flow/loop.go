package flow

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/wakegym/wakegym/env/flow/period"
	"github.com/wakegym/wakegym/env/flow/record"
	"github.com/wakegym/wakegym/internal/simd"
)

// loop makes the tape one period long, if it has a period: the given one, or if
// that is 0, the one that it shows. perTime converts from the record's unit of time.
func (t *tape) loop(given, perTime float64, report *Report) error {
	found := period.Finding{Period: given * perTime}
	if given == 0 {
		found = period.Find(t.T, t.probes())
	} else if rival := period.Rival(t.T, t.probes(), found.Period); rival != 0 {
		return fmt.Errorf("the record's period is %.6g in the unit of t, and a loop of %v would average most of its oscillation away", rival/perTime, given)
	}
	if found.Period == 0 {
		report.OnceBecause = found.Reason
		return nil
	}
	t.Flags |= flagPeriodic
	if !found.Closed {
		var err error
		if report.Misfit, err = t.fit(found.Period); err != nil {
			return err
		}
	}
	for node := range t.Nodes() {
		for _, s := range channelsAt(t.Record, node) {
			if s.frames() > 0 {
				*s.at(s.frames() - 1) = *s.at(0)
			}
		}
	}
	return t.check()
}

// probes returns copies of u and v at a bounded number of nodes in the fluid.
func (t *tape) probes() (probes [][]float64) {
	const mostSeries, mostValues = 2000, 1 << 21
	for _, node := range rand.New(rand.NewPCG(5, 6)).Perm(t.Nodes()) {
		if len(probes) >= min(mostSeries, mostValues/len(t.T)) {
			break
		} else if t.solid[node] == 1 {
			continue
		}
		at := channelsAt(t.Record, node)
		for _, s := range at[:channelP] {
			probe := make([]float64, len(t.T))
			for frame := range probe {
				probe[frame] = float64(*s.at(frame))
			}
			probes = append(probes, probe)
		}
	}
	return probes
}

// fit replaces each series by one period of the Fourier series that fits all its
// frames best. That loops without a jump, and averages noise over the cycles. It
// returns [Report.Misfit].
func (t *tape) fit(length float64) (misfit float64, err error) {
	// leastWaves keeps the interpolation between frames close to a lone harmonic.
	// Up to roomForFrames samples, a loop may have more frames than its record.
	const leastWaves, roomForFrames = 8, 1 << 23
	harmonics := period.Harmonics(t.T, length)
	if harmonics < 1 {
		return 0, fmt.Errorf("%d frames over %.4g periods do not cover a cycle closely enough to loop", len(t.T), t.T[len(t.T)-1]/length)
	}
	frames := min(framesPerShortestWave*max(harmonics, leastWaves)+1, max(len(t.T), roomForFrames/t.Nodes()))
	looped := &record.Record{X: t.X, Y: t.Y, T: evenTimes(length, frames)}
	if samples := t.Nodes() * frames; frames > len(t.T) {
		if looped, err = record.New(t.X, t.Y, looped.T, t.Pressure != nil); err != nil {
			return 0, err
		}
	} else if looped.Velocity = t.Velocity[:2*samples]; t.Pressure != nil {
		// A node's loop lands on frames that have been read already.
		looped.Pressure = t.Pressure[:samples]
	}

	recorded := waveTable(t.T, length, harmonics)
	var normal, inverse mat.Dense
	normal.Mul(recorded, recorded.T())
	if err := inverse.Solve(&normal, recorded); err != nil {
		return 0, fmt.Errorf("fitting a loop: %w", err)
	}
	analysis, replay, synthesis := single(inverse.T()), single(recorded), single(waveTable(looped.T, length, harmonics))
	rows := func(columns int) simd.Matrix { return simd.Dense(make([]float32, channels*columns), channels, columns) }
	given, terms, fitted, loop := rows(len(t.T)), rows(analysis.Cols), rows(len(t.T)), rows(frames)
	var missed, oscillation float64
	for node := range t.Nodes() {
		for channel, s := range channelsAt(t.Record, node) {
			for frame, row := 0, given.Row(channel); frame < s.frames(); frame++ {
				row[frame] = *s.at(frame)
			}
		}
		simd.Gemm(terms, given.View(), analysis, simd.Fused{})
		simd.Gemm(fitted, terms.View(), replay, simd.Fused{})
		simd.Gemm(loop, terms.View(), synthesis, simd.Fused{})
		for channel, s := range channelsAt(looped, node) {
			for frame, value := range loop.Row(channel)[:s.frames()] {
				*s.at(frame) = value
			}
		}
		for channel := range channelP {
			mean, fit := terms.Row(channel)[0], fitted.Row(channel)
			for frame, value := range given.Row(channel) {
				miss, swing := float64(value-fit[frame]), float64(value-mean)
				missed, oscillation = missed+miss*miss, oscillation+swing*swing
			}
		}
	}
	t.Record = looped
	return math.Sqrt(missed / max(oscillation, missed, math.SmallestNonzeroFloat64)), nil
}

// waveTable has a row for each term of a Fourier series, and a column for each time.
func waveTable(times []float64, length float64, harmonics int) *mat.Dense {
	table := mat.NewDense(2*harmonics+1, len(times), nil)
	table.Apply(func(term, k int, _ float64) float64 { return period.Wave(term, times[k]/length) }, table)
	return table
}

// single rounds a matrix to float32.
func single(m mat.Matrix) simd.Matrix {
	rows, columns := m.Dims()
	values := make([]float32, rows*columns)
	for k := range values {
		values[k] = float32(m.At(k/columns, k%columns))
	}
	return simd.Dense(values, rows, columns)
}
