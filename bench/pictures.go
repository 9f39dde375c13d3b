package bench

import (
	"math"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/render"
)

// A gallery is a group of pictures in report.html. Each is legible by itself at the width of a phone.
type gallery struct {
	Caption  string
	Pictures []picture
}

type picture struct {
	Description string
	mediaType   string
	data        []byte
}

func (g *gallery) addChart(description string, chart render.Chart) error {
	data, err := render.Figure{Charts: []render.Chart{chart}}.SVG()
	g.Pictures = append(g.Pictures, picture{description, "image/svg+xml", data})
	return err
}

// sweepGallery shows each panel of the figures.
func sweepGallery(figures []sweepFigure) (gallery, error) {
	g := gallery{Caption: "The scores in the test against each swept key. Bars and bands are 95 % intervals, " +
		"and a level line is a method on which the key has no bearing. " +
		"The folder figures has each as PNG, SVG and PDF."}
	for _, figure := range figures {
		for _, chart := range figure.Charts {
			if err := g.addChart(figure.description, chart); err != nil {
				return g, err
			}
		}
	}
	return g, nil
}

// galleries returns the learning curves and the episodes of those methods, where there are any.
func (c comparison) galleries(summaries []summary) ([]gallery, error) {
	curves, err := c.drawCurves(summaries)
	var episodes gallery
	if err == nil && c.keys == nil {
		episodes, err = drawEpisodes(summaries)
	}
	return filtered([]gallery{curves, episodes}, func(g gallery) bool { return g.Pictures != nil }), err
}

// maxCurves is the most learning curves that one chart shows.
const maxCurves = 35

// drawCurves shows the validations of each training, averaged over its seeds.
func (c comparison) drawCurves(summaries []summary) (g gallery, err error) {
	validated := filtered(summaries, func(s summary) bool {
		return !slices.ContainsFunc(s.results, func(r *Result) bool { return len(r.Curve) == 0 })
	})
	if c.keys != nil {
		validated = byPoint(validated)
	}
	curves := mapped(distinct(validated, func(s summary) string { return s.method.name() }), summary.curve)
	g.Caption = "Learning curves: the scores on validation episodes during training, averaged over the training seeds. " +
		"They end on the last checkpoint, while the table scores the chosen one, on other episodes."
	for some := range slices.Chunk(curves, maxCurves) {
		for _, chart := range render.CurveCharts(validated[0].train.Spec.AllMetrics(), some) {
			if err := g.addChart("Learning curves of "+chart.Y.Label, chart); err != nil {
				return g, err
			}
		}
	}
	return g, nil
}

// curve follows the first seed's validations. Each other seed adds its nearest.
func (s summary) curve() render.Curve {
	curve := render.Curve{Name: strings.Join([]string{s.label, s.trainPoint.String(), s.settingPoint.String()}, " ")}
	curve.Name = strings.TrimSpace(curve.Name)
	nearest := make([]int, len(s.results))
	share := 1 / float64(len(s.results))
	for _, point := range s.results[0].Curve {
		distance := func(v validation) float64 { return math.Abs(float64(v.Steps - point.Steps)) }
		mean := evaluation.Summary{Metrics: map[string]float64{}}
		for i, r := range s.results {
			for nearest[i]+1 < len(r.Curve) && distance(r.Curve[nearest[i]+1]) <= distance(r.Curve[nearest[i]]) {
				nearest[i]++
			}
			score := &r.Curve[nearest[i]].Summary
			mean.MeanReturn += share * score.MeanReturn
			for _, metric := range s.test.Spec.AllMetrics() {
				mean.Metrics[metric.Name] += share * score.Mean(metric.Name)
			}
		}
		curve.Add(point.Steps, mean)
	}
	return curve
}

// drawEpisodes shows the first test episode of each method's first seed.
func drawEpisodes(summaries []summary) (g gallery, err error) {
	g.Caption = "The first test episode, as each method's first run played it."
	for _, s := range summaries {
		result := s.results[0]
		episode := render.Episode{
			Policy: "path", Problem: s.cells[0].posed(result).test,
			Episode: pool.Episode{Seed: s.episodes.FirstSeed, Actions: result.FirstActions},
		}
		// The picture plays the episode again, so it would show another one of an inexact simulator.
		if !episode.Problem.Drawable || episode.Problem.Spec.Inexact {
			continue
		}
		outcome := result.Score.Outcome(0)
		data, err := render.Episodes(s.label, []render.Panel{{Title: outcome, Episodes: []render.Episode{episode}}})
		if err != nil {
			return g, err
		}
		g.Pictures = append(g.Pictures, picture{s.label + ": " + outcome, "image/png", data})
	}
	return g, nil
}
