package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
)

func (p *program) trainCommand() *urfave.Command {
	return &urfave.Command{
		Name:  "train",
		Usage: "train an agent, score it on held-out episodes and save the run",
		Flags: append(p.backendFlags(),
			&urfave.StringFlag{Name: "agent", Value: "ppo", Usage: "ppo or sac"},
			&urfave.Uint64Flag{Name: "seed", Usage: "the run's seed"},
			&urfave.StringFlag{Name: "steps", Usage: "the budget: `N` transitions"},
			&urfave.StringFlag{Name: "envs", Usage: "train on a batch of `N` slots"},
			&urfave.StringFlag{Name: "hidden", Usage: "the hidden layers' `WIDTHS`, such as 64,64"},
			&urfave.StringFlag{Name: "batch-size", Usage: "`N` transitions per gradient step"},
			&urfave.StringSliceFlag{Name: "hp", Usage: "a setting of the agent, as `name=value`; see wakegym agents"},
			&urfave.StringFlag{Name: "init", Usage: "start from the policy of this `RUN`, with its environment and agent"},
			&urfave.IntFlag{Name: "max-failures", Value: agents.DefaultMaxFailures,
				Usage: "how often a simulator that fails is replaced"},
			&urfave.StringFlag{Name: "out", Usage: "save the run in `DIR` (default: a new one under runs)"},
			&urfave.BoolFlag{Name: "resume", Usage: "go on from the checkpoint in --out, with that run's settings"},
			&urfave.BoolFlag{Name: anyBuildFlag, Usage: "resume a run that another build of this program made"},
			&urfave.DurationFlag{Name: "checkpoint-every", Value: 5 * time.Second,
				Usage: "the least time between two checkpoints"},
			jsonFlag(),
		),
		Action: p.train,
	}
}

const anyBuildFlag = "accept-other-builds"

// resultVersion is the version of result.json, and of the metrics.csv beside it.
const resultVersion = 1

// A trainReport is result.json, and what train --json prints.
type trainReport struct {
	FormatVersion int `json:"format_version"`
	report
	Agent    string     `json:"agent"`
	Settings env.Values `json:"settings"`
	Seed     uint64     `json:"seed"`
	Steps    int        `json:"steps"`
	Updates  int        `json:"updates"`
	Seconds  float64    `json:"train_seconds"`
	// PolicySteps is the number of transitions that the saved policy was trained on.
	PolicySteps int           `json:"policy_steps"`
	Out         string        `json:"out"`
	Origin      agents.Origin `json:"origin,omitzero"`
	// Init is the digest of the policy from which the run started.
	Init string `json:"init,omitempty"`
	// Inexact means that the same command may give another policy, and Failures how often a simulator was replaced.
	Inexact  bool `json:"inexact,omitempty"`
	Failures int  `json:"failures,omitempty"`
}

func (p *program) train(c *urfave.Context) error {
	first, err := p.readInit(c)
	if err != nil {
		return err
	}
	recipe := recipeOf(c, first, nil)
	name := fmt.Sprintf("%s-%s-%d", recipe.Env.ID, recipe.Agent, recipe.Seed)
	dir, err := p.newRunDir(c.String("out"), name, c.Bool("resume"))
	if err != nil {
		return err
	}
	defer dir.tidy()
	saved, err := readRun(dir)
	if err != nil {
		return err
	}
	if dir.resuming && !c.IsSet("out") && (saved == nil || saved.finished != nil) {
		p.noteUnfinishedRuns()
	}
	conn, err := p.connect(c)
	if err != nil {
		return err
	}
	defer conn.close()
	conn.nameRun(filepath.Base(dir.path))
	job, err := p.job(c, conn, first, saved)
	if err == nil && dir.retrying {
		saved, err = p.retriedRun(job, dir)
	}
	if err != nil {
		return err
	}
	if job.Origin, err = p.origin(c, conn, job, saved); err != nil {
		return err
	}
	if saved != nil && saved.finished != nil {
		return p.printFinishedRun(c, job, saved, dir)
	}
	if saved != nil {
		job.ResumeFrom = dir.file(checkpointFile)
	} else if dir.resuming {
		p.remark("note: %s has no checkpoint, so the run starts from the beginning", dir.path)
	}

	result, err := p.runTraining(c, job, dir, conn)
	if err != nil {
		return err
	}
	finished, err := p.testAndSave(c.Context, job, result, dir)
	if err != nil {
		return err
	}
	p.setOutcome("")
	return p.printRun(c, finished, dir)
}

// runTraining runs the job under a progress bar, and saves its policy.
func (p *program) runTraining(c *urfave.Context, job agents.Job, dir *runDir, conn *connection) (agents.Result, error) {
	bar := p.newBar("")
	defer bar.end()
	job.Progress = bar.show
	log := &metricsLog{program: p, path: dir.file(metricsFile)}
	job.OnValidation = func(metrics []env.Metric, curve []agents.Point) error {
		if bar.label == "" {
			p.remark("watch it at %s", conn.page)
		}
		latest := curve[len(curve)-1].Validation
		bar.label = job.Algorithm.Name + " on " + job.Listing.ID + env.Rounded(", return %.1f", latest.MeanReturn)
		for _, metric := range metrics {
			bar.label += ", " + metric.Label() + " " + metric.Format(latest.Mean(metric.Name))
		}
		log.update(metrics, curve)
		return nil
	}
	job.Checkpoint = func() string { return dir.file(checkpointFile) }
	job.CheckpointEvery = c.Duration("checkpoint-every")
	offerResume := func() {
		if dir.has(checkpointFile) {
			p.setOutcome("to go on from the last checkpoint, add --resume --out " + dir.path)
		}
	}
	offerResume()
	job.Protect = func() func() {
		done := p.postponeExit()
		return func() {
			offerResume()
			done()
		}
	}
	result, err := job.Train(c.Context)
	if err != nil {
		return result, err
	}
	defer p.postponeExit()()
	return result, cmp.Or(dir.write(policyFile, result.Policy.Encode), log.complete())
}

// testAndSave scores the policy on the test episodes, and saves the rest of the run.
func (p *program) testAndSave(
	ctx context.Context, job agents.Job, result agents.Result, dir *runDir,
) (*trainReport, error) {
	t := evalSetup{backend: job.Backend, episodes: job.Listing.Test()}
	score, err := p.score(ctx, t, job.Algorithm.Name, result.Policy)
	if err != nil {
		return nil, err
	}
	reference := cmp.Or(p.localDefinition(job.Listing.ID).Reference, "random")
	if score.Against, err = p.score(ctx, t, reference, nil); err != nil {
		return nil, err
	}
	if err := p.savePictures(ctx, score, result.Curve, dir); err != nil && ctx.Err() != nil {
		return nil, err
	} else if err != nil {
		p.remark("note: %v", err) // the score is worth more than a picture
	}
	last := result.Curve[len(result.Curve)-1]
	r := &trainReport{
		FormatVersion: resultVersion, report: *score,
		Agent: job.Algorithm.Name, Settings: result.Policy.Settings, Seed: job.Seed,
		Steps: last.Steps, Updates: last.Updates, Seconds: last.Seconds, PolicySteps: result.Policy.Steps,
		Out: dir.path, Origin: job.Origin,
		Init: result.Policy.Init, Inexact: result.Inexact, Failures: job.Recovery.Count,
	}
	return r, dir.write(resultFile, func() ([]byte, error) {
		object, err := withMetrics(score, r)
		if err != nil {
			return nil, err
		}
		return json.MarshalIndent(object, "", "  ")
	})
}

func (p *program) printRun(c *urfave.Context, r *trainReport, dir *runDir) error {
	if c.Bool("json") {
		return p.printJSONReport(&r.report, r)
	}
	err := p.printReport(&r.report)
	fmt.Fprintf(p.stdout, "trained for %d steps in %.1f s; saved in %s\n", r.Steps, r.Seconds, dir.path)
	if r.Init != "" && r.PolicySteps == 0 {
		fmt.Fprintln(p.stdout, "no later policy did better in validation than the first, so that one is saved")
	}
	if r.Failures > 0 {
		fmt.Fprintf(p.stdout, "failures after which the simulator was replaced: %d\n", r.Failures)
	}
	if r.Inexact {
		fmt.Fprintln(p.stdout, "this run is not exact: the same command may give another policy")
	}
	fmt.Fprintf(p.stdout, "to see its curves and watch it play: %s\n", p.viewCommandLine(c, dir.path))
	return err
}
