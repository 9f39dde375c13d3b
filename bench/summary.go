package bench

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
)

// reliableSuccess is the success rate, in percent, from which methods are ranked by arrival time.
const reliableSuccess = 95

// A summary holds a method's figures in a comparison. A method with a missing or
// failed cell has none: those of its other seeds would flatter it.
type summary struct {
	*method
	label   string
	point   point
	results []*Result // by seed
	absent  string    // why it has no figures
	// inSample is set if any of its scores is.
	inSample bool

	// These are nil where they do not apply. Arrival and cost are ratios to the planner's.
	success, returns, arrival, cost *sample
	// metrics holds the task's by name, in percent where it says so.
	metrics map[string]*sample
}

func summarize(c comparison, results map[*Cell]*Result) (summaries []summary) {
	for _, m := range c.methods {
		s, failed, missing := summary{method: m, label: c.label(m), point: c.points[m]}, 0, 0
		for _, cell := range m.cells {
			s.results = append(s.results, results[cell])
			s.inSample = s.inSample || cell.posed(results[cell]).inSample()
			if results[cell] == nil {
				missing++
			} else if !results[cell].done() {
				failed++
			}
		}
		switch {
		case failed > 0:
			s.absent = fmt.Sprintf("failed (%d of %d cells)", failed, len(m.cells))
		case missing > 0:
			s.absent = fmt.Sprintf("not run (%d of %d cells)", missing, len(m.cells))
		default:
			s.addSamples(m.plannerScore(results))
			for _, figure := range []*sample{s.success, s.returns, s.arrival} {
				if figure != nil && len(m.testPoint) > 0 {
					figure.training = m.name()
				}
			}
		}
		summaries = append(summaries, s)
	}
	return summaries
}

// plannerScore returns the planner's score on the method's episodes, or nil if there is none.
func (m *method) plannerScore(results map[*Cell]*Result) *evaluation.Score {
	if m.planner == nil || !results[m.planner.cells[0]].done() {
		return nil
	}
	return results[m.planner.cells[0]].Score
}

func (s *summary) addSamples(planned *evaluation.Score) {
	values := func(scale float64, row func(*evaluation.Score) []float64) (rows [][]float64) {
		for _, result := range s.results {
			episodes := row(result.Score)
			rows = append(rows, floats.ScaleTo(make([]float64, len(episodes)), scale, episodes))
		}
		return rows
	}
	s.returns = meanOf(values(1, func(score *evaluation.Score) []float64 { return score.Returns }), s.learns())
	s.metrics = map[string]*sample{}
	for _, metric := range s.test.Spec.AllMetrics() {
		rows := values(metric.Scale(), func(score *evaluation.Score) []float64 { return score.Values(metric.Name) })
		s.metrics[metric.Name] = meanOf(rows, s.learns())
		if metric.Name == env.SuccessRate {
			s.success = percentOf(rows, s.learns())
		}
	}
	if planned == nil {
		return
	}
	if s.success != nil {
		ratios := values(1, func(score *evaluation.Score) []float64 { return score.ArrivalRatios(planned) })
		s.arrival = medianOf(ratios, s.learns())
	} else if ratio := evaluation.CostRatio(s.returns.mean(), planned.MeanReturn); ratio != nil {
		// To first order, the ratio of two means is the mean of these values.
		s.cost = meanOf(values(1, func(score *evaluation.Score) (linear []float64) {
			for i, total := range score.Returns {
				linear = append(linear, *ratio+(total-*ratio*planned.Returns[i])/planned.MeanReturn)
			}
			return linear
		}), s.learns())
	}
}

// reliable tells whether the method arrives so often that its arrival time ranks it.
func (s summary) reliable() bool {
	return s.success.mean() >= reliableSuccess && s.arrival.mean() < math.Inf(1)
}

// ranked returns the summaries with the best first, as rankingRule says.
func ranked(summaries []summary) []summary {
	key := func(s summary) []float64 {
		switch {
		case s.absent != "":
			return []float64{2}
		case s.reliable():
			return []float64{0, s.arrival.mean(), -s.returns.mean()}
		}
		return []float64{1, -s.success.mean(), -s.returns.mean()} // Compare takes two NaNs as equal
	}
	return slices.SortedStableFunc(slices.Values(summaries), func(a, b summary) int {
		return slices.Compare(key(a), key(b))
	})
}

func rankingRule(summaries []summary) string {
	switch {
	case slices.ContainsFunc(summaries, summary.reliable):
		return fmt.Sprintf("Methods that succeed in at least %d %% of episodes come first, "+
			"ranked by arrival time against the planner; the others follow by success.", reliableSuccess)
	case summaries[0].test.Spec.Info.Offset("success") >= 0:
		return "Methods are ranked by success, with the best first."
	}
	return "Methods are ranked by mean return, with the best first."
}

// byPoint returns the summaries with the learners first, and each method's rows together in the order of their points.
func byPoint(summaries []summary) (sorted []summary) {
	learners := filtered(summaries, summary.learns)
	baselines := filtered(summaries, func(s summary) bool { return !s.learns() })
	for _, rows := range grouped(slices.Concat(learners, baselines), func(s summary) string { return s.label }) {
		slices.SortStableFunc(rows, func(a, b summary) int { return slices.Compare(a.point, b.point) })
		sorted = append(sorted, rows...)
	}
	return sorted
}

func labelled(name string, inSample bool) string {
	if inSample {
		return name + " (in-sample)"
	}
	return name
}

// name returns the label, marked if the score is in-sample.
func (s summary) name() string { return labelled(s.label, s.inSample) }
