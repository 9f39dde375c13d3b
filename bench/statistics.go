package bench

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wakegym/wakegym/env"
)

const (
	// minSeeds is the least number of training seeds that gives an interval.
	minSeeds = 3
	// tail is the probability on each side of a 95 % interval.
	tail = 0.025
	// runTail takes its place for the spread between runs. Their scores are often
	// skewed, and Student's interval of a few skewed values is too narrow.
	runTail = 0.015
)

// An estimate is a figure with its 95 % interval. The bounds are NaN if it has none.
type estimate struct{ value, low, high float64 }

// show returns the figure and its interval as text, or "-" if there is no figure.
func (e estimate) show(format string) string {
	switch {
	case math.IsNaN(e.value):
		return "-"
	case !(e.low < e.high):
		return env.Rounded(format, e.value)
	}
	low, high := env.Rounded(format, e.low), env.Rounded(format, e.high)
	return fmt.Sprintf("%s [%s, %s]", env.Rounded(format, e.value), low, high)
}

// A sample holds a figure of one method, which varies with the training seed
// and with the test episodes. Runs are independent, between methods too unless they
// share their training, while all methods play the same episodes.
type sample struct {
	// runs holds each run's figure. Their mean is the method's.
	runs []float64
	// episodes holds each episode's value, averaged over the runs.
	episodes []float64
	// trained is false for a baseline, whose one run has no training seed.
	trained bool
	// training, unless empty, names the trainings. Samples with the same are of the same policies, run by run.
	training string
	// resolution is the least change that the figure can show, if it is coarse.
	resolution float64
	// isPercent means that the figure lies between 0 and 100.
	isPercent bool
}

// meanOf returns the sample of the mean of values, which has a row for each run.
func meanOf(values [][]float64, trained bool) *sample {
	s := &sample{episodes: make([]float64, len(values[0])), trained: trained}
	for _, run := range values {
		s.runs = append(s.runs, stat.Mean(run, nil))
		for i, value := range run {
			s.episodes[i] += value / float64(len(values))
		}
	}
	return s
}

// percentOf returns the sample of a success rate, from values of 0 and 100. Its
// resolution is the rate of events that so many episodes can miss altogether.
func percentOf(values [][]float64, trained bool) *sample {
	s := meanOf(values, trained)
	s.isPercent = true
	s.resolution = 100 * (1 - math.Pow(tail, 1/float64(len(s.episodes))))
	return s
}

// medianOf returns the sample of each run's median, without the values that are NaN.
//
// A median varies as the share of values below it does, times the slope of the
// quantile function. That slope comes from the order statistics that bound the
// median (Woodruff's method). Ratios of step counts take few values, so the
// widest gap between those bounds is the resolution.
func medianOf(values [][]float64, trained bool) *sample {
	s := &sample{episodes: make([]float64, len(values[0])), trained: trained}
	runs := float64(len(values))
	for _, run := range values {
		sorted := slices.DeleteFunc(slices.Clone(run), math.IsNaN)
		slices.Sort(sorted)
		n := len(sorted)
		if n == 0 {
			return nil
		}
		median := (sorted[(n-1)/2] + sorted[n/2]) / 2
		s.runs = append(s.runs, median)

		shareMargin := distuv.UnitNormal.Quantile(1-tail) / 2 / math.Sqrt(float64(n))
		first := max(0, int((0.5-shareMargin)*float64(n))-1)
		bounded := sorted[first : n-first]
		gap := 0.0
		for i := range bounded[1:] {
			gap = max(gap, bounded[i+1]-bounded[i])
		}
		s.resolution += gap / runs
		slope := (bounded[len(bounded)-1] - bounded[0]) / (2 * shareMargin)
		for i, value := range run {
			if !math.IsNaN(value) {
				side := float64(cmp.Compare(value, median)) / 2
				s.episodes[i] += slope * side * float64(len(run)) / float64(n) / runs
			}
		}
	}
	return s
}

// averageOf returns the sample of the mean of some figures, which have the same seeds and episodes.
func averageOf(samples []*sample) *sample {
	first, share := samples[0], 1/float64(len(samples))
	average := &sample{trained: first.trained, isPercent: first.isPercent}
	average.runs, average.episodes = make([]float64, len(first.runs)), make([]float64, len(first.episodes))
	for _, s := range samples {
		floats.AddScaled(average.runs, share, s.runs)
		floats.AddScaled(average.episodes, share, s.episodes)
		average.resolution += share * s.resolution
		average.training += s.training
	}
	return average
}

// mean returns the method's figure, or NaN for a nil sample.
func (s *sample) mean() float64 {
	if s == nil {
		return math.NaN()
	}
	return stat.Mean(s.runs, nil)
}

// margin returns the half-width of the interval of a sample's figure, or of the
// difference of two. It is NaN if there are too few runs or episodes. Welch's
// interval over the runs and Student's over the episodes add in quadrature.
// That many intervals together hold at the stated level (Bonferroni's correction).
func margin(intervals int, episodes []float64, samples ...*sample) float64 {
	var runVariance, spreadOfVariance float64
	for _, s := range samples {
		n := float64(len(s.runs))
		if s.trained && n < minSeeds {
			return math.NaN()
		}
		if s.trained {
			variance := stat.Variance(s.runs, nil) / n
			runVariance += variance
			spreadOfVariance += variance * variance / (n - 1)
		}
	}
	n := float64(len(episodes))
	return math.Hypot(
		studentMargin(runVariance, runVariance*runVariance/spreadOfVariance, runTail/float64(intervals)),
		studentMargin(stat.Variance(episodes, nil)/n, n-1, tail/float64(intervals)))
}

func studentMargin(variance, freedom, tail float64) float64 {
	switch {
	case variance == 0:
		return 0
	case !(freedom > 0) || math.IsNaN(variance):
		return math.NaN()
	}
	return distuv.StudentsT{Sigma: math.Sqrt(variance), Nu: freedom}.Quantile(1 - tail)
}

func around(value, margin float64) estimate {
	if math.IsInf(margin, 0) {
		margin = math.NaN()
	}
	return estimate{value, value - margin, value + margin}
}

// estimate returns the figure with its interval. The sample may be nil.
func (s *sample) estimate() estimate {
	if s == nil {
		return around(math.NaN(), 0)
	}
	if s.isPercent {
		return s.percent()
	}
	return around(s.mean(), math.Hypot(margin(1, s.episodes, s), s.resolution))
}

// percent returns a success rate with the Clopper-Pearson interval of as many
// independent episodes as would give its margin, but no more than were played
// (Korn and Graubard's method). So 0 % and 100 % have an interval too.
func (s *sample) percent() estimate {
	if s.trained && len(s.runs) < minSeeds {
		return around(s.mean(), math.NaN())
	}
	p, n := s.mean()/100, float64(len(s.episodes))
	if deviation := margin(1, s.episodes, s) / 100 / distuv.UnitNormal.Quantile(1-tail); deviation > 0 {
		n = min(n, p*(1-p)/(deviation*deviation))
	}
	e := estimate{s.mean(), 0, 100}
	if p > 0 {
		e.low = 100 * distuv.Beta{Alpha: n * p, Beta: n*(1-p) + 1}.Quantile(tail)
	}
	if p < 1 {
		e.high = 100 * distuv.Beta{Alpha: n*p + 1, Beta: n * (1 - p)}.Quantile(1-tail)
	}
	return e
}

// minus returns the difference from another method's figure, paired by episode. Either may be nil.
func (s *sample) minus(other *sample) estimate { return s.minusAmong(other, 1) }

// minusAmong is minus for one of several pairs, whose intervals are to hold all at once.
func (s *sample) minusAmong(other *sample, pairs int) estimate {
	difference := s.mean() - other.mean()
	if math.IsNaN(difference) || math.IsInf(difference, 0) {
		return around(math.NaN(), 0)
	}
	paired := slices.Clone(s.episodes)
	for i := range paired {
		paired[i] -= other.episodes[i]
	}
	independent := []*sample{s, other}
	if s.training != "" && s.training == other.training {
		independent = []*sample{{runs: floats.SubTo(make([]float64, len(s.runs)), s.runs, other.runs), trained: s.trained}}
	}
	e := around(difference, math.Hypot(margin(pairs, paired, independent...), max(s.resolution, other.resolution)))
	if s.isPercent {
		e.low, e.high = max(e.low, -100), min(e.high, 100)
	}
	return e
}
