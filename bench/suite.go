// Package bench compares agents on equal terms. A suite is a list of cells, each
// one method with one seed; a cell's result is one file; and the reports are
// made from whatever results there are.
package bench

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
)

// A Suite is a checked File.
type Suite struct {
	*File
	registry env.Registry
	episodes env.Evaluation

	// Cells is in a fixed order, which spreads each seed's cells together so
	// that a part of the suite says how long the whole will take.
	Cells       []*Cell
	comparisons []comparison
}

// A method is one row of a comparison: a baseline, or an agent on a scenario.
type method struct {
	scenario, agent string
	// train is where it learns, within steps transitions, and test where it is scored.
	train, test env.Problem
	steps       int

	// An agent has an algorithm with settings, or a command. A baseline has neither.
	algorithm agents.Algorithm
	settings  env.Values
	command   []string

	// measure is set if the cell is no agent, but the errors of train's encoder.
	measure *measureEntry

	// planner, unless nil, is the yardstick on the same episodes.
	planner *method
	cells   []*Cell
}

func (m *method) learns() bool { return m.steps > 0 }

// A Cell is the unit of work.
type Cell struct {
	*method
	seed uint64
}

// Name is the stem of the cell's files.
func (c *Cell) Name() string {
	if !c.learns() {
		return c.scenario + "@" + c.agent
	}
	return fmt.Sprintf("%s@%s@%d", c.scenario, c.agent, c.seed)
}

// key covers all that decides a cell's result, so that results from different
// settings are never mixed.
func (s *Suite) key(c *Cell) string {
	resolved, _ := c.algorithm.Options.Resolve(c.settings)
	recipe := fmt.Sprintf("%s %s %d %v %s %s %q %d", c.train.Spec.Fingerprint, c.test.Spec.Fingerprint, c.steps, s.episodes,
		c.algorithm.Name, resolved, c.command, c.seed)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(recipe)))
}

// A comparison is one table of a report. Its learners share a budget.
type comparison struct {
	comparisonEntry
	methods []*method // the learners, then the baselines
}

// label names a method by what sets it apart from the others in the table.
func (c comparison) label(m *method) string {
	differs := func(name func(*method) string) bool {
		return slices.ContainsFunc(c.methods, func(other *method) bool { return other.learns() == m.learns() && name(other) != name(m) })
	}
	switch {
	case !differs(func(m *method) string { return m.scenario }):
		return m.agent
	case m.learns() && !differs(func(m *method) string { return m.agent }):
		return m.scenario
	}
	return m.scenario + " / " + m.agent
}

// unobserved drops the options that only choose what the agent observes. What
// is left decides the episodes, so one baseline serves every way of observing.
func unobserved(d env.Definition, options env.Values) env.Values {
	kept := env.Values{}
	for _, o := range d.Options {
		observes := o.Name == "observe" || slices.ContainsFunc(o.When, func(condition string) bool { return strings.HasPrefix(condition, "observe=") })
		if value, given := options[o.Name]; given && !observes {
			kept[o.Name] = value
		}
	}
	return kept
}
