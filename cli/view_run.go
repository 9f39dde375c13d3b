package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/internal/shell"
	"github.com/wakegym/wakegym/protocol/dashboard"
)

// readSaved returns a run as the page shows it. Whatever its picture needs is loaded only when it is played.
func (p *program) readSaved(conn *connection, dir *runDir) (saved dashboard.Saved, err error) {
	var recipe agents.Recipe
	var load func() (*agents.NetworkPolicy, error)
	if dir.has(resultFile) {
		recipe, err = p.readFinished(dir, &saved)
		load = func() (*agents.NetworkPolicy, error) { return agents.ReadPolicy(dir.file(policyFile)) }
	} else {
		recipe, err = p.readUnfinished(dir, &saved)
		load = func() (*agents.NetworkPolicy, error) { return bestSoFar(dir) }
	}
	if err != nil {
		return saved, err
	}
	saved.Env, saved.Detail = recipe.Env, fmt.Sprintf("%s, seed %d", recipe.Agent, recipe.Seed)
	saved.Load = func() (dashboard.Policy, env.Identity, error) {
		if err := p.checkRegistered(recipe.Env); err != nil {
			return nil, recipe.Env, err
		}
		policy, err := load()
		if err != nil {
			return nil, recipe.Env, err
		}
		identity := conn.migrateSplit(policy.Env)
		spec, err := agents.Backend{Make: conn.Make, Listing: env.Listing{ID: identity.ID}, Options: identity.Options}.Spec()
		if err == nil && spec.Fingerprint != identity.Fingerprint {
			err = fmt.Errorf("the run was trained on other data than %s has here; "+
				"give wakegym view the very files of its training", identity)
		}
		return policy, identity, err
	}
	return saved, nil
}

func (p *program) readFinished(dir *runDir, saved *dashboard.Saved) (agents.Recipe, error) {
	run, err := readRun(dir)
	if err != nil {
		return agents.Recipe{}, err
	}
	r := run.finished
	saved.State, saved.Steps, saved.Seconds = dashboard.Finished, int64(r.Steps), r.Seconds
	saved.Metrics = p.metricsOf(r.Env, r.Summary)
	if saved.Curves, err = readCurves(dir.file(metricsFile), saved.Metrics); err != nil {
		saved.Note = fmt.Sprintf("No learning curves: %v.", err)
	} else if r.InSample {
		saved.Note = "The test is in-sample: it comes from frames that training may have met."
	}
	saved.Test = []dashboard.Point{pointOf(r.PolicySteps, r.Summary, saved.Metrics)}
	return run.Recipe, nil
}

func (p *program) readUnfinished(dir *runDir, saved *dashboard.Saved) (agents.Recipe, error) {
	recipe, sofar, err := agents.ReadUnfinished(dir.file(checkpointFile))
	if err != nil {
		return recipe, err
	}
	last := sofar.Curve[len(sofar.Curve)-1]
	saved.State, saved.Steps, saved.Seconds = dashboard.Unfinished, int64(last.Steps), last.Seconds
	saved.Note = "This is the run's last checkpoint, with its best policy so far. If it has stopped, " +
		"wakegym train --resume --out " + shell.Quote(dir.path) + " goes on."
	saved.Metrics = p.metricsOf(recipe.Env.ID, last.Validation)
	for _, point := range sofar.Curve {
		training := evaluation.Summary{MeanReturn: float64(point.TrainReturn)}
		saved.Training = append(saved.Training, pointOf(point.Steps, training, saved.Metrics))
		saved.Validation = append(saved.Validation, pointOf(point.Steps, point.Validation, saved.Metrics))
	}
	return recipe, nil
}

// bestSoFar returns the policy of a run that was unfinished when it was read.
func bestSoFar(dir *runDir) (*agents.NetworkPolicy, error) {
	if dir.has(policyFile) {
		return agents.ReadPolicy(dir.file(policyFile))
	}
	_, sofar, err := agents.ReadUnfinished(dir.file(checkpointFile))
	if err == nil && sofar.Policy == nil {
		err = errors.New("the run's checkpoint is from before its first trained policy")
	}
	return sofar.Policy, err
}

func pointOf(steps int, summary evaluation.Summary, metrics []env.Metric) dashboard.Point {
	point := dashboard.Point{Steps: int64(steps)}
	for _, metric := range metrics {
		point.Means = append(point.Means, summary.Mean(metric.Name))
	}
	point.Means = append(point.Means, summary.MeanReturn)
	return point
}

// metricsOf returns the metrics of a stored score. Only the environment knows which of them are percentages, so
// it is prepared if there are any but the success rate.
func (p *program) metricsOf(id string, score evaluation.Summary) (metrics []env.Metric) {
	if score.SuccessRate != nil {
		metrics = append(metrics, env.Metric{Name: env.SuccessRate, Percent: true})
	}
	if len(score.Metrics) == 0 {
		return metrics
	}
	problem, _ := p.registry.Problem(id, nil) // one that is not offered here declares none
	for _, name := range slices.Sorted(maps.Keys(score.Metrics)) {
		percent := slices.ContainsFunc(problem.Spec.Metrics, func(m env.Metric) bool { return m.Name == name && m.Percent })
		metrics = append(metrics, env.Metric{Name: name, Percent: percent})
	}
	return metrics
}

// checkRegistered says which flags this command lacks to make an environment, if any.
func (p *program) checkRegistered(identity env.Identity) error {
	d, err := p.registry.Find(identity.ID)
	if err != nil {
		return fmt.Errorf("this program has no environment %s; if it is a Gymnasium environment, "+
			"give wakegym view --gym as the training had it", identity.ID)
	}
	var flags []string
	for _, kind := range fileKinds() {
		registered := env.AssetKind[any](kind.option).Names(d.Assets)
		for _, name := range identity.Options.Each(kind.option) {
			if !slices.Contains(registered, fmt.Sprint(name)) {
				flags = append(flags, fmt.Sprintf("--%s %s=FILE", kind.option, name))
			}
		}
	}
	if flags != nil {
		return fmt.Errorf("it needs the files of its training; give wakegym view %s", strings.Join(flags, " "))
	}
	return nil
}
