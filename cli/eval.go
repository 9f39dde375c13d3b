package cli

import (
	"context"
	"errors"
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/agents/planner"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/version"
)

const maxEffort = 4

func (p *program) evalCommand() *urfave.Command {
	return &urfave.Command{
		Name:  "eval",
		Usage: "score a policy on held-out episodes",
		Flags: append(p.venueFlags(),
			p.policyFlag(),
			&urfave.StringFlag{Name: "against", Usage: "another `POLICY` to compare it with on the same episodes"},
			&urfave.IntFlag{Name: "episodes", Value: env.DefaultEpisodes, Usage: "how many episodes to play"},
			&urfave.Uint64Flag{Name: "first-seed", Value: env.FirstTestSeed, Usage: "the first episode's seed; the default starts the test list"},
			&urfave.IntFlag{Name: "effort", Value: 1, Usage: fmt.Sprintf("how finely the planner searches, from 1 to %d", maxEffort)},
			jsonFlag(),
		),
		Action: p.eval,
	}
}

// A report is a policy's score, as --json prints it.
type report struct {
	Version string `json:"wakegym"`
	row
	FirstSeed   uint64     `json:"first_seed"`
	Env         string     `json:"env"`
	Options     env.Values `json:"options"`
	Fingerprint string     `json:"fingerprint"`
	// TrainedFingerprint is set if the policy was trained on other settings.
	TrainedFingerprint string `json:"trained_fingerprint,omitempty"`
	// Unreachable lists the seeds on which the planner finds no way to succeed.
	Unreachable []uint64 `json:"unreachable_seeds,omitzero"`
	agents.Gap
	Against *report `json:"against,omitempty"`

	contender contender
	score     env.Score
}

func (p *program) eval(c *urfave.Context) error {
	if c.String("policy") == "" {
		return usageError(c, errors.New("--policy is required"), true)
	}
	if effort := c.Int("effort"); effort < 1 || effort > maxEffort {
		return fmt.Errorf("--effort must be from 1 to %d, not %d", maxEffort, effort)
	}
	policy, err := p.readPolicy(c.String("policy"))
	if err != nil {
		return err
	}
	link, err := p.connect(c)
	if err != nil {
		return err
	}
	defer link.close()
	t := trial{episodes: env.Evaluation{FirstSeed: c.Uint64("first-seed"), Episodes: c.Int("episodes")}, effort: c.Int("effort")}
	if t.venue, err = link.venueOf(c, policy); err != nil {
		return err
	}
	r, err := p.score(c.Context, t, c.String("policy"), policy)
	if err == nil && c.IsSet("against") {
		err = p.compare(c.Context, t, r, c.String("against"))
	}
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return p.printJSON(r)
	}
	return p.printReport(r)
}

// score plays the policy, or if that is nil the baseline with that name.
func (p *program) score(ctx context.Context, t trial, name string, policy *agents.Policy) (*report, error) {
	contender, err := p.enter(ctx, t, name, policy)
	if err != nil {
		return nil, err
	}
	score, identity, err := contender.venue.Evaluate(ctx, contender.player, t.episodes)
	if err != nil {
		return nil, err
	}
	r := &report{
		Version: version.Number, row: row{name, score.Summary}, FirstSeed: score.FirstSeed,
		Env: identity.ID, Options: identity.Options, Fingerprint: identity.Fingerprint,
		contender: contender, score: score,
	}
	if policy != nil && policy.Env.Fingerprint != identity.Fingerprint {
		r.TrainedFingerprint = policy.Env.Fingerprint
		p.remark("note: %s was trained on %s (fingerprint %s) and is scored on %s (fingerprint %s)",
			name, policy.Env, policy.Env.Fingerprint, identity, identity.Fingerprint)
	}
	if plans, ok := contender.player.(*planner.Plans); ok && score.Successes != nil {
		r.Unreachable = plans.Unreachable
	}
	return r, nil
}

// compare adds another policy's score to r.
func (p *program) compare(ctx context.Context, t trial, r *report, other string) error {
	policy, err := p.readPolicy(other)
	if err != nil {
		return err
	}
	if r.Against, err = p.score(ctx, t, other, policy); err != nil {
		return err
	}
	r.Gap = agents.Compare(r.score, r.Against.score)
	return nil
}

func (p *program) printReport(r *report) error {
	fmt.Fprintf(p.stdout, "%s, from seed %d\n", env.Identity{ID: r.Env, Options: r.Options}, r.FirstSeed)
	rows, unreachable := []row{r.row}, r.Unreachable
	if r.Against != nil {
		if rows = append(rows, r.Against.row); unreachable == nil {
			unreachable = r.Against.Unreachable
		}
	}
	err := scoreTable(rows...).print(p.stdout)
	if r.CostRatio != nil {
		fmt.Fprintf(p.stdout, "mean cost: %.3f times that of %s\n", *r.CostRatio, r.Against.Policy)
	}
	if r.ArrivalRatio != nil {
		fmt.Fprintf(p.stdout, "median arrival time: %.3f times that of %s, where that arrives\n", *r.ArrivalRatio, r.Against.Policy)
	}
	const shown = 10
	switch {
	case len(unreachable) > shown:
		fmt.Fprintf(p.stdout, "%d targets cannot be reached: seeds %s and more, which --json lists\n", len(unreachable), env.Format(unreachable[:shown]))
	case len(unreachable) > 0:
		fmt.Fprintf(p.stdout, "%d targets cannot be reached: seeds %s\n", len(unreachable), env.Format(unreachable))
	case unreachable != nil:
		fmt.Fprintln(p.stdout, "every target can be reached")
	}
	return err
}
