package bench

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/wakegym/wakegym/env"
)

// A comparison is one section of a report. Its learners share a budget.
type comparison struct {
	comparisonEntry
	index   int
	methods []*method // the learners, then the baselines
	// scenario holds each method's; for a baseline, the first here that it serves.
	scenario map[*method]string
	// keys are those that any of its scenarios or agents sweeps.
	keys []sweptKey
	// axes holds each key's values, and points each method's place among them.
	axes   [][]any
	points map[*method]point
	// manyTasks means that the scenarios differ in more than what is observed or swept.
	manyTasks bool
	// These tell whether there are several scenarios among the learners and among the baselines, and several agents.
	manyScenarios, manyReferences, manyAgents bool
}

// label names a method by what sets it apart from the others in the table, but for the swept keys.
func (c comparison) label(m *method) string {
	switch {
	case m.learns() && !c.manyScenarios || !m.learns() && !c.manyReferences:
		return m.agent
	case m.learns() && !c.manyAgents:
		return c.scenario[m]
	}
	return c.scenario[m] + " / " + m.agent
}

// unswept returns a task without the options that the keys set in the test.
func unswept(task env.Identity, keys []sweptKey) string {
	for _, k := range keys {
		if k.role == testOption {
			task.Options = task.Options.Without(k.name)
		}
	}
	return task.String()
}

// defaultTitle returns that of the comparison which the i-th scenario joins, unless the file gives it one.
func (c *compiler) defaultTitle(i int) string {
	s := c.Scenarios[i]
	first := c.conditions[s.Name][0]
	keys := keysOfAll(first.at)
	title := unswept(first.task, keys)
	if s.Steps != nil {
		title = fmt.Sprintf("%s, %d steps", title, c.budget(i))
	}
	if keys != nil {
		title += ", by " + sentenceList(mapped(keys, sweptKey.title))
	}
	return title
}

// addComparisons adds the file's comparisons, and one for each task, budget and set of swept keys
// of the scenarios that none of those holds.
func (c *compiler) addComparisons() {
	entries := slices.Clone(c.Comparisons)
	for i, s := range c.Scenarios {
		holds := func(e comparisonEntry) bool { return slices.Contains(e.Scenarios, s.Name) }
		if slices.ContainsFunc(c.Comparisons, holds) {
			continue
		}
		title, added := c.defaultTitle(i), entries[len(c.Comparisons):]
		k := len(c.Comparisons) + slices.IndexFunc(added, func(e comparisonEntry) bool { return e.Title == title })
		if k < len(c.Comparisons) {
			k = len(entries)
			entries = append(entries, comparisonEntry{Title: title})
		}
		entries[k].Scenarios = append(entries[k].Scenarios, s.Name)
	}
	learners := map[string][]*method{}
	for _, m := range slices.Concat(c.trainings...) {
		if m.learns() {
			learners[m.scenario] = append(learners[m.scenario], m)
		}
	}
	for i, entry := range entries {
		c.known("scenario", entry.Scenarios, c.scenarioNames(), "comparison", i, "scenarios")
		table := c.newComparison(entry, learners)
		table.index = i
		table.place()
		c.checkComparison(table, i)
		c.comparisons = append(c.comparisons, table)
	}
}

// newComparison gathers the methods of an entry. The learners are given by scenario.
func (c *compiler) newComparison(entry comparisonEntry, learners map[string][]*method) comparison {
	table := comparison{comparisonEntry: entry, scenario: map[*method]string{}}
	add := func(methods []*method, scenario string) {
		for _, m := range methods {
			if table.scenario[m] == "" {
				table.methods, table.scenario[m] = append(table.methods, m), scenario
			}
		}
	}
	var swept []coordinates
	for _, name := range entry.Scenarios {
		add(learners[name], name)
		swept = append(swept, mapped(learners[name], func(m *method) coordinates { return m.at })...)
		swept = append(swept, mapped(c.conditions[name], func(posed *condition) coordinates { return posed.at })...)
	}
	table.keys = keysOfAll(swept...)
	firstToPose := map[string]string{} // by task
	for _, name := range entry.Scenarios {
		for _, posed := range c.conditions[name] {
			task := unswept(posed.task, table.keys)
			if firstToPose[task] == "" {
				firstToPose[task] = name
			}
			add(c.baselines[posed.task.Fingerprint], firstToPose[task])
		}
	}
	table.manyTasks = len(firstToPose) > 1
	scenarios, references, agents := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for m, scenario := range table.scenario {
		if m.learns() {
			scenarios[scenario], agents[m.agent] = true, true
		} else {
			references[scenario] = true
		}
	}
	table.manyScenarios, table.manyReferences, table.manyAgents = len(scenarios) > 1, len(references) > 1, len(agents) > 1
	return table
}

func (c *compiler) checkComparison(table comparison, i int) {
	if len(table.methods) == 0 {
		c.ok(fmt.Errorf("the comparison %q has no agent or baseline", table.Title), "comparison", i)
		return
	}
	for _, m := range table.methods {
		first := table.methods[0]
		if m.test.Spec.ID != first.test.Spec.ID || m.learns() && m.steps != first.steps {
			err := fmt.Errorf("%s and %s cannot be compared: they differ in env or steps", first.scenario, m.scenario)
			c.ok(err, "comparison", i, "scenarios")
		}
	}
	if table.keys != nil && table.Published != nil {
		err := errors.New("published holds one figure for each method, so a comparison with a sweep cannot have it")
		c.ok(err, "comparison", i, "published")
	}
	labels := slices.Sorted(maps.Keys(table.Published))
	c.known("method", labels, mapped(table.methods, table.label), "comparison", i, "published")
	scores := []string{env.SuccessRate, meanReturn}
	for _, metric := range table.methods[0].test.Spec.Metrics {
		scores = append(scores, metric.Name)
	}
	for _, label := range labels {
		c.known("score", slices.Sorted(maps.Keys(table.Published[label])), scores, "comparison", i, "published", label)
	}
}
