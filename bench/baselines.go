package bench

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/agents/registry"
	"github.com/wakegym/wakegym/env"
)

// addBaselines gives a scenario's condition its task, and those of the suite's baselines that apply. They are shared
// with any earlier condition that poses the same episodes, however observed. The point holds the test's swept options.
func (c *compiler) addBaselines(scenario string, point env.Values, d env.Definition, posed *condition) {
	options, _ := d.Options.Partition(posed.test.Spec.Options)
	task, err := c.problem(d, options)
	if !c.ok(err) {
		return
	}
	posed.task = task.Spec.Identity
	fingerprint, name := task.Spec.Fingerprint, d.ID
	// The id would be the name of two tasks' cells if another scenario had it too.
	idTaken := slices.ContainsFunc(c.Scenarios, func(s scenarioEntry) bool { return strings.EqualFold(s.Name, d.ID) })
	if len(options) > 0 || idTaken || !validName.MatchString(name) {
		name = scenario
		point, _ = d.Options.Partition(point)
	} else {
		point = nil
	}
	if _, done := c.baselines[fingerprint]; !done {
		wanted := *cmp.Or(c.Baselines, &[]string{registry.Planner})
		var planner *method
		for _, agent := range registry.Baselines(d) {
			if !slices.Contains(wanted, agent) || agent == registry.Planner && !task.Plans {
				continue
			}
			m := &method{scenario: name, agent: agent, definition: d}
			m.condition = &condition{trainPoint: point, task: posed.task, problems: problems{train: task}}
			m.test, err = c.problem(d, options.With(d.Baselines[agent].Options))
			c.ok(err)
			if agent == registry.Planner {
				planner = m
			}
			c.trainings = append(c.trainings, []*method{m})
			c.baselines[fingerprint] = append(c.baselines[fingerprint], m)
		}
		for _, m := range c.baselines[fingerprint] {
			m.planner = planner
		}
	}
	if baselines := c.baselines[fingerprint]; len(baselines) > 0 {
		posed.planner = baselines[0].planner
	}
}
