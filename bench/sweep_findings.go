package bench

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// A sweep invites many comparisons, and some would differ by chance. So a sentence here says when none of
// its differences would stand if the intervals were widened for all the pairs from which it chooses.

// chance returns the clause that says so.
func chance(stands bool) string {
	if stands {
		return ""
	}
	return ", though among so many comparisons that may be chance"
}

// stands tells whether two methods differ, even as one of that many pairs.
func (j judge) stands(m metric, a, b summary, pairs int) bool {
	result, _ := j.compare(m, a, b, pairs)
	return result == ahead || result == behind
}

// sweepFindings sets the best series against each other one, and then says how each varies over its points,
// and how the best stands to the baselines. A series is an agent on a scenario.
func (j judge) sweepFindings(contenders, summaries []summary) (sentences []string) {
	m := rankingMetric(contenders...)
	all := grouped(contenders, func(s summary) string { return s.label })
	slices.SortStableFunc(all, func(a, b []summary) int {
		return cmp.Compare(stat.Mean(mapped(b, m.merit), nil), stat.Mean(mapped(a, m.merit), nil))
	})
	for _, other := range all[1:] {
		sentences = append(sentences, j.seriesDuel(m, all[0], other))
	}
	for _, series := range all {
		if len(series) > 1 || len(all) == 1 {
			sentences = append(sentences, j.variation(m, series))
		}
		sentences = append(sentences, j.mainEffects(m, series)...)
	}
	references := filtered(summaries, func(s summary) bool {
		return s.learns() != contenders[0].learns() && s.absent == ""
	})
	for _, other := range grouped(references, func(s summary) string { return s.label }) {
		if !j.manyTasks && matches(all[0], other) != nil {
			sentences = append(sentences, j.seriesDuel(rankingMetric(slices.Concat(all[0], other)...), all[0], other))
		}
	}
	return sentences
}

// mainEffects says, of a series with a whole grid of several keys, how it varies with each key on average.
func (j judge) mainEffects(m metric, series []summary) (sentences []string) {
	onAverage := m
	onAverage.of = func(s summary) *sample { return s.returns }
	for key := range j.keys {
		own := func(s summary) point { return s.point.only(func(i int) bool { return i == key }) }
		slabs := grouped(series, func(s summary) string { return fmt.Sprint(own(s)) })
		uneven := slices.ContainsFunc(slabs, func(slab []summary) bool { return len(slab) != len(slabs[0]) })
		if len(slabs) < 2 || len(slabs[0]) < 2 || uneven {
			continue
		}
		averages := mapped(slabs, func(slab []summary) summary {
			average := slab[0]
			average.point, average.returns = own(average), averageOf(mapped(slab, m.of))
			return average
		})
		sentences = append(sentences, "Averaged over the rest of the grid, "+j.variation(onAverage, averages))
	}
	return sentences
}

// byMerit returns the summaries with the best first.
func (m metric) byMerit(summaries []summary) []summary {
	return slices.SortedStableFunc(slices.Values(summaries), func(a, b summary) int {
		return cmp.Compare(m.merit(b), m.merit(a))
	})
}

// variation says at which point a series is best, and whether that can be told apart from the others.
func (j judge) variation(m metric, series []summary) string {
	series = m.byMerit(series)
	best, worst, n := series[0], series[len(series)-1], len(series)
	subject := fmt.Sprintf("the %s of %s", m.name, j.who(best))
	if n == 1 {
		return fmt.Sprintf("%s is %s at %s.", subject, m.figure(best), j.where(best.point))
	}
	var beaten, level []summary
	var lead estimate
	stands := false
	extent := fmt.Sprintf("%s runs from %s at %s to %s at %s",
		subject, m.figure(worst), j.where(worst.point), m.figure(best), j.where(best.point))
	if m.merit(best) == m.merit(worst) {
		extent = fmt.Sprintf("%s is %s at each point", subject, m.figure(best))
	}
	for _, s := range series[1:] {
		switch result, difference := j.compare(m, best, s, 1); result {
		case undecided:
			return fmt.Sprintf("%s, but %s.", extent, j.doubt())
		case ahead:
			beaten, lead = append(beaten, s), difference
			stands = stands || j.stands(m, best, s, n*(n-1)/2)
		default:
			level = append(level, s)
		}
	}
	if beaten == nil && n == 2 {
		return extent + ", and the two cannot be told apart."
	} else if beaten == nil {
		return fmt.Sprintf("%s, and the best of these %d points cannot be told apart from any other.", extent, n)
	}
	last := beaten[len(beaten)-1]
	text := fmt.Sprintf("%s is best at %s, with %s, and ahead of %s by %s%s.",
		subject, j.where(best.point), m.figure(best), j.where(last.point), m.gap(lead), chance(stands))
	switch {
	case level != nil:
		return text + " The best cannot be told apart from " + j.places(level, "other points") + "."
	case n > 2:
		return text + " The best is ahead of every other point too."
	}
	return text
}

// places lists the points of a few summaries, and counts those of many.
func (j judge) places(summaries []summary, many string) string {
	if len(summaries) > 4 {
		return fmt.Sprint(len(summaries), " ", many)
	}
	return sentenceList(mapped(summaries, func(s summary) string { return j.where(s.point) }))
}

// A match is two summaries that meet at a point, with how the first stands.
type match struct {
	a, b       summary
	result     outcome
	difference estimate
}

// matches pairs each point of the longer series with the one at which the other meets it.
// It returns nil if they do not meet, or meet in more than one way.
func matches(a, b []summary) (all []match) {
	for _, x := range a {
		for _, y := range b {
			if x.point.meets(y.point) {
				all = append(all, match{a: x, b: y})
			}
		}
		if len(all) > max(len(a), len(b)) {
			return nil
		}
	}
	return all
}

// seriesDuel says at how many of their common points one series is ahead of another.
func (j judge) seriesDuel(m metric, a, b []summary) string {
	all := matches(a, b)
	if all == nil {
		return j.bestOfEach(m, a, b)
	}
	counts, stands := map[outcome]int{}, false
	for i := range all {
		all[i].result, all[i].difference = j.compare(m, all[i].a, all[i].b, 1)
		stands = stands || j.stands(m, all[i].a, all[i].b, len(all))
		counts[all[i].result]++
	}
	first, second, wins, losses := j.who(a[0]), j.who(b[0]), ahead, behind
	if counts[behind] > counts[ahead] {
		first, second, wins, losses = second, first, behind, ahead
	}
	points := fmt.Sprintf("%d points", len(all))
	if len(all) == 1 {
		points = "1 point"
	}
	switch {
	case counts[undecided] > 0:
		leads := len(filtered(all, func(x match) bool { return m.merit(x.a) > m.merit(x.b) }))
		return fmt.Sprintf("%s leads %s in %s at %d of %s, but %s.",
			j.who(a[0]), j.who(b[0]), m.name, leads, points, j.doubt())
	case counts[tied] == len(all):
		return fmt.Sprintf("%s and %s cannot be told apart in %s at any of %s.", first, second, m.name, points)
	}
	clauses := []string{fmt.Sprintf("%s is ahead of %s in %s at %d of %s%s",
		first, second, m.name, counts[wins], points, j.margins(m, all, wins))}
	if counts[losses] > 0 {
		clauses = append(clauses, fmt.Sprintf("it is behind at %d%s", counts[losses], j.margins(m, all, losses)))
	}
	clauses[len(clauses)-1] += chance(stands)
	if counts[tied] > 0 {
		clauses = append(clauses, fmt.Sprintf("at the other %d they cannot be told apart", counts[tied]))
	}
	return strings.Join(clauses, "; ") + "."
}

// margins says where the matches with that result are, and how wide their differences.
func (j judge) margins(m metric, all []match, result outcome) string {
	found := filtered(all, func(x match) bool { return x.result == result })
	text := ""
	if len(found) <= 4 && len(found) < len(all) {
		text = " (" + sentenceList(mapped(found, func(x match) string { return j.where(x.a.point.or(x.b.point)) })) + ")"
	}
	if len(found) == 1 {
		return text + ", by " + m.gap(found[0].difference)
	}
	gaps := mapped(found, func(x match) float64 { return math.Abs(x.difference.value) })
	return text + fmt.Sprintf(", by "+m.format+" to "+m.format+"%s", slices.Min(gaps), slices.Max(gaps), m.differenceUnit)
}

// bestOfEach compares two series that sweep different things, each at its best point.
func (j judge) bestOfEach(m metric, a, b []summary) string {
	best := m.byMerit([]summary{m.byMerit(a)[0], m.byMerit(b)[0]})
	names := mapped(best, func(s summary) string {
		return fmt.Sprintf("%s at its best (%s, %s)", j.who(s), j.where(s.point), m.figure(s))
	})
	switch result, difference := j.compare(m, best[0], best[1], 1); result {
	case ahead:
		return fmt.Sprintf("%s is ahead of %s in %s, by %s%s.",
			names[0], names[1], m.name, m.gap(difference), chance(j.stands(m, best[0], best[1], len(a)*len(b))))
	case tied:
		return fmt.Sprintf("%s and %s cannot be told apart in %s.", names[0], names[1], m.name)
	}
	return fmt.Sprintf("%s leads %s in %s, but %s.", names[0], names[1], m.name, j.doubt())
}
