package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
)

func (p *program) trainCommand() *urfave.Command {
	return &urfave.Command{
		Name:  "train",
		Usage: "train an agent, score it on held-out episodes and save the run",
		Flags: append(p.venueFlags(),
			&urfave.StringFlag{Name: "agent", Value: "ppo", Usage: "ppo or sac"},
			&urfave.Uint64Flag{Name: "seed", Usage: "the run's seed"},
			&urfave.StringFlag{Name: "steps", Usage: "the budget: `N` transitions"},
			&urfave.StringFlag{Name: "envs", Usage: "train on a batch of `N` slots"},
			&urfave.StringFlag{Name: "hidden", Usage: "the hidden layers' `WIDTHS`, such as 64,64"},
			&urfave.StringFlag{Name: "batch-size", Usage: "`N` transitions per gradient step"},
			&urfave.StringSliceFlag{Name: "hp", Usage: "a setting of the agent, as `name=value`; see wakegym agents"},
			&urfave.StringFlag{Name: "out", Usage: "save the run in `DIR` (default: a new one under runs)"},
			jsonFlag(),
		),
		Action: p.train,
	}
}

// resultVersion is the version of result.json, and of the metrics.csv beside it.
const resultVersion = 1

// A trainReport is result.json, and what train --json prints.
type trainReport struct {
	FormatVersion int `json:"format_version"`
	*report
	Agent    string     `json:"agent"`
	Settings env.Values `json:"settings"`
	Seed     uint64     `json:"seed"`
	Steps    int        `json:"steps"`
	Updates  int        `json:"updates"`
	Seconds  float64    `json:"train_seconds"`
	// PolicySteps is the point of training at which the saved policy stood.
	PolicySteps int    `json:"policy_steps"`
	Out         string `json:"out"`
}

func (p *program) train(c *urfave.Context) error {
	link, err := p.connect(c)
	if err != nil {
		return err
	}
	defer link.close()
	job, err := p.job(c, link)
	if err != nil {
		return err
	}
	dir, err := newRunDir(c.String("out"), fmt.Sprintf("%s-%s-%d", job.ID, job.Algorithm.Name, job.Seed))
	if err != nil {
		return err
	}

	bar := p.newBar("")
	job.Progress = bar.show
	job.Record = func(point agents.Point) error {
		bar.label = fmt.Sprintf("%s on %s, return %.1f", job.Algorithm.Name, job.ID, point.Validation.MeanReturn)
		if point.Validation.SuccessRate != nil {
			bar.label += ", success " + percent(point.Validation.SuccessRate)
		}
		return dir.record(point)
	}
	result, err := job.Train(c.Context)
	bar.end()
	if err != nil {
		return err
	}
	if err := dir.write(policyFile, result.Policy.Encode); err != nil {
		return err
	}
	return p.conclude(c, job, result, dir)
}

func (p *program) job(c *urfave.Context, link *link) (job agents.Job, err error) {
	if job.Venue, err = link.venue(c, c.String("env"), nil); err != nil {
		return job, err
	}
	if job.Algorithm, err = algorithmFor(c.String("agent"), p.known(job.ID)); err != nil {
		return job, err
	}
	assignments := c.StringSlice("hp")
	for _, flag := range []string{"steps", "envs", "hidden", "batch-size"} {
		if c.IsSet(flag) {
			assignments = append(assignments, strings.ReplaceAll(flag, "-", "_")+"="+c.String(flag))
		}
	}
	job.Seed = c.Uint64("seed")
	job.Settings, err = job.Algorithm.Options.Parse(assignments)
	return job, err
}

// conclude scores the saved policy, and saves and prints the rest of the run.
func (p *program) conclude(c *urfave.Context, job agents.Job, result agents.Result, dir *runDir) error {
	t := trial{venue: job.Venue, episodes: env.Evaluation{FirstSeed: env.FirstTestSeed, Episodes: env.DefaultEpisodes}}
	score, err := p.score(c.Context, t, job.Algorithm.Name, result.Policy)
	if err != nil {
		return err
	}
	if err := p.compare(c.Context, t, score, cmp.Or(p.known(job.ID).Reference, "random")); err != nil {
		return err
	}
	last := result.Curve[len(result.Curve)-1]
	r := trainReport{
		FormatVersion: resultVersion, report: score, Agent: job.Algorithm.Name, Settings: result.Policy.Settings, Seed: job.Seed,
		Steps: last.Steps, Updates: last.Updates, Seconds: last.Seconds, PolicySteps: result.Policy.Steps, Out: dir.path,
	}
	if err := dir.write(resultFile, func() ([]byte, error) { return json.MarshalIndent(r, "", "  ") }); err != nil {
		return err
	}
	if err := dir.write(curveFile, func() ([]byte, error) { return drawCurve(score, result.Curve) }); err != nil {
		return err
	}
	if p.canDraw(score) {
		if err := dir.write(episodesFile, func() ([]byte, error) { return p.drawEpisodes(c.Context, score) }); err != nil {
			return err
		}
	} else {
		p.remark("note: no %s, because this program cannot draw the server's %s", episodesFile, job.ID)
	}

	if c.Bool("json") {
		return p.printJSON(r)
	}
	err = p.printReport(score)
	fmt.Fprintf(p.stdout, "trained for %d steps in %.1f s; saved in %s\n", r.Steps, r.Seconds, dir.path)
	return err
}
