package agents

import (
	"math"
	"slices"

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

// inverseDeviation returns 1/σ, or 1 for a quantity that has not varied.
func inverseDeviation(variance float64) float32 {
	if !(variance > 1e-16) {
		return 1
	}
	return float32(1 / math.Sqrt(variance))
}

// obsClip bounds a normalised observation.
const obsClip = 10

// A Normalizer centres and scales each element of an observation.
type Normalizer struct{ Mean, Scale []float32 }

// Apply normalises whole rows of src into dst, which may be src.
func (n Normalizer) Apply(dst, src []float32) { simd.Standardize(dst, src, n.Mean, n.Scale, obsClip) }

// statisticsBudget is about how many numbers of each batch the statistics take in.
const statisticsBudget = 2048

// obsStatistics keeps a Normalizer up to date.
type obsStatistics struct {
	Normalizer
	fields   env.Fields
	elements []moments
	nextRow  int
	// frozen keeps the scaling of a saved policy, whose weights suit no other.
	frozen bool
}

func newObsStatistics(fields env.Fields) *obsStatistics {
	size := fields.Size()
	return &obsStatistics{
		Normalizer: Normalizer{Mean: make([]float32, size), Scale: slices.Repeat([]float32{1}, size)},
		fields:     fields,
		elements:   make([]moments, size),
	}
}

// add updates the statistics with a few rows of a batch. Successive calls cycle through the slots.
func (s *obsStatistics) add(obs []float32) {
	if s.frozen {
		return
	}
	size := len(s.elements)
	rows := len(obs) / size
	for range min(rows, 32, max(4, statisticsBudget/size)) {
		for i, x := range env.Row(obs, s.nextRow, size) {
			s.elements[i].add(float64(x))
		}
		s.nextRow = (s.nextRow + 1) % rows
	}
	at, convolved := 0, convolvedField(s.fields)
	for index, field := range s.fields {
		end, weight := at+field.Size(), weightOf(field)
		if index == convolved { // a kernel reads only a few pixels at a time, so the field's size does not matter
			weight = 1
		}
		switch {
		case field.Type == env.Bool: // not standardised: a flag that never changed in training still may later
			for i := at; i < end; i++ {
				s.Scale[i] = weight
			}
		case isImage(field):
			s.scaleImage(at, end, weight)
		default:
			for i := at; i < end; i++ {
				s.Mean[i] = float32(s.elements[i].Mean)
				s.Scale[i] = weight * inverseDeviation(s.elements[i].variance())
			}
		}
		at = end
	}
}

// wideField is the most elements that each get unit variance.
const wideField = 16

// weightOf returns the factor that gives a wide field a total variance of 1. Without it, hundreds of sensor
// readings outweigh the few numbers that locate the target, and SAC learns nothing.
func weightOf(field env.Field) float32 {
	size := field.Size()
	if isHistory(field) && size/field.Shape[0] <= wideField { // each past step weighs as much as the present one
		size /= field.Shape[0]
	}
	if size <= wideField {
		return 1
	}
	return inverseDeviation(float64(size))
}

// scaleImage gives all pixels of an image one scale, so that those which barely vary are not amplified.
func (s *obsStatistics) scaleImage(from, to int, weight float32) {
	variance := 0.0
	for i := from; i < to; i++ {
		variance += s.elements[i].variance() / float64(to-from)
	}
	scale := weight * inverseDeviation(variance)
	for i := from; i < to; i++ {
		s.Mean[i], s.Scale[i] = float32(s.elements[i].Mean), scale
	}
}
