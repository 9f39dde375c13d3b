package bench

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/agents/registry"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/scenario"
)

// This file compiles a scenario, and the agents that meet it.

// maxNameLength keeps the names of a cell's files, and of their temporary copies, within what file systems allow.
const maxNameLength = 200

func (c *compiler) addScenario(i int) {
	s := c.Scenarios[i]
	d, err := c.offered.Find(s.Env)
	if !c.ok(err, "scenario", i, "env") {
		return
	}
	testPoints := c.points(s.EvalSweep, d.Options, s.EvalOptions, "scenario", i, "eval_sweep")
	for _, trainPoint := range c.points(s.Sweep, d.Options, s.Options, "scenario", i, "sweep") {
		if c.err != nil || !c.only.needsPoint(s, trainPoint) {
			continue
		}
		var conditions []*condition
		for _, testPoint := range testPoints {
			conditions = append(conditions, c.pose(i, d, trainPoint, testPoint))
			if c.err != nil {
				return
			}
		}
		c.conditions[s.Name] = append(c.conditions[s.Name], conditions...)
		for k, a := range c.Agents {
			if a.meets(s) && c.only.needsAgent(a) && c.err == nil {
				c.addAgent(k, method{scenario: s.Name, definition: d, steps: c.budget(i)}, conditions)
			}
		}
	}
}

// pose returns the i-th scenario at a point of its sweeps, with its baselines.
func (c *compiler) pose(i int, d env.Definition, trainPoint, testPoint env.Values) *condition {
	s := c.Scenarios[i]
	ok := func(err error, point env.Values, key, sweepKey string) bool {
		if len(point) > 0 {
			key = sweepKey
		}
		return c.ok(atPoint(err, trainPoint, testPoint), "scenario", i, key)
	}
	posed := &condition{trainPoint: trainPoint, testPoint: testPoint}
	trainOptions, ownOptions := s.Options.With(trainPoint), s.EvalOptions.With(testPoint)
	var err error
	if posed.train, err = c.problem(d, trainOptions); !ok(err, trainPoint, "options", "sweep") {
		return nil
	}
	if posed.test, err = c.problem(d, trainOptions.With(ownOptions)); err == nil {
		err = posed.checkTransfer(len(testPoint) > 0)
	}
	if !ok(err, testPoint, "eval_options", "eval_sweep") {
		return nil
	}
	tested := testPoint.With(nil)
	for name, value := range trainPoint {
		if ownOptions.Each(name) == nil {
			tested[name] = value
		} else {
			posed.at = posed.at.with(env.Values{name: value}, trainingOption, d, posed.test.Spec)
		}
	}
	posed.at = posed.at.with(tested, testOption, d, posed.test.Spec)
	posed.layouts = c.layoutsBySeed(i, d, trainOptions.With(ownOptions), posed.problems)
	c.addBaselines(s.Name, tested, d, posed)
	return posed
}

// checkTransfer refuses a test whose observation means something else than that of training.
func (p problems) checkTransfer(swept bool) error {
	subject, advice := "eval_options change", ""
	if swept {
		subject, advice = "eval_sweep changes", "; sweep trains anew at each point"
	}
	train, test := p.train.Spec, p.test.Spec
	switch {
	case train.Observation.String() != test.Observation.String():
		return fmt.Errorf("%s the observation from %s to %s%s", subject, train.Observation, test.Observation, advice)
	case train.Action.String() != test.Action.String():
		return fmt.Errorf("%s the action from %s to %s%s", subject, train.Action, test.Action, advice)
	case train.Encoder != nil && test.Encoder != nil && !test.Encoder.Within(train.Encoder.Digest):
		return fmt.Errorf("%s the encoder, and a policy understands only the one that it trained with%s", subject, advice)
	}
	return nil
}

// budget returns that of the i-th scenario.
func (c *compiler) budget(i int) int {
	switch {
	case c.Scenarios[i].Steps != nil:
		return c.count(c.Scenarios[i].Steps, 1e12, "scenario", i, "steps")
	case c.Steps != nil:
		return c.count(c.Steps, 1e12, "steps")
	}
	c.ok(errors.New("this scenario has no budget: give steps here, or at the top"), "scenario", i)
	return 0
}

// addAgent adds the k-th agent's methods under conditions that share their training.
func (c *compiler) addAgent(k int, m method, conditions []*condition) {
	a := c.Agents[k]
	m.agent, m.command, m.inputs, m.condition = a.Name, a.Command, a.Inputs, conditions[0]
	if len(a.Command) > 0 {
		c.checkCommand(k)
	} else {
		m.algorithm = c.algorithm(k, &m)
	}
	for _, point := range c.points(a.Sweep, m.algorithm.Options, a.Settings, "agent", k, "sweep") {
		m.settingPoint = point
		if c.err != nil || !c.only.needsSettings(a, point) {
			continue
		}
		if len(a.Command) == 0 {
			c.configure(&m, k)
		}
		var training []*method
		for _, posed := range conditions {
			tested := m
			tested.condition, tested.at = posed, posed.at.with(point, agentSetting, m.definition, m.test.Spec)
			training = append(training, &tested)
			if name := tested.name() + "@" + pointName(posed.testPoint); len(name) > maxNameLength {
				c.ok(fmt.Errorf("%s is too long for a file's name; shorten the scenario's name or the agent's", name),
					"agent", k)
			}
		}
		c.trainings = append(c.trainings, training)
	}
}

func (c *compiler) checkCommand(k int) {
	a := c.Agents[k]
	if a.Algorithm != "" || a.Settings != nil || a.Sweep != nil {
		c.ok(errors.New("an agent with a command has no algorithm or settings, and so no sweep"), "agent", k, "command")
	}
	_, err := exec.LookPath(c.program(a.Command[0]))
	c.ok(err, "agent", k, "command")
	for _, name := range a.Inputs {
		_, err := os.Stat(c.Path(name))
		c.ok(err, "agent", k, "inputs")
	}
}

// algorithm returns the k-th agent's, with the defaults that suit a method's training.
func (c *compiler) algorithm(k int, m *method) agents.Algorithm {
	a := c.Agents[k]
	if a.Inputs != nil {
		c.ok(errors.New("inputs has no effect without a command"), "agent", k, "inputs")
	}
	d := m.definition
	if d.Tuned == nil && m.train.Spec.Inexact { // a simulator that only its server knows
		d.Tuned = scenario.SimulatorTuned()
	}
	algorithm, err := registry.Algorithm(cmp.Or(a.Algorithm, a.Name), d, m.train.Spec.Options)
	c.ok(err, "agent", k, "algorithm")
	for key, values := range map[string]env.Values{"settings": a.Settings, "sweep": a.Sweep} {
		if values["steps"] != nil {
			c.ok(errors.New("steps is the scenario's budget, the same for every agent"), "agent", k, key)
		}
		if values[env.Vary] != nil {
			c.ok(errors.New("vary is for a scenario's options; an agent's settings can have a sweep"), "agent", k, key)
		}
	}
	return algorithm
}

// configure gives a method the k-th agent's settings at its point of the sweep.
func (c *compiler) configure(m *method, k int) {
	m.settings = c.Agents[k].Settings.With(m.settingPoint).With(env.Values{"steps": m.steps})
	m.formerly = c.formerDefaults(m)
	err := agents.Check(m.algorithm, m.settings, m.train.Spec)
	if !c.ok(atPoint(err, m.trainPoint, m.settingPoint), "agent", k, "settings") {
		return
	}
	settings, _ := m.algorithm.Options.Resolve(m.settings)
	common := env.Fill[agents.Common](settings)
	common.ValidationEpisodes = c.scaled(common.ValidationEpisodes)
	m.settings["validation_episodes"] = common.ValidationEpisodes
	// This mistake is raised only if a cell has to run, so that stored results still open.
	m.fitted, err = m.fitToBudget(common, c.scale < 1)
	m.unfit = c.Blame(atPoint(err, m.settingPoint), "agent", k, "settings")
}

// program resolves the first word of a command: a path starts at the file.
func (f *File) program(name string) string {
	if filepath.Base(name) == name {
		return name
	}
	absolute, _ := filepath.Abs(f.Path(name))
	return absolute
}

func (a agentEntry) meets(s scenarioEntry) bool {
	return a.Scenarios == nil || slices.Contains(a.Scenarios, s.Name)
}
