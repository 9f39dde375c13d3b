package bench

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/wakegym/wakegym/env"
)

// resamples is the size of the bootstrap.
const resamples = 2000

// A draw says how often each training seed and each episode counts.
type draw struct{ runs, episodes []float64 }

// A statistic is a figure of one method under a draw.
type statistic func(draw) float64

// A sample holds one number for each episode of each run, in rising order.
type sample struct {
	runs   int
	values []observation
}

type observation struct {
	run, episode int
	value        float64
}

// newSample leaves out the episodes whose value is NaN.
func newSample(runs, episodes int, value func(run, episode int) float64) sample {
	s := sample{runs: runs}
	for run := range runs {
		for episode := range episodes {
			if v := value(run, episode); !math.IsNaN(v) {
				s.values = append(s.values, observation{run, episode, v})
			}
		}
	}
	slices.SortStableFunc(s.values, func(a, b observation) int { return cmp.Compare(a.value, b.value) })
	return s
}

// between returns the mean of the values between two quantiles. A value that
// straddles one counts in part.
func (s sample) between(low, high float64) statistic {
	return func(d draw) float64 {
		weight := func(o observation) float64 {
			if s.runs == 1 { // a baseline has no training seed to draw
				return d.episodes[o.episode]
			}
			return d.episodes[o.episode] * d.runs[o.run]
		}
		total := 0.0
		for _, o := range s.values {
			total += weight(o)
		}
		var below, sum, counted float64
		for _, o := range s.values {
			w := weight(o)
			if share := min(below+w, high*total) - max(below, low*total); share > 0 {
				sum, counted = sum+share*o.value, counted+share
			}
			below += w
		}
		return sum / counted
	}
}

func (s sample) mean() statistic              { return s.between(0, 1) }
func (s sample) interquartileMean() statistic { return s.between(0.25, 0.75) }
func (s sample) median() statistic            { return s.between(0.5-1e-9, 0.5+1e-9) }

// An estimate is a statistic on the data as it is, and then under each resample.
// Every estimate of a report meets the same resamples, so differences are paired.
type estimate []float64

// bootstrap resamples both the training seeds and the episodes.
func bootstrap(runs, episodes int, statistics []statistic) []estimate {
	estimates := make([]estimate, len(statistics))
	d := draw{slices.Repeat([]float64{1}, runs), slices.Repeat([]float64{1}, episodes)}
	random := env.NewRandom("bootstrap", 0)
	for range 1 + resamples {
		for i, of := range statistics {
			if of != nil {
				estimates[i] = append(estimates[i], of(d))
			}
		}
		for _, counts := range [][]float64{d.runs, d.episodes} {
			clear(counts)
			for range counts {
				counts[random.IntN(len(counts))]++
			}
		}
	}
	return estimates
}

func (e estimate) minus(other estimate) estimate {
	difference := slices.Clone(e)
	for i := range difference {
		difference[i] -= other[i]
	}
	return difference
}

// interval returns the 95 % percentile interval.
func (e estimate) interval() (low, high float64) {
	sorted := slices.DeleteFunc(slices.Clone(e[1:]), math.IsNaN)
	if slices.Sort(sorted); len(sorted) == 0 {
		return math.NaN(), math.NaN()
	}
	return stat.Quantile(0.025, stat.Empirical, sorted, nil), stat.Quantile(0.975, stat.Empirical, sorted, nil)
}
