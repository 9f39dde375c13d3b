package evaluation

import (
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/env"
)

// DrawnValue returns what an episode drew of an option that varies among the given ones, or nil if that is not known.
func (s *Score) DrawnValue(options env.Values, name string, episode int) any {
	if episode >= len(s.Drawn[name]) {
		return nil
	}
	spec := env.Spec{Identity: env.Identity{Options: options}, Info: env.Fields{{Name: env.VaryPrefix + name}}}
	return spec.Drawn(s.Drawn[name][episode:])[name]
}

// Among returns the means over the episodes that keep accepts.
func (s *Score) Among(metrics []env.Metric, keep func(episode int) bool) Summary {
	kept := Score{Returns: filter(s.Returns, keep), Steps: filter(s.Steps, keep)}
	kept.summarise()
	for _, metric := range metrics {
		kept.add(metric.Name, filter(s.Values(metric.Name), keep))
	}
	return kept.Summary
}

func filter[T any](values []T, keep func(index int) bool) (kept []T) {
	for i, value := range values {
		if keep(i) {
			kept = append(kept, value)
		}
	}
	return kept
}

// A Scored is a policy's score, and the environment in which it played.
type Scored struct {
	Policy string
	Spec   env.Spec
	Score  Score
}

// WriteEpisodes writes a table in CSV, with a row for each episode of each score. The first score decides the columns.
func WriteEpisodes(w io.Writer, scores ...Scored) error {
	metrics, varied := scores[0].Spec.AllMetrics(), slices.Sorted(maps.Keys(scores[0].Score.Drawn))
	header := []string{"policy", "episode", "seed", "return", "steps"}
	for _, metric := range metrics {
		name := metric.Name
		if name == env.SuccessRate {
			name = "success"
		} else if slices.Contains(header, name) {
			name = "metric_" + name
		}
		header = append(header, CSVCell(name))
	}
	for _, name := range varied {
		header = append(header, env.VaryPrefix+name)
	}
	table := csv.NewWriter(w)
	_ = table.Write(header) // Error has any failure
	for _, s := range scores {
		var columns [][]float64
		for _, metric := range metrics {
			columns = append(columns, s.Score.Values(metric.Name))
		}
		for i, total := range s.Score.Returns {
			row := []string{CSVCell(s.Policy), CSVCell(i), CSVCell(s.Score.FirstSeed + uint64(i)), CSVCell(total),
				CSVCell(s.Score.Steps[i])}
			for _, column := range columns {
				row = append(row, CSVCell(column[i]))
			}
			for _, name := range varied {
				row = append(row, CSVCell(s.Score.DrawnValue(s.Spec.Options, name, i)))
			}
			_ = table.Write(row)
		}
	}
	table.Flush()
	return table.Error()
}

// CSVCell returns a value as the cell of a table, in which a spreadsheet finds no formula. Nil gives an empty one.
func CSVCell(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case *float64:
		if value == nil {
			return ""
		}
		return env.Format(*value)
	}
	text := env.Format(value)
	if _, numeric := env.Number(value); !numeric && strings.IndexAny(strings.TrimLeft(text, " "), "=+-@\t\r\n") == 0 {
		return "'" + text
	}
	return text
}
