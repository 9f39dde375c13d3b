package bench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/pirenc"
	"github.com/wakegym/wakegym/scenario"
)

// addMeasure adds the cell that measures an encoder.
func (c *compiler) addMeasure(i int) {
	entry := &c.Measures[i]
	d, err := c.registry.Find(entry.Env)
	if !c.ok(err, "encoder_errors", i, "env") {
		return
	}
	_, variants, err := scenario.SensorVariants(d, entry.Options)
	if !c.ok(err, "encoder_errors", i, "options") {
		return
	}
	problem, model, _, err := scenario.Encoded(d, variants[0])
	if err == nil && entry.Options.Varied() != nil {
		problem, err = d.Problem(env.Values{env.ObserveOption: "latent"}.With(entry.Options))
	}
	if !c.ok(err, "encoder_errors", i, "options") {
		return
	}
	c.known("error", slices.Sorted(maps.Keys(entry.Published)), model.ErrorNames(), "encoder_errors", i, "published")
	c.trainings = append(c.trainings, []*method{{
		scenario: entry.Name, agent: "encoder", definition: d, measure: entry,
		condition: &condition{problems: problems{problem, problem}},
	}})
}

// measure returns the errors of a cell's encoder, without those that are undefined.
// If its options vary, each error is the mean over their combinations.
func measure(ctx context.Context, c *Cell) (map[string]float64, error) {
	_, variants, err := scenario.SensorVariants(c.definition, c.measure.Options)
	if err != nil {
		return nil, err
	}
	means := map[string]float64{}
	for _, options := range variants {
		_, model, array, err := scenario.Encoded(c.definition, options)
		if err != nil {
			return nil, err
		}
		e, err := model.Evaluate(ctx, array, pirenc.Evaluation{})
		if err != nil {
			return nil, err
		}
		for i, value := range e.List() {
			means[model.ErrorNames()[i]] += value / float64(len(variants))
		}
	}
	maps.DeleteFunc(means, func(_ string, value float64) bool { return !finite(value) })
	return means, nil
}

// encoderErrorNames lists the errors that any of the results has.
func encoderErrorNames(results map[*Cell]*Result) []string {
	names := map[string]float64{}
	for _, result := range results {
		if result.done() {
			maps.Copy(names, result.EncoderErrors)
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func (r Run) encoderSection(results map[*Cell]*Result) section {
	names := encoderErrorNames(results)
	var caveats []string
	t := table{Header: append([]string{"encoder"}, names...)}
	for _, c := range r.Cells {
		if c.measure == nil || !results[c].done() {
			continue
		}
		posed := c.posed(results[c])
		caveats = addCaveats(caveats, c.scenario, posed)
		row := []string{labelled(c.scenario, posed.inSample())}
		for _, name := range names {
			ours, theirs := "", ""
			if value, ok := results[c].EncoderErrors[name]; ok {
				ours = fmt.Sprintf("%.4f", value)
			}
			if value, ok := c.measure.Published[name]; ok {
				theirs = fmt.Sprintf(" (published: %.4f)", value)
			}
			row = append(row, cmp.Or(ours, "-")+theirs)
		}
		t.Rows = append(t.Rows, row)
	}
	if len(t.Rows) == 0 {
		return section{}
	}
	t.Caption = "An encoder turns sensors' readings into a few numbers, z. Rows are in the suite's order."
	t.Terms = mapped(names, func(name string) term { return term{name, explainEncoderError(name)} })
	return section{
		Title: "Errors of the encoders", Findings: r.encoderFindings(results, names),
		Lead: "As wakegym pir eval measures them; lower is better. Each encoder is one training run, so there are no " +
			"intervals and no verdicts. Published values are indicative, since their definitions may differ.",
		Tables: []table{t},
		Notes:  append(r.encoderOrderNotes(results, names), caveats...),
	}
}

func explainEncoderError(name string) string {
	meanings := map[string]string{
		"error_consist": "How much the course of z changes if other sensors read the same flow.",
		"error_freq":    "How far the spectrum of that course is from the spectrum of the true flow's.",
	}
	field := fmt.Sprintf("The relative error of the %s that z gives at points without a sensor.",
		strings.TrimPrefix(name, "error_"))
	return cmp.Or(meanings[name], field) + " Lower is better."
}

// sensorsOf returns what a cell's encoder meets.
func sensorsOf(c *Cell) string {
	return env.Identity{ID: c.test.Spec.ID, Options: c.test.Spec.Options.Without("encoder")}.String()
}

// encoderFindings says, of the encoders that meet the same sensors, in which errors each is lowest.
func (r Run) encoderFindings(results map[*Cell]*Result, names []string) []string {
	measured := filtered(r.Cells, func(c *Cell) bool { return c.measure != nil && results[c].done() })
	var clauses []string
	for _, rivals := range grouped(measured, sensorsOf) {
		lowest := func(name string) string {
			errorOf := func(c *Cell) float64 { return results[c].EncoderErrors[name] }
			having := filtered(rivals, func(c *Cell) bool { _, has := results[c].EncoderErrors[name]; return has })
			slices.SortFunc(having, func(a, b *Cell) int { return cmp.Compare(errorOf(a), errorOf(b)) })
			if len(having) < 2 || errorOf(having[1])-errorOf(having[0]) < 1e-4 {
				return ""
			}
			return having[0].scenario
		}
		for _, won := range grouped(names, lowest) {
			if winner := lowest(won[0]); winner != "" {
				clauses = append(clauses, winner+" has the lowest "+sentenceList(won))
			}
		}
	}
	if clauses == nil {
		return []string{"No encoder here is ahead of another that meets the same sensors."}
	}
	return []string{"Of the encoders that meet the same sensors, " + strings.Join(clauses, "; ") +
		"; but one training of each gives no verdict."}
}

// encoderOrderNotes names the pairs of encoders that meet the same sensors and
// are not in their published order. A trial has no such notes.
func (r Run) encoderOrderNotes(results map[*Cell]*Result, names []string) (notes []string) {
	measured := slices.DeleteFunc(slices.Clone(r.Cells), func(c *Cell) bool {
		return r.scale < 1 || c.measure == nil || !results[c].done()
	})
	for _, name := range names {
		for _, better := range measured {
			for _, worse := range measured {
				low, listed := better.measure.Published[name]
				a, hasA := results[better].EncoderErrors[name]
				b, hasB := results[worse].EncoderErrors[name]
				if !listed || !hasA || !hasB || low >= worse.measure.Published[name] || sensorsOf(better) != sensorsOf(worse) {
					continue
				}
				note := fmt.Sprintf("The source ranks %s above %s in %s. ", better.scenario, worse.scenario, name)
				if fmt.Sprintf("%.4f", a) == fmt.Sprintf("%.4f", b) {
					notes = append(notes, note+"Here they tie.")
				} else if a > b {
					notes = append(notes, note+"These two runs are in the other order, which may be chance.")
				}
			}
		}
	}
	return notes
}
