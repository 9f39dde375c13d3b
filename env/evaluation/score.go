// Package evaluation scores a policy's episodes on any batch, and compares scores.
package evaluation

import (
	"fmt"
	"math"

	"github.com/wakegym/wakegym/env"
)

// A Summary holds the means of a set of episodes. The protocol and stored results keep success apart
// from the other metrics; [Summary.Mean] and [Score.Values] treat all alike.
type Summary struct {
	Episodes   int     `json:"episodes"`
	MeanReturn float64 `json:"mean_return"`
	MeanSteps  float64 `json:"mean_steps"`
	// SuccessRate is nil if the task has no notion of success.
	SuccessRate *float64           `json:"success_rate,omitempty"`
	Metrics     map[string]float64 `json:"metrics,omitempty"`
}

// Mean returns that of the named metric, or NaN if there is none.
func (s *Summary) Mean(metric string) float64 {
	if metric == env.SuccessRate && s.SuccessRate != nil {
		return *s.SuccessRate
	}
	if mean, ok := s.Metrics[metric]; ok {
		return mean
	}
	return math.NaN()
}

// A Score is the result of an evaluation, with its episodes in seed order.
type Score struct {
	Summary
	FirstSeed uint64    `json:"first_seed"`
	Returns   []float64 `json:"returns"`
	Steps     []int     `json:"steps"`
	// Successes is nil if the task has no notion of success.
	Successes      []bool               `json:"successes,omitempty"`
	EpisodeMetrics map[string][]float64 `json:"episode_metrics,omitempty"`
	// Drawn holds, for each varied option, what each episode's info says it drew. See [Score.DrawnValue].
	Drawn map[string][]float64 `json:"drawn,omitempty"`
}

// summarise sets the means of the returns and the steps.
func (s *Score) summarise() {
	s.Summary = Summary{Episodes: len(s.Returns), MeanReturn: mean(s.Returns), MeanSteps: mean(s.Steps)}
}

// Values returns the named metric for each episode, or nil if there is none.
func (s *Score) Values(metric string) []float64 {
	if metric != env.SuccessRate || s.Successes == nil {
		return s.EpisodeMetrics[metric]
	}
	values := make([]float64, len(s.Successes))
	for i, success := range s.Successes {
		if success {
			values[i] = 1
		}
	}
	return values
}

// add takes in a metric's value for each episode.
func (s *Score) add(metric string, values []float64) {
	if metric == env.SuccessRate {
		for _, value := range values {
			s.Successes = append(s.Successes, value != 0)
		}
		s.SuccessRate = new(mean(s.Values(metric)))
		return
	}
	if s.Metrics == nil {
		s.Metrics, s.EpisodeMetrics = map[string]float64{}, map[string][]float64{}
	}
	s.Metrics[metric], s.EpisodeMetrics[metric] = mean(values), values
}

// mean sums in order, so that it has the same bits on every processor.
func mean[T int | float64](values []T) float64 {
	sum := 0.0
	for _, value := range values {
		sum += float64(value)
	}
	return sum / float64(len(values))
}

// Outcome words how one episode went.
func (s *Score) Outcome(episode int) string {
	text := fmt.Sprintf("return %s in %d steps", env.Rounded("%.1f", s.Returns[episode]), s.Steps[episode])
	switch {
	case s.Successes == nil:
		return text
	case s.Successes[episode]:
		return text + ", success"
	}
	return text + ", failure"
}
