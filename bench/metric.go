package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/env"
)

// A metric is a figure by which two methods can be compared.
type metric struct {
	// name is for sentences, title for axes, and column is that of results.csv.
	name, title, column string
	// format writes a number. The units follow a figure, and a difference of two.
	format, unit, differenceUnit string
	of                           func(summary) *sample
	// sign is 1 if more is better, -1 if less is, and 0 if the task does not say.
	sign float64
}

var (
	successMetric = metric{
		name: "success", title: "success (%)", column: env.SuccessRate,
		format: "%.1f", unit: " %", differenceUnit: " points", sign: 1,
		of: func(s summary) *sample { return s.success },
	}
	returnMetric = metric{
		name: "mean return", title: "mean return", column: meanReturn, format: "%.2f", sign: 1,
		of: func(s summary) *sample { return s.returns },
	}
	arrivalMetric = metric{
		name: "arrival time", title: "arrival time / planner's", column: "median_arrival_ratio",
		format: "%.3f", unit: " times the planner's", sign: -1,
		of: func(s summary) *sample { return s.arrival },
	}
)

// taskMetrics returns those that a task declares.
func taskMetrics(spec env.Spec) []metric {
	return mapped(spec.Metrics, func(declared env.Metric) metric {
		m := metric{name: declared.Label(), title: declared.Title(), column: declared.Name, format: "%.2f"}
		m.of = func(s summary) *sample { return s.metrics[declared.Name] }
		if declared.Percent {
			m.unit, m.differenceUnit = " %", " points"
		}
		return m
	})
}

// rankingMetric returns the one that ranks all of these methods, which have their results.
func rankingMetric(summaries ...summary) metric {
	switch {
	case !slices.ContainsFunc(summaries, func(s summary) bool { return !s.reliable() }):
		return arrivalMetric
	case !slices.ContainsFunc(summaries, func(s summary) bool { return s.success == nil }):
		return successMetric
	}
	return returnMetric
}

// signed returns the format of a difference.
func (m metric) signed() string { return strings.Replace(m.format, "%", "%+", 1) }

// figure words a method's figure.
func (m metric) figure(s summary) string { return env.Rounded(m.format, m.of(s).mean()) + m.unit }

// merit returns a method's figure with the sign that makes more better.
func (m metric) merit(s summary) float64 { return m.sign * m.of(s).mean() }

// An outcome says how one method stands to another.
type outcome int

const (
	undecided outcome = iota // there is no interval
	behind
	tied
	ahead
)

// compare returns how a stands to b, and the difference of their figures. The interval allows for
// the number of pairs that are looked at together.
func (m metric) compare(a, b summary, pairs int) (outcome, estimate) {
	difference := m.of(a).minusAmong(m.of(b), pairs)
	switch {
	case math.IsNaN(difference.low):
		return undecided, difference
	case difference.low <= 0 && 0 <= difference.high:
		return tied, difference
	case m.sign*difference.value > 0:
		return ahead, difference
	}
	return behind, difference
}

// gap words the size of a difference, with its interval.
func (m metric) gap(difference estimate) string {
	if difference.value < 0 {
		difference = estimate{-difference.value, -difference.high, -difference.low}
	}
	text := fmt.Sprintf(m.format, difference.value) + m.differenceUnit
	if difference.low < difference.high {
		low, high := env.Rounded(m.format, difference.low), env.Rounded(m.format, difference.high)
		text += fmt.Sprintf(" (95 %% interval: %s to %s)", low, high)
	}
	return text
}
