package agents

import (
	"math"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/simd"
)

// moments is a running mean and variance, by Welford's method.
type moments struct{ Count, Mean, Squares float64 }

func (m *moments) add(x float64) {
	m.Count++
	step := x - m.Mean
	m.Mean += step / m.Count
	m.Squares += step * (x - m.Mean)
}

func (m *moments) variance() float64 { return m.Squares / m.Count }

// inverseDeviation is 1/σ, or 1 for a quantity that has not varied.
func inverseDeviation(variance float64) float32 {
	if !(variance > 1e-16) {
		return 1
	}
	return float32(1 / math.Sqrt(variance))
}

// ObsClip bounds a normalised observation, in standard deviations.
const ObsClip = 10

// A Normalizer gives each element of an observation zero mean and unit variance.
type Normalizer struct{ Mean, Scale []float32 }

// Apply normalises whole rows of src into dst, which may be src.
func (n Normalizer) Apply(dst, src []float32) { simd.Standardize(dst, src, n.Mean, n.Scale, ObsClip) }

// statisticsBudget is about how many numbers of each batch the statistics take in.
const statisticsBudget = 2048

// obsStatistics keeps a Normalizer up to date.
type obsStatistics struct {
	Normalizer
	fields   env.Fields
	elements []moments
	nextRow  int
}

func newObsStatistics(fields env.Fields) *obsStatistics {
	size := fields.Size()
	s := &obsStatistics{Normalizer: Normalizer{make([]float32, size), make([]float32, size)}, fields: fields, elements: make([]moments, size)}
	for i := range s.Scale {
		s.Scale[i] = 1
	}
	return s
}

// add takes in some rows of a batch, going on where it left off in the last.
func (s *obsStatistics) add(obs []float32) {
	size := len(s.elements)
	rows := len(obs) / size
	for range min(rows, 32, max(4, statisticsBudget/size)) {
		for i, x := range env.Row(obs, s.nextRow, size) {
			s.elements[i].add(float64(x))
		}
		s.nextRow = (s.nextRow + 1) % rows
	}
	at := 0
	for _, field := range s.fields {
		end := at + field.Size()
		switch {
		case field.Type == env.Bool: // left alone: a flag that never changed in training still may later
		case isImage(field):
			s.share(at, end)
		default:
			for i := at; i < end; i++ {
				s.Mean[i], s.Scale[i] = float32(s.elements[i].Mean), inverseDeviation(s.elements[i].variance())
			}
		}
		at = end
	}
}

// share gives the pixels of an image one scale, so that quiet ones stay quiet.
func (s *obsStatistics) share(from, to int) {
	variance := 0.0
	for i := from; i < to; i++ {
		variance += s.elements[i].variance() / float64(to-from)
	}
	scale := inverseDeviation(variance)
	for i := from; i < to; i++ {
		s.Mean[i], s.Scale[i] = float32(s.elements[i].Mean), scale
	}
}
