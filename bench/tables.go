package bench

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/wakegym/wakegym/agents/registry"
	"github.com/wakegym/wakegym/env"
)

// A table is rows of text under a header, with what a reader needs to understand them.
type table struct {
	Caption string
	Header  []string
	Rows    [][]string
	Terms   []term
}

// A term explains a column or a row.
type term struct{ Name, Meaning string }

// A tableColumn gives a text for each summary, or "-" where it does not apply.
type tableColumn struct {
	term
	cell func(summary) string
}

// newTable returns a table without the columns that hold only "-".
func newTable(caption string, columns []tableColumn, summaries []summary) table {
	t := table{Caption: caption, Rows: make([][]string, len(summaries))}
	for _, c := range columns {
		cells := mapped(summaries, c.cell)
		if !slices.ContainsFunc(cells, func(cell string) bool { return cell != "-" }) {
			continue
		}
		t.Header = append(t.Header, c.Name)
		for i, cell := range cells {
			t.Rows[i] = append(t.Rows[i], cell)
		}
		if c.Meaning != "" {
			t.Terms = append(t.Terms, c.term)
		}
	}
	return t
}

// tableColumn returns the one that shows the metric with its interval.
func (m metric) tableColumn(name, meaning string) tableColumn {
	return tableColumn{term{name, meaning}, func(s summary) string { return m.of(s).estimate().show(m.format) }}
}

func scoreTable(c comparison, summaries []summary) table {
	spec := c.methods[0].test.Spec
	columns := []tableColumn{{term{Name: "method"}, summary.name}}
	for i, k := range c.keys {
		columns = append(columns, tableColumn{
			term{k.column, c.explainKey(i)}, func(s summary) string { return c.value(s.point, i) },
		})
	}
	columns = append(columns,
		successMetric.tableColumn("success %", "The share of the test episodes that reach the goal. Higher is better."))
	for i, m := range taskMetrics(spec) {
		columns = append(columns, m.tableColumn(m.title, explainMetric(spec, spec.Metrics[i])))
	}
	columns = append(columns,
		tableColumn{
			term{"mean return", "The sum of an episode's rewards, which agents learn to raise. Higher is better."},
			func(s summary) string { return cmp.Or(s.absent, s.returns.estimate().show("%.2f")) },
		},
		tableColumn{
			term{"arrival / planner's", "The median ratio of a run's steps to the planner's in the same episode. Lower is " +
				"better, and 1 is as fast as the planner. \"never\" means that a run fails in half of the episodes or more."},
			summary.showArrival,
		},
		tableColumn{
			term{"cost / planner's", "The ratio of the mean return, which is a cost here, to the planner's. " +
				"Lower is better, and 1 is as good as the planner."},
			func(s summary) string { return s.cost.estimate().show("%.3f") },
		},
		tableColumn{term{"wall time (s)", "The time that one run took to train and validate, or to plan."}, summary.showTime},
		c.publishedColumn("success %", env.SuccessRate, "%.1f", 100),
		c.publishedColumn("mean return", meanReturn, "%.1f", 1))
	for _, m := range spec.Metrics {
		columns = append(columns, c.publishedColumn(m.Title(), m.Name, "%.6g", m.Scale()))
	}
	caption := "Scores in the test. Brackets hold 95 % intervals, which take at least 3 training seeds. "
	if c.keys == nil {
		caption += rankingRule(summaries)
	} else {
		caption += "Each method's rows are sorted by the swept values."
	}
	t := newTable(caption, columns, summaries)
	if len(c.Published) > 0 {
		t.Terms = append(t.Terms, term{"published", fmt.Sprintf("The figure in the source (%s). It is indicative: "+
			"not every constant of that task is known.", cmp.Or(c.Source, "not given"))})
	}
	for _, s := range distinct(filtered(summaries, func(s summary) bool { return !s.learns() }), summary.agentName) {
		t.Terms = append(t.Terms, term{s.agent, explainBaseline(s.method)})
	}
	if slices.ContainsFunc(summaries, func(s summary) bool { return s.inSample }) {
		t.Terms = append(t.Terms, term{"in-sample", "Tested in frames of a record that training may have met, " +
			"so the score may flatter the method."})
	}
	return t
}

func (s summary) agentName() string { return s.agent }

func (s summary) showArrival() string {
	if math.IsInf(s.arrival.mean(), 1) {
		return "never"
	}
	return s.arrival.estimate().show("%.3f")
}

func (s summary) showTime() string {
	if s.absent != "" {
		return "-"
	}
	return fmt.Sprintf("%.0f", stat.Mean(mapped(s.results, func(r *Result) float64 { return r.Seconds }), nil))
}

func (c comparison) publishedColumn(title, name, format string, scale float64) tableColumn {
	return tableColumn{term{Name: "published " + title}, func(s summary) string {
		if value, given := c.Published[s.label][name]; given {
			return fmt.Sprintf(format, scale*value)
		}
		return "-"
	}}
}

// explainKey says what the i-th swept key is, and whether its values have trainings of their own.
func (c comparison) explainKey(i int) string {
	k := c.keys[i]
	sweeps := filtered(c.methods, func(m *method) bool { return m.at[k] != nil })
	declared := c.methods[0].definition.Options
	if k.role == agentSetting {
		declared = sweeps[0].algorithm.Options
	}
	meaning := "Swept"
	if option, err := declared.Find(k.name); err == nil && option.Help != "" {
		meaning += ": " + option.Help
	}
	tested := filtered(sweeps, func(m *method) bool { return k.role == testOption && m.testPoint[k.name] != nil })
	switch {
	case len(sweeps) == 0:
		return meaning + "."
	case k.role == trainingOption:
		return meaning + ". This is its value in training."
	case len(tested) == 0:
		return meaning + ". Each value has trainings of its own."
	case len(tested) == len(sweeps):
		return meaning + ". It changes in the test only: the same policies play at each value."
	}
	labels := mapped(distinct(tested, c.label), c.label)
	return fmt.Sprintf("%s. For %s it changes in the test only; the others train at each value.",
		meaning, sentenceList(labels))
}

func explainMetric(spec env.Spec, m env.Metric) string {
	meaning := "The task's own measure"
	i := slices.IndexFunc(spec.Info, func(f env.Field) bool { return f.Name == m.Info })
	if i >= 0 && spec.Info[i].Help != "" {
		meaning += ", taken at an episode's end: " + spec.Info[i].Help
	}
	directions := map[string]string{"drag_reduction": " Higher is better.", "mean_lift": " Nearer to 0 is better."}
	return meaning + "." + directions[m.Name]
}

func explainBaseline(m *method) string {
	meanings := map[string]string{
		registry.Planner: "plans each episode with full knowledge of the flow, to show what can be reached",
		"random":         "draws each action at random",
		"straight":       "always heads straight for its target",
		"none":           "applies no control",
	}
	return "A baseline that does not learn. It " + cmp.Or(meanings[m.agent], "follows a fixed rule") + "."
}

// differenceTable sets each other method against the reference.
func differenceTable(reference summary, summaries []summary) table {
	column := func(m metric, name string) tableColumn {
		return tableColumn{term{Name: name}, func(s summary) string {
			return m.of(s).minus(m.of(reference)).show(m.signed())
		}}
	}
	columns := []tableColumn{
		{term{Name: "difference from " + reference.name()}, summary.name}, column(successMetric, "success (points)"),
	}
	for _, m := range taskMetrics(reference.test.Spec) {
		columns = append(columns, column(m, m.title))
	}
	columns = append(columns, column(returnMetric, "mean return"), column(arrivalMetric, "arrival / planner's"))
	others := filtered(summaries, func(s summary) bool {
		return s.method != reference.method && s.absent == "" && reference.absent == ""
	})
	return newTable(fmt.Sprintf("Each method's figure minus that of %s, on the same episodes. "+
		"Where the 95 %% interval includes 0, the two cannot be told apart. "+
		"A method is the better one if its success or return is above 0, or its arrival below.",
		reference.name()), columns, others)
}
