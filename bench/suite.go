// Package bench compares agents on equal terms. A suite is a list of cells, each
// one method with one seed; a cell's result is one file; and the reports are
// made from whatever results there are.
package bench

import (
	"crypto/sha256"
	"fmt"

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

// key covers all that decides a cell's result, apart from the files that its
// command names, so that results from different settings are never mixed.
func (s *Suite) key(c *Cell) string {
	resolved, _ := c.algorithm.Options.Resolve(c.settings)
	recipe := fmt.Sprintf("%s %s %d %v %s %s %q %d", c.train.Spec.Fingerprint, c.test.Spec.Fingerprint, c.steps, s.episodes,
		c.algorithm.Name, resolved, c.command, c.seed)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(recipe)))
}
