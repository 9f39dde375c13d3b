package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/render"
)

func (p *program) renderCommand() *urfave.Command {
	return &urfave.Command{
		Name:  "render",
		Usage: "draw one episode of a policy",
		Flags: slices.Concat(p.backendFlags(), []urfave.Flag{
			p.policyFlag(),
			&urfave.Uint64Flag{Name: "episode", Usage: "play episode `N` of the test list, counted from 0"},
			&urfave.Uint64Flag{Name: "seed", Usage: "play the episode with this seed instead", DefaultText: "none"},
			&urfave.IntFlag{Name: "width", Value: protocol.DefaultWidth,
				Usage: fmt.Sprintf("in pixels, from %d to %d", protocol.MinWidth, protocol.MaxWidth)},
		}, outputFlags("a `FILE` that ends in .gif, for every step; or in .png, for the last")),
		Action: p.render,
	}
}

func (p *program) render(c *urfave.Context) error {
	name := c.String("policy")
	if name == "" {
		return missingFlag(c, "policy")
	}
	view := protocol.View{Width: c.Int("width"), Format: protocol.RGB, Legend: true}
	if err := view.Check(); err != nil {
		return fmt.Errorf("--%w", err)
	}
	episode, err := chosenEpisode(c)
	if err != nil {
		return err
	}
	policy, err := p.readPolicy(name)
	if err != nil {
		return err
	}
	conn, err := p.connect(c)
	if err != nil {
		return err
	}
	defer conn.close()
	t := evalSetup{episodes: episode, effort: 1}
	if t.backend, err = conn.backendOf(c, policy); err != nil {
		return err
	}
	p.noteUnusedFiles(c, t.backend.Listing.Options, t.backend.Options)
	out, err := outputOf(c, ".gif", ".png")
	if err != nil {
		return err
	}
	if out.extension() == ".png" {
		view.Format = protocol.PNG
	}
	prepared, backend, err := p.preparePolicy(c.Context, t, name, policy)
	if err != nil {
		return err
	}
	var score evaluation.Score
	err = out.streamWhileWorking(func(w io.Writer) (err error) {
		score, err = playAndDraw(c.Context, backend, prepared, t.episodes, view, w)
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(p.stdout, "%s, seed %d: %s; saved in %s\n",
		backend.Listing.ID, score.FirstSeed, score.Outcome(0), out.path)
	return nil
}

func chosenEpisode(c *urfave.Context) (env.Evaluation, error) {
	one := env.Evaluation{FirstSeed: env.FirstTestSeed + c.Uint64("episode"), Episodes: 1}
	switch {
	case c.IsSet("seed") && c.IsSet("episode"):
		return one, errors.New("--episode and --seed each choose the episode; give one")
	case c.Uint64("episode") > env.MaxSeed-env.FirstTestSeed:
		return one, fmt.Errorf("--episode must be at most %d", env.MaxSeed-env.FirstTestSeed)
	case c.Uint64("seed") > env.MaxSeed:
		return one, errors.New("--seed must be at most 2^53-1")
	case c.IsSet("seed"):
		one.FirstSeed = c.Uint64("seed")
	}
	return one, nil
}

// playAndDraw plays the episode while its server draws it: every step in RGB, or the
// last as a PNG. It writes the file to w as it goes.
func playAndDraw(
	ctx context.Context, backend agents.Backend, policy agents.Policy, episode env.Evaluation, view protocol.View,
	w io.Writer,
) (score evaluation.Score, err error) {
	e, err := backend.Open(env.Config{Size: 1, Evaluate: &episode})
	if err != nil {
		return score, err
	}
	defer e.Close()
	camera := e.(client.Renderer)
	film := render.NewFilm(w)
	err = agents.Play(e, env.Start{}, policy, func(*env.Batch) error {
		if ctx.Err() != nil || view.Format == protocol.PNG {
			return context.Cause(ctx)
		}
		picture, err := camera.Render(view)
		if err != nil {
			return err
		}
		return film.Add(picture.Image, picture.Width, picture.Height)
	})
	if err == nil {
		score, err = evaluation.Of(e)
	}
	if err != nil {
		return score, err
	} else if view.Format == protocol.RGB {
		return score, film.Close()
	}
	picture, err := camera.Render(view)
	if err == nil {
		_, err = w.Write(picture.Image)
	}
	return score, err
}
