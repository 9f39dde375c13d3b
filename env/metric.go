package env

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Metric is a score: the mean, over episodes, of a scalar in their final info.
type Metric struct {
	Name string `json:"name"`
	// Info names the scalar.
	Info string `json:"info"`
	// Percent means that the score is a fraction, which people read as a percentage.
	Percent bool `json:"percent,omitempty"`
}

// Label returns the metric's name for people.
func (m Metric) Label() string {
	return strings.ReplaceAll(strings.TrimSuffix(m.Name, "_rate"), "_", " ")
}

// Title returns the label with the unit of Scale, for a column or an axis.
func (m Metric) Title() string {
	if m.Percent {
		return m.Label() + " (%)"
	}
	return m.Label()
}

// Scale returns the factor by which a value is multiplied for people.
func (m Metric) Scale() float64 {
	if m.Percent {
		return 100
	}
	return 1
}

// Format words a value of the metric.
func (m Metric) Format(value float64) string {
	if m.Percent {
		return Rounded("%.1f %%", 100*value)
	}
	return Rounded("%.3f", value)
}

// Rounded formats a score, without a minus sign if it rounds to zero.
func Rounded(format string, score float64) string {
	if zero := fmt.Sprintf(format, 0.0); fmt.Sprintf(format, math.Abs(score)) == zero {
		return zero
	}
	return fmt.Sprintf(format, score)
}

// SuccessRate names the metric of every task whose info has the field "success".
const SuccessRate = "success_rate"

// AllMetrics returns the success rate, if the task has one, and then the declared metrics.
func (s *Spec) AllMetrics() []Metric {
	if s.Info.Offset("success") < 0 {
		return s.Metrics
	}
	return slices.Concat([]Metric{{Name: SuccessRate, Info: "success", Percent: true}}, s.Metrics)
}
