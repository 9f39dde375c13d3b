package bench

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
)

// A standing is a method's place in a comparison. A method with a missing or
// failed cell has no figures: those of its other seeds would flatter it.
type standing struct {
	*method
	label   string
	results []*Result // by seed
	absent  string    // why it has no figures

	success, returns, gap, seconds estimate // nil where they do not apply
}

func (r Run) standings(c comparison, results map[*Cell]*Result) []standing {
	var standings []standing
	var statistics []statistic
	runs := 1
	for _, m := range c.methods {
		s, failed, missing := standing{method: m, label: c.label(m)}, 0, 0
		for _, cell := range m.cells {
			if s.results = append(s.results, results[cell]); results[cell] == nil {
				missing++
			} else if !results[cell].done() {
				failed++
			}
		}
		four := make([]statistic, 4)
		switch {
		case failed > 0:
			s.absent = fmt.Sprintf("failed (%d of %d cells)", failed, len(m.cells))
		case missing > 0:
			s.absent = fmt.Sprintf("not run (%d of %d cells)", missing, len(m.cells))
		case m.planner != nil && results[m.planner.cells[0]].done():
			four = s.statistics(results[m.planner.cells[0]].Score)
		default:
			four = s.statistics(nil)
		}
		standings, statistics, runs = append(standings, s), append(statistics, four...), max(runs, len(m.cells))
	}
	for i, four := range slices.Collect(slices.Chunk(bootstrap(runs, r.episodes.Episodes, statistics), 4)) {
		s := &standings[i]
		s.success, s.returns, s.gap, s.seconds = four[0], four[1], four[2], four[3]
	}
	return standings
}

// statistics returns success, return, the gap to the planner, and wall time.
func (s standing) statistics(planned *env.Score) []statistic {
	runs, episodes := len(s.results), s.results[0].Score.Episodes
	of := func(value func(score *env.Score, episode int) float64) sample {
		return newSample(runs, episodes, func(run, episode int) float64 { return value(s.results[run].Score, episode) })
	}
	var success, gap statistic
	returns := of(func(score *env.Score, i int) float64 { return score.Returns[i] })
	arrives := s.results[0].Score.Successes != nil
	if arrives {
		success = of(func(score *env.Score, i int) float64 {
			if score.Successes[i] {
				return 100
			}
			return 0
		}).mean()
	}
	if planned != nil && arrives {
		gap = of(func(score *env.Score, i int) float64 { return agents.ArrivalRatio(*score, *planned, i) }).median()
	} else if planned != nil && planned.MeanReturn < 0 {
		cost, least := returns.mean(), newSample(1, episodes, func(_, i int) float64 { return planned.Returns[i] }).mean()
		gap = func(d draw) float64 { return cost(d) / least(d) }
	}
	times := newSample(runs, 1, func(run, _ int) float64 { return s.results[run].Seconds }).mean()
	return []statistic{success, returns.interquartileMean(), gap, func(d draw) float64 { return times(draw{d.runs, []float64{1}}) }}
}

// show words an estimate with its interval.
func (e estimate) show(format string) string {
	if e == nil || math.IsNaN(e[0]) {
		return "-"
	}
	number := func(x float64) string {
		if math.IsInf(x, 1) {
			return "never"
		}
		return fmt.Sprintf(format, x)
	}
	low, high := e.interval()
	if low == high {
		return number(e[0])
	}
	return fmt.Sprintf("%s [%s, %s]", number(e[0]), number(low), number(high))
}

func scoreTable(c comparison, standings []standing) table {
	t := table{{"method", "success %", "return (IQM)", "cost / planner's", "wall time (s)", "published success %", "published return"}}
	if c.methods[0].test.Spec.Info.Offset("success") >= 0 {
		t[0][3] = "arrival / planner's"
	}
	optional := func(x *float64, scale float64) string {
		if x == nil {
			return "-"
		}
		return fmt.Sprintf("%.1f", scale**x)
	}
	for _, s := range standings {
		theirs := c.Published[s.label]
		t = append(t, []string{s.label, s.success.show("%.1f"), cmp.Or(s.absent, s.returns.show("%.2f")), s.gap.show("%.3f"), s.seconds.show("%.0f"),
			optional(theirs.SuccessRate, 100), optional(theirs.MeanReturn, 1)})
	}
	return t.withoutEmptyColumns()
}

// differenceTable sets each method against the first.
func differenceTable(standings []standing) table {
	first := standings[0]
	t := table{{"paired difference from " + first.label, "success (points)", "return (IQM)"}}
	for _, s := range standings[1:] {
		if s.absent == "" && first.absent == "" {
			t = append(t, []string{s.label, s.success.minus(first.success).show("%+.1f"), s.returns.minus(first.returns).show("%+.2f")})
		}
	}
	return t.withoutEmptyColumns()
}

// verdicts says, for each pair that the source ranks, whether we find the same.
func verdicts(c comparison, standings []standing) (notes []string) {
	pairs := 0
	for _, better := range standings {
		for _, worse := range standings {
			high, low := c.Published[better.label], c.Published[worse.label]
			var difference estimate
			unit := "points of success"
			switch {
			case better.absent != "" || worse.absent != "":
			case high.SuccessRate != nil && low.SuccessRate != nil:
				if *high.SuccessRate > *low.SuccessRate {
					difference = better.success.minus(worse.success)
				}
			case high.MeanReturn != nil && low.MeanReturn != nil && *high.MeanReturn > *low.MeanReturn:
				difference, unit = better.returns.minus(worse.returns), "in return"
			}
			if difference == nil {
				continue
			}
			pairs++
			finding := "cannot tell them apart"
			if least, most := difference.interval(); least > 0 {
				continue
			} else if most < 0 {
				finding = "find the reverse"
			}
			notes = append(notes, fmt.Sprintf("The published ranking of %s above %s does not hold: we %s, at %s %s.",
				better.label, worse.label, finding, difference.show("%+.1f"), unit))
		}
	}
	if pairs > 0 && notes == nil {
		return []string{"The published ranking holds."}
	}
	return notes
}
