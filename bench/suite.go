// Package bench compares agents on equal terms. A suite is a list of cells, each
// one method with one seed; the result of a cell's test is one file; and the reports
// are made from whatever results there are.
package bench

import (
	"fmt"
	"strings"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
)

// A Suite is a checked File.
type Suite struct {
	*File
	registry env.Registry
	// scale is below 1 in a trial.
	scale float64

	// Cells is in a fixed order, which spreads each seed's cells together so
	// that a part of the suite says how long the whole will take.
	Cells []*Cell
	// tests holds those of all cells, in the same order.
	tests       []*Cell
	comparisons []comparison
}

// problems holds the problem on which an agent learns, and the one on which it is scored.
type problems struct{ train, test env.Problem }

// A condition is a scenario at one point of its sweeps.
type condition struct {
	// trainPoint belongs to the scenario's sweep, and testPoint to its eval_sweep.
	trainPoint, testPoint env.Values
	at                    coordinates
	// problems are as the suite gives them, before a seed chooses the sensors' layout.
	problems
	// layouts holds the problems by training seed, if the layout follows that.
	layouts map[uint64]problems

	// task is what decides the test's episodes, however they are observed.
	task env.Identity
	// planner, unless nil, is the reference on the same episodes.
	planner *method
}

// A method is one row of a comparison: a baseline, or an agent with some settings under a condition.
type method struct {
	scenario, agent string
	definition      env.Definition
	*condition
	// settingPoint belongs to the agent's sweep, and at adds it to the condition's coordinates.
	settingPoint env.Values
	at           coordinates
	// episodes are those of the test.
	episodes env.Evaluation
	// steps is the budget in transitions.
	steps int

	// An agent has an algorithm with settings, or a command. A baseline has neither.
	algorithm agents.Algorithm
	// settings are as the suite gives them, and fitted as the budget leaves them.
	settings, fitted env.Values
	// formerly holds the settings that the suite leaves to defaults which were others in 0.1.0, with those.
	formerly env.Values
	// unfit is set if the agent cannot run within the budget.
	unfit   error
	command []string
	// inputs is nil unless the suite declares the command's files.
	inputs []string

	// measure is set if the cell is no agent, but the errors of train's encoder.
	measure *measureEntry

	cells []*Cell
}

func (m *method) learns() bool { return m.steps > 0 }

// name returns what the names of the method's cells begin with.
func (m *method) name() string {
	return nameAt(m.scenario, m.trainPoint) + "@" + nameAt(m.agent, m.settingPoint)
}

// A Cell is the unit of work: a baseline, or one training with its tests.
type Cell struct {
	*method
	// problems take the place of the method's, and have this seed's layout.
	problems
	// index is the cell's place in the suite.
	index int
	seed  uint64
	// scatteredSeed is what an outside agent gets as WAKEGYM_SEED.
	scatteredSeed uint64
	// tests holds the cell as it is at each point of its eval_sweep, beginning with itself. Each has a result.
	tests []*Cell
}

// Name returns the stem of the cell's files.
func (c *Cell) Name() string {
	if !c.learns() {
		return c.name()
	}
	return fmt.Sprintf("%s@%d", c.name(), c.seed)
}

// testName returns the stem of the file with the result of this one test.
func (c *Cell) testName() string { return strings.TrimSuffix(c.Name()+"@"+pointName(c.testPoint), "@") }
