package cli

import (
	"errors"
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/agents/registry"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
)

func (p *program) evalCommand() *urfave.Command {
	return &urfave.Command{
		Name:  "eval",
		Usage: "score a policy on held-out episodes",
		Flags: append(append(p.backendFlags(), outputFlags("save the result of each episode in this CSV `FILE`")...),
			p.policyFlag(),
			&urfave.StringFlag{Name: "against", Usage: "another `POLICY` to compare it with on the same episodes"},
			&urfave.IntFlag{Name: "episodes", Usage: "how many episodes to play", DefaultText: "the standard test's"},
			&urfave.Uint64Flag{Name: "first-seed", Value: env.FirstTestSeed,
				Usage: "the first episode's seed; the default starts the test list"},
			&urfave.IntFlag{Name: "effort", Value: 1,
				Usage: fmt.Sprintf("how finely the planner searches, from 1 to %d", env.MaxEffort)},
			jsonFlag(),
		),
		Action: p.eval,
	}
}

func (p *program) eval(c *urfave.Context) error {
	if c.String("policy") == "" {
		return missingFlag(c, "policy")
	}
	if effort := c.Int("effort"); effort < 1 || effort > env.MaxEffort {
		return fmt.Errorf("--effort must be from 1 to %d, not %d", env.MaxEffort, effort)
	}
	if c.IsSet("effort") && c.String("policy") != registry.Planner && c.String("against") != registry.Planner {
		return errors.New("--effort has no effect without the planner")
	}
	policy, err := p.readPolicy(c.String("policy"))
	if err != nil {
		return err
	}
	var other *agents.NetworkPolicy
	if c.IsSet("against") {
		if other, err = p.readPolicy(c.String("against")); err != nil {
			return err
		}
	}
	table, err := episodesOutput(c)
	if err != nil {
		return err
	}
	conn, err := p.connect(c)
	if err != nil {
		return err
	}
	defer conn.close()
	if policy == nil {
		if err := conn.defaultToOwnEnv(c); err != nil {
			return err
		}
	}
	t := evalSetup{effort: c.Int("effort")}
	if t.backend, err = conn.backendOf(c, policy); err != nil {
		return err
	}
	t.episodes = env.Evaluation{FirstSeed: c.Uint64("first-seed"), Episodes: t.backend.Listing.Test().Episodes}
	if c.IsSet("episodes") {
		t.episodes.Episodes = c.Int("episodes")
	}
	second := t
	if second.backend, err = conn.backendAgainst(c, t.backend, other); err != nil {
		return err
	}
	p.noteUnusedFiles(c, t.backend.Listing.Options, t.backend.Options, second.backend.Options)
	r, err := p.score(c.Context, t, c.String("policy"), policy)
	if err != nil && c.IsSet("against") {
		return fmt.Errorf("--policy %s: %w", c.String("policy"), err)
	} else if err != nil {
		return err
	}
	if c.IsSet("against") {
		if r.Against, err = p.score(c.Context, second, c.String("against"), other); err != nil {
			return fmt.Errorf("--against %s: %w", c.String("against"), err)
		}
		r.Gap = evaluation.Compare(r.score, r.Against.score)
	}
	if table != nil {
		err = saveEpisodes(table, r)
	}
	if c.Bool("json") {
		return errors.Join(p.printJSONReport(r, r), err)
	}
	return errors.Join(p.printReport(r), err)
}
