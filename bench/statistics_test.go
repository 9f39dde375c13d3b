package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wakegym/wakegym/env"
)

// A simulation draws the test results of two methods whose true figures are equal.
type simulation struct {
	// run draws the effect of a training seed of the first or second method.
	run func(r *rand.Rand, method int) float64
	// value draws an episode's value from that effect and the episode's difficulty, which is standard normal.
	value  func(r *rand.Rand, run, difficulty float64) float64
	sample func([][]float64, bool) *sample
	truth  float64
}

const simulatedEpisodes = 100

func (s simulation) draw(r *rand.Rand, seeds int) (samples [2]*sample) {
	var difficulty [simulatedEpisodes]float64
	for i := range difficulty {
		difficulty[i] = r.NormFloat64()
	}
	for method := range samples {
		values := make([][]float64, seeds)
		for k := range values {
			run := s.run(r, method)
			values[k] = make([]float64, simulatedEpisodes)
			for i := range values[k] {
				values[k][i] = s.value(r, run, difficulty[i])
			}
		}
		samples[method] = s.sample(values, true)
	}
	return samples
}

// normal returns effects of the training seed with a standard deviation for each method.
func normal(deviations ...float64) func(*rand.Rand, int) float64 {
	return func(r *rand.Rand, method int) float64 { return deviations[method] * r.NormFloat64() }
}

// returns simulates episodes with a shared and an independent part of these standard deviations.
func returns(run func(*rand.Rand, int) float64, shared, independent float64) simulation {
	value := func(r *rand.Rand, run, difficulty float64) float64 {
		return run + shared*difficulty + independent*r.NormFloat64()
	}
	return simulation{run, value, meanOf, 0}
}

// successes simulates a probit model with that overall rate.
func successes(rate, deviation float64) simulation {
	threshold := distuv.UnitNormal.Quantile(rate) * math.Sqrt(2+deviation*deviation)
	value := func(r *rand.Rand, run, difficulty float64) float64 {
		if run+difficulty+r.NormFloat64() < threshold {
			return 100
		}
		return 0
	}
	return simulation{normal(deviation, deviation), value, percentOf, 100 * rate}
}

// arrivals simulates ratios of whole steps to a planner's 12. A run's median is
// its centre, rounded; the effects are symmetric, so the truth is exact if the
// centre is whole or a half, or if there are no effects.
func arrivals(centre, deviation, truth float64) simulation {
	value := func(r *rand.Rand, run, difficulty float64) float64 {
		return math.Round(centre+run+difficulty+0.3*r.NormFloat64()) / 12
	}
	return simulation{normal(deviation, deviation), value, medianOf, truth / 12}
}

func TestIntervalsAreCalibrated(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates 88,000 comparisons")
	}
	const repetitions = 1000
	// This gamma distribution has mean 0, variance 1 and skewness -1.
	skewed := func(r *rand.Rand, _ int) float64 { return 2 - distuv.Gamma{Alpha: 4, Beta: 2, Src: r}.Rand() }
	for name, s := range map[string]simulation{
		"seeds":               returns(normal(1, 1), 0.1, 0.1),
		"unequal seeds":       returns(normal(1, 0.25), 0.1, 0.1),
		"skewed seeds":        returns(skewed, 0.1, 0.1),
		"seeds and episodes":  returns(normal(1, 1), 10, 5),
		"shared episodes":     returns(normal(0, 0), 1, 0.1),
		"noisy episodes":      returns(normal(0, 0), 0, 1),
		"success near a half": successes(0.6, 0.7),
		"success near 100":    successes(0.99, 0.7),
		"success of episodes": successes(0.998, 0),
		"arrival":             arrivals(14.5, 1, 14.5),
		"arrival at a step":   arrivals(14.45, 0, 14),
	} {
		t.Run(name, func(t *testing.T) {
			r, rates := &env.NewRandom(name, 0).Rand, ""
			for seeds := minSeeds; seeds <= 10; seeds++ {
				var falseVerdicts, misses float64
				for range repetitions {
					samples := s.draw(r, seeds)
					if e := samples[0].minus(samples[1]); !(e.low <= 0 && 0 <= e.high) {
						falseVerdicts += 100.0 / repetitions
					}
					if e := samples[0].estimate(); !(e.low <= s.truth+1e-12 && s.truth-1e-12 <= e.high) {
						misses += 100.0 / repetitions
					}
				}
				rates += fmt.Sprintf(" %.1f/%.1f", falseVerdicts, misses)
				if falseVerdicts > 7 || misses > 7 {
					t.Errorf("with %d seeds, %.1f %% of differences exclude 0, and %.1f %% of intervals miss",
						seeds, falseVerdicts, misses)
				}
			}
			t.Log("false verdicts / misses, in percent:", rates)
		})
	}
}

func TestRealDifferencesAreFound(t *testing.T) {
	shifted := func(s simulation, by float64) simulation {
		run := s.run
		s.run = func(r *rand.Rand, method int) float64 { return run(r, method) + by*float64(1-method) }
		return s
	}
	for name, c := range map[string]struct {
		simulation
		seeds int
	}{
		"5 deviations, 3 seeds":      {shifted(returns(normal(1, 1), 0.1, 0.1), 5), 3},
		"3 deviations, 5 seeds":      {shifted(returns(normal(1, 1), 0.1, 0.1), 3), 5},
		"1.7 deviations, 10 seeds":   {shifted(returns(normal(1, 1), 0.1, 0.1), 1.7), 10},
		"paired among hard episodes": {shifted(returns(normal(1, 1), 100, 0.1), 3), 5},
		"success of 60 % against 80": {shifted(successes(0.6, 0.1), -0.85), 5},
		"arrival later by two steps": {shifted(arrivals(14, 0.3, 14), 2), 5},
	} {
		r, found := &env.NewRandom(name, 0).Rand, 0
		for range 500 {
			samples := c.draw(r, c.seeds)
			if samples[0].minus(samples[1]).low > 0 {
				found++
			}
		}
		t.Logf("%s: found in %d %% of repetitions", name, found/5)
		if found < 425 {
			t.Errorf("%s: found in only %d of 500 repetitions", name, found)
		}
	}
}

func TestIntervalsMatchTables(t *testing.T) {
	all := func(value float64, runs int) [][]float64 {
		return slices.Repeat([][]float64{slices.Repeat([]float64{value}, 20)}, runs)
	}
	aQuarter := [][]float64{slices.Repeat([]float64{100, 0, 0, 0}, 250)}
	never, none := math.Inf(1), math.NaN()
	for want, got := range map[string]estimate{
		"100.0 [83.2, 100.0]": percentOf(all(100, 3), true).estimate(),
		"0.0 [0.0, 16.8]":     percentOf(all(0, 1), false).estimate(),
		"25.0 [22.3, 27.8]":   percentOf(aQuarter, false).estimate(),
		"0.0 [-16.8, 16.8]":   percentOf(all(100, 3), true).minus(percentOf(all(100, 1), false)),
		"3.0 [1.0, 5.0]":      meanOf([][]float64{{1, 2, 3, 4, 5}}, false).estimate(), // t is 2.776
		"0.0 [-0.1, 0.0]":     {-0.04, -0.06, -0.02},
		// Two seeds give no interval, and nor does a median that a failure could replace.
		"100.0": percentOf(all(100, 2), true).estimate(),
		"1.5":   meanOf([][]float64{{1, 3}, {2, 4}}, true).minus(meanOf([][]float64{{1, 1}}, false)),
		"2.0":   medianOf([][]float64{{1, none, 2, never}}, false).estimate(),
		"-":     medianOf([][]float64{{none}}, false).estimate(),
	} {
		if got.show("%.1f") != want {
			t.Errorf("got %s, want %s", got.show("%.1f"), want)
		}
	}
}
