package cli

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/render"
)

// savePictures draws a run's two pictures side by side.
func (p *program) savePictures(ctx context.Context, r *report, curve []agents.Point, dir *runDir) error {
	var group errgroup.Group
	group.Go(func() error { return dir.write(curveFile, func() ([]byte, error) { return drawCurve(r, curve) }) })
	if err := p.checkDrawable(r); err != nil {
		p.remark("note: no %s, because %v", episodesFile, err)
	} else {
		group.Go(func() error { return dir.write(episodesFile, func() ([]byte, error) { return p.drawEpisodes(ctx, r) }) })
	}
	return group.Wait()
}

func drawCurve(r *report, curve []agents.Point) ([]byte, error) {
	line := func(name string, value func(agents.Point) float64) render.Line {
		l := render.Line{Name: name}
		for _, point := range curve {
			l.X, l.Y = append(l.X, float64(point.Steps)/1e6), append(l.Y, value(point))
		}
		return l
	}
	const xLabel = "transitions (millions)"
	baseline := r.Against.Policy + ", test episodes"
	charts := []render.Chart{{XLabel: xLabel, YLabel: "mean return", Lines: []render.Line{
		line("validation", func(p agents.Point) float64 { return p.Validation.MeanReturn }),
		line(baseline, func(agents.Point) float64 { return r.Against.MeanReturn }),
		line("training, with exploration", func(p agents.Point) float64 { return float64(p.TrainReturn) }),
	}}}
	if r.SuccessRate != nil {
		charts = append(charts, render.Chart{XLabel: xLabel, YLabel: "success (%)", Lines: []render.Line{
			line("validation", func(p agents.Point) float64 { return 100 * *p.Validation.SuccessRate }),
			line(baseline, func(agents.Point) float64 { return 100 * *r.Against.SuccessRate }),
		}})
	}
	return render.Charts(fmt.Sprintf("%s on %s", r.Policy, env.Identity{ID: r.Env, Options: r.Options}), charts)
}

// checkDrawable fails unless this program has the very task that was scored, and
// a scene for it.
func (p *program) checkDrawable(r *report) error {
	problem, err := p.registry.Problem(r.Env, r.Options)
	if err != nil || problem.Spec.Fingerprint != r.Fingerprint {
		return fmt.Errorf("this program cannot draw the server's %s", r.Env)
	}
	_, err = problem.NewReplay()
	return err
}

// drawEpisodes shows the first episodes of the score as they end, with the
// paths of both contenders.
func (p *program) drawEpisodes(ctx context.Context, r *report) ([]byte, error) {
	const count, columns = 6, 3
	panels := make([]render.Panel, count)
	for i := range panels {
		panel, seed := &panels[i], r.FirstSeed+uint64(i)
		for k, c := range []contender{r.contender, r.Against.contender} {
			replay, err := p.replay(ctx, c, seed)
			if err != nil {
				return nil, err
			}
			if panel.Trails = append(panel.Trails, render.Trail{Name: c.name, Points: replay.Trail}); k == 0 {
				panel.Scene = replay.Scene()
			}
		}
		switch {
		case r.score.Successes == nil:
			panel.Title = fmt.Sprintf("return %.1f (%s: %.1f)", r.score.Returns[i], r.Against.Policy, r.Against.score.Returns[i])
		case r.score.Successes[i]:
			panel.Title = fmt.Sprintf("success in %d steps", r.score.Steps[i])
		default:
			panel.Title = fmt.Sprintf("failure after %d steps", r.score.Steps[i])
		}
	}
	title := fmt.Sprintf("%s on %s: the first test episodes, over the %s at their last step (red positive, blue negative)",
		r.Policy, r.Env, panels[0].Scene.Quantity)
	return render.Panels(title, panels, columns)
}

// replay plays one episode in this process, and returns it at its end.
func (p *program) replay(ctx context.Context, c contender, seed uint64) (*env.Replay, error) {
	problem, err := p.registry.Problem(c.venue.ID, c.venue.Options)
	if err != nil {
		return nil, err
	}
	replay, err := problem.NewReplay()
	if err != nil {
		return nil, err
	}
	e, err := problem.Make(env.Config{Size: 1, ManualReset: true})
	if err != nil {
		return nil, err
	}
	defer e.Close()
	if err := agents.Play(e, env.Start{Seeds: []uint64{seed}}, c.player, func() error { return context.Cause(ctx) }); err != nil {
		return nil, err
	}
	episode, err := env.EpisodeOf(e, 0)
	if err == nil {
		replay.Seek(episode)
	}
	return replay, err
}
