package bench

import (
	"encoding/csv"
	"io"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
)

func (r Run) writeCSV(w io.Writer, results map[*Cell]*Result) error {
	keys := r.sweptKeys()
	var swept []string
	for _, k := range keys {
		swept = append(swept, k.column)
	}
	columns := csvColumns(slices.Compact(swept), slices.Concat(r.metricNames(), encoderErrorNames(results)))
	rows := [][]string{make([]string, len(columns))}
	for k, column := range columns {
		rows[0][k] = evaluation.CSVCell(column)
	}
	for _, c := range r.tests {
		values := cellValues(c, results[c]).With(scoreValues(results[c], c.plannerScore(results)))
		values["cell"], values["scale"] = c.index, r.scale
		for _, k := range keys {
			switch each := k.valuesFor(c.method, c.posed(results[c])); {
			case len(each) == 1:
				values[k.column] = each[0]
			case len(each) > 1:
				values[k.column] = "vary " + env.Format(each)
			}
		}
		row := make([]string, len(columns))
		for k, column := range columns {
			row[k] = evaluation.CSVCell(values[column])
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// csvColumns returns the columns of results.csv, with those of the swept keys and of the tasks' own scores.
func csvColumns(swept, scores []string) []string {
	return slices.Concat(
		strings.Fields("cell scenario agent seed"), swept,
		strings.Fields("status episodes success_rate mean_return mean_steps"),
		strings.Fields("median_arrival_ratio cost_ratio steps updates train_seconds"),
		strings.Fields("validation_steps validation_allowance unused_resets in_sample scale inexact failures"),
		scores,
		strings.Fields("env options fingerprint train_options train_fingerprint caveats"),
		strings.Fields("wakegym build processor server format_version error"))
}

// sweptKeys returns the keys that the suite sweeps. An option that is swept in a test has a second
// key, for its value in training.
func (r Run) sweptKeys() []sweptKey {
	var all []coordinates
	for _, c := range r.comparisons {
		for _, k := range c.keys {
			all = append(all, coordinates{k: nil})
		}
	}
	for _, c := range r.Cells {
		all = append(all, coordinates{}.with(c.testPoint, trainingOption, c.definition, c.test.Spec))
	}
	return keysOfAll(all...)
}

// metricNames lists those that any of the suite's tasks declares.
func (r Run) metricNames() (names []string) {
	for _, c := range r.tests {
		for _, metric := range c.test.Spec.Metrics {
			if !slices.Contains(names, metric.Name) {
				names = append(names, metric.Name)
			}
		}
	}
	return names
}

// cellValues returns the columns that say what a cell is, and what made its result, which may be nil.
func cellValues(c *Cell, result *Result) env.Values {
	posed := c.posed(result)
	train, test := posed.train.Spec, posed.test.Spec
	values := env.Values{
		"scenario": c.scenario, "agent": c.agent, "status": "missing", "format_version": resultVersion,
		"env": test.ID, "options": test.Options.String(), "fingerprint": test.Fingerprint,
		"in_sample": posed.inSample(), "inexact": test.Inexact, "caveats": strings.Join(posed.caveats(), " "),
	}
	if c.learns() {
		values["seed"] = c.seed
		values["train_options"], values["train_fingerprint"] = train.Options.String(), train.Fingerprint
	}
	if result == nil {
		return values
	}
	values["status"] = "failed"
	if result.done() {
		values["status"] = "ok"
	}
	return values.With(env.Values{
		"error": result.Error, "format_version": result.FormatVersion,
		"wakegym": result.Version, "build": result.Build, "processor": result.Processor,
		"server": result.Server, "failures": result.Failures + result.TestFailures,
	})
}

// scoreValues returns the columns that hold what a cell measured. Either argument may be nil.
func scoreValues(result *Result, planned *evaluation.Score) env.Values {
	values := env.Values{}
	if !result.done() {
		return values
	}
	for name, value := range result.EncoderErrors {
		values[name] = value
	}
	score := result.Score
	if score == nil {
		return values
	}
	for name, mean := range score.Metrics {
		values[name] = mean
	}
	if planned != nil {
		gap := evaluation.Compare(*score, *planned)
		values["median_arrival_ratio"], values["cost_ratio"] = gap.ArrivalRatio, gap.CostRatio
	}
	if !result.isFormat1() {
		values["validation_steps"], values["validation_allowance"] = result.ValidationSteps, result.Allowance
		values["unused_resets"] = result.UnusedResets
	}
	if result.Updates != nil {
		values["updates"] = *result.Updates
	}
	return values.With(env.Values{
		"episodes": score.Episodes, "success_rate": score.SuccessRate, "mean_return": score.MeanReturn,
		"mean_steps": score.MeanSteps, "steps": result.Steps, "train_seconds": result.Seconds,
	})
}
