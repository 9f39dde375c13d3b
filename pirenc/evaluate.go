package pirenc

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"time"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/internal/par"
)

// An evaluation averages Draws series of Windows windows.
const (
	Draws   = 16
	Windows = 200
	// windowSpacing is the time between the windows of a passive field, unless its
	// record is too short for that. Those of another field are a step apart.
	windowSpacing = 0.1
	// probeCount is the number of random points at which fields are compared.
	probeCount = 512
)

// Errors says how well a model does. With d[t] = ‖z[t] − z[0]‖² along a series:
type Errors struct {
	// Consistency is ‖d − d′‖ / ‖d‖ for two independent sets of sensors.
	Consistency float64
	// Frequency is the distance between the unit-norm amplitude spectra of d and
	// of the same series made from the true field.
	Frequency float64
	// Fields holds, for each quantity, the relative L2 error of the decoded field
	// at unobserved points. A gauge quantity is taken less its spatial mean.
	Fields []float64
	// Seconds is the wall-clock time that finding z takes, for each window of a pair.
	Seconds float64
}

// List returns the errors in the order of [Model.ErrorNames]. One that is
// undefined, as when z never changes, is NaN or infinite.
func (e Errors) List() []float64 { return append([]float64{e.Consistency, e.Frequency}, e.Fields...) }

// ErrorNames returns the names under which the model's errors are reported.
func (m *Model) ErrorNames() []string {
	names := []string{"error_consist", "error_freq"}
	for _, quantity := range m.Quantities {
		names = append(names, "error_"+quantity.Name)
	}
	return names
}

// An Evaluation chooses the windows on which a model is measured.
type Evaluation struct {
	// Seed chooses the layouts and the episodes.
	Seed uint64
	// Validation takes validation episodes, on which designs are chosen, and not test episodes.
	Validation bool
	// FitSteps, unless 0, replaces the encoder: z is fitted to each window by that many gradient steps.
	FitSteps int
}

// FirstSeed returns the start of the range from which episodes are drawn.
func (e Evaluation) FirstSeed() uint64 {
	if e.Validation {
		return env.FirstValidationSeed
	}
	return env.FirstTestSeed
}

// Evaluate measures a model that serves the array.
func (m *Model) Evaluate(ctx context.Context, array *sensor.Array, e Evaluation) (Errors, error) {
	return m.average(ctx, array, e, func(s *series) Errors {
		if e.FitSteps > 0 {
			return m.measure(ctx, s, m.newFitter(e.FitSteps, array.Settings))
		}
		return m.measure(ctx, s, m.newEncoderWorkspace(2))
	})
}

// average returns the mean of what measure finds on the series of each draw.
func (m *Model) average(
	ctx context.Context, array *sensor.Array, e Evaluation, measure func(*series) Errors,
) (Errors, error) {
	if err := checkWindowFits(array); err != nil {
		return Errors{}, err
	}
	var draws [Draws]Errors
	var failures [Draws]error
	var team par.Team
	team.Run(Draws, func(draw int) {
		if ctx.Err() == nil {
			s := newSeries(array, e, draw)
			draws[draw] = measure(s)
			failures[draw] = errors.Join(s.err, env.Close(s.task))
		}
	})
	mean := Errors{Fields: make([]float64, len(m.Quantities))}
	if err := cmp.Or(context.Cause(ctx), cmp.Or(failures[:]...)); err != nil {
		return mean, err
	}
	for _, draw := range draws {
		mean.Consistency += draw.Consistency / Draws
		mean.Frequency += draw.Frequency / Draws
		mean.Seconds += draw.Seconds / Draws
		floats.AddScaled(mean.Fields, 1.0/Draws, draw.Fields)
	}
	return mean, nil
}

func (m *Model) measure(ctx context.Context, s *series, encoder encoder) Errors {
	probes := s.scatterProbes()
	decoder, sums := m.newDecoderWorkspace(probes), m.newErrorSums()
	var latent, other, field distanceSeries
	var encoding time.Duration
	for range Windows {
		if ctx.Err() != nil || s.advance() != nil {
			return Errors{}
		}
		began := time.Now()
		z := encoder.forward(&s.readers[0].Window, &s.readers[1].Window)
		encoding += time.Since(began)
		truth := s.truth(probes)
		latent.add(toFloat64(z[:m.Latent]))
		other.add(toFloat64(z[m.Latent:]))
		field.add(truth)
		sums.add(decoder.decode(z), truth)
	}
	return Errors{
		Consistency: floats.Distance(latent.squares, other.squares, 2) / floats.Norm(latent.squares, 2),
		Frequency:   floats.Distance(unitSpectrum(latent.squares), unitSpectrum(field.squares), 2),
		Fields:      sums.relative(),
		Seconds:     encoding.Seconds() / (2 * Windows),
	}
}

// errorSums holds, for each quantity, the sums of the squared errors and of the squared true values.
type errorSums struct {
	*Model
	squares, sizes []float64
}

func (m *Model) newErrorSums() *errorSums {
	return &errorSums{m, make([]float64, len(m.Quantities)), make([]float64, len(m.Quantities))}
}

// add counts a decoded field against the true one, and changes both as [Model.makeComparable] does.
func (s *errorSums) add(decoded, truth []float64) {
	s.makeComparable(decoded, truth)
	s.eachChannel(func(channel, quantity int) {
		for i := channel; i < len(truth); i += s.channels {
			if diff := decoded[i] - truth[i]; !math.IsNaN(diff) {
				s.squares[quantity] += diff * diff
				s.sizes[quantity] += truth[i] * truth[i]
			}
		}
	})
}

// relative returns each quantity's relative L2 error.
func (s *errorSums) relative() (errors []float64) {
	for quantity, squares := range s.squares {
		errors = append(errors, math.Sqrt(squares/s.sizes[quantity]))
	}
	return errors
}

// makeComparable prepares a decoded field and the true one for comparison, in place, and returns the first.
// It copies the truth's NaNs to the decoded field, and removes the gauge means of both.
func (m *Model) makeComparable(decoded, truth []float64) []float64 {
	for i, value := range truth {
		if math.IsNaN(value) {
			decoded[i] = value
		}
	}
	m.removeGauge(truth)
	return m.removeGauge(decoded)
}

// A distanceSeries holds the squared distance of each vector of a series from the first,
// over the elements that have values.
type distanceSeries struct{ first, squares []float64 }

func (d *distanceSeries) add(vector []float64) {
	if d.first == nil {
		d.first = slices.Clone(vector)
	}
	sum := 0.0
	for i, value := range vector {
		if step := value - d.first[i]; !math.IsNaN(step) {
			sum += step * step
		}
	}
	d.squares = append(d.squares, sum)
}

// unitSpectrum returns the amplitudes from frequency zero up, scaled to unit norm.
func unitSpectrum(series []float64) []float64 {
	var amplitudes []float64
	for _, coefficient := range fourier.NewFFT(len(series)).Coefficients(nil, series) {
		amplitudes = append(amplitudes, cmplx.Abs(coefficient))
	}
	floats.Scale(1/floats.Norm(amplitudes, 2), amplitudes)
	return amplitudes
}

// An Example is one window of an evaluation, with the true and the decoded
// channels at some points. Gauge channels are taken less their means.
type Example struct {
	Window         sensor.Window
	Truth, Decoded []float64
}

// Example returns a window from the first draw of [Model.Evaluate], halfway
// through an episode.
func (m *Model) Example(array *sensor.Array, evaluation Evaluation, points []float64) (Example, error) {
	s := newSeries(array, evaluation, 0)
	for range 1 + min(s.spec.MaxSteps, Windows)/2 {
		if err := s.advance(); err != nil {
			return Example{}, errors.Join(err, env.Close(s.task))
		}
	}
	e := Example{Window: s.readers[0].Window, Truth: s.truth(points)}
	e.Decoded = m.makeComparable(m.Decode(m.Encode(&e.Window), points), e.Truth)
	return e, env.Close(s.task)
}
