package render

import (
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
)

// A Curve is a series of scores against the transitions of training. A score may lack any metric.
type Curve struct {
	Name   string
	Steps  []int
	Scores []evaluation.Summary
}

// Add appends a point.
func (c *Curve) Add(steps int, score evaluation.Summary) {
	c.Steps, c.Scores = append(c.Steps, steps), append(c.Scores, score)
}

// screenDPI is the resolution of a figure that is meant for a screen.
const screenDPI = 160

// LearningCurves draws the charts of [CurveCharts] side by side.
func LearningCurves(title string, metrics []env.Metric, curves []Curve) ([]byte, error) {
	return Figure{Title: title, Charts: CurveCharts(metrics, curves), Columns: 3}.PNG(screenDPI)
}

// CurveCharts returns a chart of the mean return, and one of each metric.
func CurveCharts(metrics []env.Metric, curves []Curve) []Chart {
	unit, xLabel, longest := 1.0, "transitions", 0
	for _, curve := range curves {
		longest = slices.Max(append([]int{longest}, curve.Steps...))
	}
	if longest >= 1e6 {
		unit, xLabel = 1e6, "transitions (millions)"
	} else if longest >= 1e4 {
		unit, xLabel = 1e3, "transitions (thousands)"
	}
	chartOf := func(label string, value func(*evaluation.Summary) float64) Chart {
		c := Chart{X: Axis{Label: xLabel}, Y: Axis{Label: label}}
		for style, curve := range curves {
			line := Line{Name: curve.Name, Style: style}
			for i, steps := range curve.Steps {
				line.X, line.Y = append(line.X, float64(steps)/unit), append(line.Y, value(&curve.Scores[i]))
			}
			c.Lines = append(c.Lines, line)
		}
		return c
	}
	charts := []Chart{chartOf("mean return", func(s *evaluation.Summary) float64 { return s.MeanReturn })}
	for _, metric := range metrics {
		value := func(s *evaluation.Summary) float64 { return metric.Scale() * s.Mean(metric.Name) }
		charts = append(charts, chartOf(metric.Title(), value))
	}
	return charts
}

// A TimeSeries is what a policy did in one episode: a list of values for each quantity, one for each step.
type TimeSeries struct {
	Policy string
	Values [][]float64
}

// AgainstTime draws each named quantity against time, with a line for each policy.
func AgainstTime(title string, quantities []string, timeStep float64, episodes []TimeSeries) ([]byte, error) {
	var charts []Chart
	for i, name := range quantities {
		c := Chart{X: Axis{Label: "time"}, Y: Axis{Label: name}}
		for style, episode := range episodes {
			line := Line{Name: episode.Policy, Style: style, Y: episode.Values[i]}
			for step := range line.Y {
				line.X = append(line.X, float64(step)*timeStep)
			}
			c.Lines = append(c.Lines, line)
		}
		charts = append(charts, c)
	}
	return Figure{Title: title, Charts: charts, Columns: 3}.PNG(screenDPI)
}
