package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
)

// episodesOutput returns the file for the table of episodes, or nil if none is wanted.
func episodesOutput(c *urfave.Context) (*output, error) {
	if !wantsOutput(c) {
		return nil, nil
	}
	out, err := outputOf(c, ".csv")
	return &out, err
}

// saveEpisodes writes a row for each episode of the report, and of the one that it is set against.
func saveEpisodes(out *output, r *report) error {
	var scores []evaluation.Scored
	for ; r != nil; r = r.Against {
		scores = append(scores, evaluation.Scored{Policy: r.Policy, Spec: r.spec, Score: r.score})
	}
	return out.stream(func(w io.Writer) error { return evaluation.WriteEpisodes(w, scores...) })
}

// mostRowsPerOption is the most values of a varied option that get a row each.
const mostRowsPerOption = 16

// rows returns the report's row, and below it one for the episodes that drew each value of each varied option.
func (r *report) rows() []row {
	rows := []row{r.row}
	for _, name := range slices.Sorted(maps.Keys(r.score.Drawn)) {
		values := r.Options.Each(name)
		for i := 0; i < len(values) && len(values) <= mostRowsPerOption; i++ {
			text := env.Format(values[i])
			drew := func(episode int) bool { return env.Format(r.score.DrawnValue(r.Options, name, episode)) == text }
			if summary := r.score.Among(r.metrics, drew); summary.Episodes > 0 {
				rows = append(rows, row{fmt.Sprintf("  %s=%.40s", name, text), summary})
			}
		}
	}
	return rows
}
