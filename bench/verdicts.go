package bench

import (
	"fmt"
	"strings"

	"github.com/wakegym/wakegym/agents/registry"
	"github.com/wakegym/wakegym/env"
)

// A judge words what a comparison shows.
type judge struct {
	comparison
	trial bool
}

// compare is metric.compare, but decides nothing in a trial.
func (j judge) compare(m metric, a, b summary, pairs int) (outcome, estimate) {
	result, difference := m.compare(a, b, pairs)
	if j.trial {
		return undecided, difference
	}
	return result, difference
}

// doubt says why a difference has no verdict.
func (j judge) doubt() string {
	switch first := j.methods[0]; {
	case j.trial:
		return "a trial gives no verdicts"
	case first.learns() && len(first.cells) < minSeeds:
		return fmt.Sprintf("fewer than %d training seeds give no verdict", minSeeds)
	}
	return "so few episodes give no verdict"
}

// who names a method in a sentence, with its agent.
func (j judge) who(s summary) string {
	switch {
	case !s.learns() && s.label == registry.Planner:
		return "the planner"
	case !s.learns():
		return "the baseline " + s.name()
	case j.manyScenarios:
		return labelled(s.agent+" on "+s.scenario, s.inSample)
	}
	return s.name()
}

// contenders returns those of the summaries that a finding is about: the learners, or if the comparison has
// none, the baselines. It leaves out those without results.
func (j judge) contenders(summaries []summary) []summary {
	return filtered(summaries, func(s summary) bool { return s.absent == "" && s.learns() == j.methods[0].learns() })
}

// findings returns what the comparison shows, in sentences, with the main one first. The summaries are ranked.
func (j judge) findings(summaries []summary) (sentences []string) {
	contenders := j.contenders(summaries)
	switch {
	case len(contenders) == 0:
		return []string{"There is no finding yet, because no agent here has all of its results."}
	case j.keys != nil:
		sentences = j.sweepFindings(contenders, summaries)
	default:
		sentences = j.leaderFindings(contenders, summaries)
	}
	if absent := len(filtered(summaries, func(s summary) bool { return s.absent != "" })); absent > 0 {
		sentences[0] = fmt.Sprintf("Leaving out %d of the %d rows, which lack results, %s",
			absent, len(summaries), sentences[0])
	}
	for i, sentence := range sentences {
		if strings.HasPrefix(sentence, "the ") { // a user's name keeps its case
			sentences[i] = "T" + sentence[1:]
		}
	}
	return sentences
}

// leaderFindings sets the first contender against the others, the best simple baseline and the planner.
func (j judge) leaderFindings(contenders, summaries []summary) (sentences []string) {
	leader := contenders[0]
	if len(contenders) > 1 {
		sentences = append(sentences, j.duel(leader, contenders[1]))
	}
	if len(contenders) > 2 {
		sentences = append(sentences, j.standing(leader, contenders[1:])...)
	}
	for _, isPlanner := range []bool{false, true} {
		references := filtered(summaries, func(s summary) bool {
			return leader.learns() && !s.learns() && s.absent == "" &&
				s.task.Fingerprint == leader.task.Fingerprint && (s.agent == registry.Planner) == isPlanner
		})
		if len(references) > 0 {
			sentences = append(sentences, j.duel(leader, references[0]))
		}
	}
	if sentences == nil {
		m := rankingMetric(leader)
		sentences = []string{fmt.Sprintf("%s stands alone here: its %s is %s.", j.who(leader), m.name, m.figure(leader))}
	}
	if own := taskMetrics(leader.test.Spec); own != nil {
		figures := mapped(own, func(m metric) string { return m.name + " is " + m.figure(leader) })
		sentences = append(sentences, fmt.Sprintf("For %s, %s.", j.who(leader), sentenceList(figures)))
	}
	return sentences
}

// duel says how two methods stand, by the metric that ranks the two.
func (j judge) duel(a, b summary) string {
	m := rankingMetric(a, b)
	if m.merit(a) < m.merit(b) {
		a, b = b, a
	}
	figures := env.Rounded(m.format, m.of(a).mean()) + " against " + m.figure(b)
	switch result, difference := j.compare(m, a, b, 1); {
	case result == ahead:
		return fmt.Sprintf("%s is ahead of %s in %s, by %s: %s.", j.who(a), j.who(b), m.name, m.gap(difference), figures)
	case result == tied:
		return fmt.Sprintf("%s and %s cannot be told apart in %s: %s, a difference of %s.",
			j.who(a), j.who(b), m.name, figures, m.gap(difference))
	case difference.value == 0:
		return fmt.Sprintf("%s and %s are level in %s, at %s, but %s.", j.who(a), j.who(b), m.name, m.figure(a), j.doubt())
	}
	return fmt.Sprintf("%s leads %s in %s, at %s, but %s.", j.who(a), j.who(b), m.name, figures, j.doubt())
}

// standing sets the leader against each other contender, by the metric that ranks the two.
func (j judge) standing(leader summary, others []summary) []string {
	finding := func(s summary) string {
		m := rankingMetric(leader, s)
		result, _ := j.compare(m, leader, s, 1)
		verbs := map[outcome]string{ahead: "beats", tied: "cannot be told apart from", behind: "loses to"}
		if result == undecided {
			return ""
		}
		return m.name + " it " + verbs[result]
	}
	var text string
	for _, alike := range grouped(others, finding) {
		if found := finding(alike[0]); found != "" {
			text += fmt.Sprintf(" In %s %s.", found, sentenceList(mapped(alike, summary.name)))
		}
	}
	if text == "" {
		return nil
	}
	return []string{fmt.Sprintf("Of the %d, %s ranks first.%s", len(others)+1, leader.name(), text)}
}

// publishedVerdicts says whether each published ranking holds.
func (j judge) publishedVerdicts(summaries []summary) (notes []string) {
	summaries = filtered(summaries, func(s summary) bool { return s.absent == "" && j.Published[s.label] != nil })
	if first := j.methods[0]; first.learns() && len(first.cells) < minSeeds {
		return nil
	}
	for _, a := range summaries {
		for _, b := range summaries {
			if findings := j.publishedFindings(a, b); findings != nil {
				notes = append(notes, fmt.Sprintf("The published ranking of %s above %s %s.",
					a.name(), b.name(), strings.Join(findings, "; it ")))
			}
		}
	}
	return notes
}

// publishedFindings judges a above b in each metric in which the source ranks
// them so, and then in arrival time too if both are reliable.
func (j judge) publishedFindings(a, b summary) (findings []string) {
	above := func(first, second summary, name string) bool {
		x, hasX := j.Published[first.label][name]
		y, hasY := j.Published[second.label][name]
		return hasX && hasY && x > y
	}
	var metrics []metric
	if above(a, b, env.SuccessRate) {
		metrics = append(metrics, successMetric)
	}
	if above(a, b, meanReturn) {
		metrics = append(metrics, returnMetric)
	}
	if metrics != nil && !above(b, a, env.SuccessRate) && a.reliable() && b.reliable() {
		metrics = append(metrics, arrivalMetric)
	}
	phrases := map[outcome]string{
		ahead:  "holds in %s (%s)",
		tied:   "is a tie here in %s (%s)",
		behind: "does not hold in %s, where we find the reverse (%s)",
	}
	for _, m := range metrics {
		if result, difference := j.compare(m, a, b, 1); result != undecided {
			findings = append(findings, fmt.Sprintf(phrases[result], m.name, difference.show(m.signed())))
		}
	}
	return findings
}
