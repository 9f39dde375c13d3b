package cli

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/render"
)

// savePictures draws a run's learning curve and its first test episodes, in parallel.
func (p *program) savePictures(ctx context.Context, r *report, curve []agents.Point, dir *runDir) error {
	var group errgroup.Group
	group.Go(func() error { return dir.write(curveFile, func() ([]byte, error) { return drawCurve(r, curve) }) })
	problem, err := p.registry.Problem(r.Env, r.Options)
	switch {
	case err != nil || problem.Spec.Fingerprint != r.Fingerprint:
		p.remark("note: no %s, because this program cannot draw the server's %s", episodesFile, r.Env)
	case problem.Spec.Inexact:
		if problem.Drawable {
			p.remark("note: no %s, because %s may not repeat an episode; wakegym render draws a new one",
				episodesFile, r.Env)
		}
	case !problem.Drawable:
		p.remark("note: no %s, because %s cannot be drawn: its task describes no scene", episodesFile, r.Env)
	default:
		group.Go(func() error {
			err := dir.write(episodesFile, func() ([]byte, error) { return p.drawEpisodes(ctx, r) })
			if err != nil || problem.Series == nil {
				return err
			}
			return dir.write(seriesFile, func() ([]byte, error) { return p.drawSeries(ctx, r, problem) })
		})
	}
	return group.Wait()
}

func drawCurve(r *report, points []agents.Point) ([]byte, error) {
	curves := []render.Curve{
		{Name: "validation"}, {Name: r.Against.Policy + ", test episodes"}, {Name: "training, with exploration"},
	}
	for _, point := range points {
		curves[0].Add(point.Steps, point.Validation)
		curves[1].Add(point.Steps, r.Against.Summary)
		curves[2].Add(point.Steps, evaluation.Summary{MeanReturn: float64(point.TrainReturn)})
	}
	title := fmt.Sprintf("%s on %s", r.Policy, env.Identity{ID: r.Env, Options: r.Options})
	return render.LearningCurves(title, r.metrics, curves)
}

// drawEpisodes shows the first episodes of the score as they end, with the paths of both policies.
func (p *program) drawEpisodes(ctx context.Context, r *report) ([]byte, error) {
	panels := make([]render.Panel, min(6, r.Episodes))
	for _, played := range []*report{r, r.Against} {
		d := p.localDefinition(played.Env)
		problem, err := d.Problem(played.Options)
		if err != nil {
			return nil, err
		}
		slots := d.Slots(env.Evaluation{Episodes: len(panels)})
		for done := 0; done < len(panels); done += slots {
			few := env.Evaluation{FirstSeed: r.FirstSeed + uint64(done), Episodes: min(slots, len(panels)-done)}
			episodes, err := playLocally(ctx, problem, played.policy, few)
			if err != nil {
				return nil, err
			}
			for i, episode := range episodes {
				panel := &panels[done+i]
				panel.Episodes = append(panel.Episodes, render.Episode{Policy: played.Policy, Problem: problem, Episode: episode})
			}
		}
	}
	for i := range panels {
		panels[i].Title = r.score.Outcome(i)
		if r.score.Successes == nil {
			panels[i].Title += fmt.Sprintf("\n(%s: %s)", r.Against.Policy, env.Rounded("%.1f", r.Against.score.Returns[i]))
		}
	}
	return render.Episodes(fmt.Sprintf("%s on %s: the first test episodes", r.Policy, r.Env), panels)
}

// drawSeries plots the problem's series over the first test episode, for both policies.
func (p *program) drawSeries(ctx context.Context, r *report, problem env.Problem) ([]byte, error) {
	var episodes []render.TimeSeries
	for _, played := range []*report{r, r.Against} {
		e, err := pool.Local(p.registry)(env.Config{ID: r.Env, Options: played.Options, Size: 1, ManualReset: true})
		if err != nil {
			return nil, err
		}
		episode := render.TimeSeries{Policy: played.Policy, Values: make([][]float64, len(problem.Series))}
		err = agents.Play(e, env.Start{Seeds: []uint64{r.FirstSeed}}, played.policy, func(batch *env.Batch) error {
			for i, name := range problem.Series {
				episode.Values[i] = append(episode.Values[i], batch.Info[problem.Spec.Info.Offset(name)])
			}
			return context.Cause(ctx)
		})
		if err := errors.Join(err, e.Close()); err != nil {
			return nil, err
		}
		episodes = append(episodes, episode)
	}
	timeStep := 1.0
	if problem.Medium != nil {
		timeStep = problem.Variant(r.FirstSeed).Medium.TimeStep
	}
	title := fmt.Sprintf("%s on %s: the first test episode", r.Policy, problem.Spec.Identity)
	return render.AgainstTime(title, problem.Series, timeStep, episodes)
}

// playLocally plays a few episodes in this process, each on a slot of its own, and returns each at its end.
func playLocally(
	ctx context.Context, problem env.Problem, policy agents.Policy, few env.Evaluation,
) ([]pool.Episode, error) {
	e, tasks, err := pool.Make(problem, env.Config{Size: few.Episodes, Evaluate: &few})
	if err != nil {
		return nil, err
	}
	defer e.Close()
	err = agents.Play(e, env.Start{}, policy, func(*env.Batch) error { return context.Cause(ctx) })
	episodes := make([]pool.Episode, few.Episodes)
	for i := 0; i < len(episodes) && err == nil; i++ {
		episodes[i], err = tasks.Episode(i)
	}
	return episodes, err
}
