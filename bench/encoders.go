package bench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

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
	problem, model, _, err := scenario.Encoded(d, entry.Options)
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
func measure(ctx context.Context, c *Cell) (map[string]float64, error) {
	_, model, array, err := scenario.Encoded(c.definition, c.measure.Options)
	if err != nil {
		return nil, err
	}
	e, err := model.Evaluate(ctx, array, pirenc.Evaluation{})
	if err != nil {
		return nil, err
	}
	defined := map[string]float64{}
	for i, value := range e.List() {
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			defined[model.ErrorNames()[i]] = value
		}
	}
	return defined, nil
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
	return section{
		Title: "Errors of the encoders",
		Lead: "As wakegym pir eval measures them; lower is better. Each encoder is one training run, so there are no " +
			"intervals and no verdicts. Published values are indicative, since their definitions may differ.",
		Tables: []table{t},
		Notes:  append(r.encoderOrderNotes(results, names), caveats...),
	}
}

// encoderOrderNotes names the pairs of encoders that meet the same sensors and
// are not in their published order. A trial has no such notes.
func (r Run) encoderOrderNotes(results map[*Cell]*Result, names []string) (notes []string) {
	measured := slices.DeleteFunc(slices.Clone(r.Cells), func(c *Cell) bool {
		return r.scale < 1 || c.measure == nil || !results[c].done()
	})
	sensors := func(c *Cell) string {
		return c.test.Spec.ID + c.test.Spec.Options.With(env.Values{"encoder": ""}).String()
	}
	for _, name := range names {
		for _, better := range measured {
			for _, worse := range measured {
				low, listed := better.measure.Published[name]
				a, hasA := results[better].EncoderErrors[name]
				b, hasB := results[worse].EncoderErrors[name]
				if !listed || !hasA || !hasB || low >= worse.measure.Published[name] || sensors(better) != sensors(worse) {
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
