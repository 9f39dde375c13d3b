package cli

import (
	"fmt"
	"os"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents/registry"
	"github.com/wakegym/wakegym/env/gym"
	"github.com/wakegym/wakegym/scenario"
)

// gymFlags register users' simulators before the command runs.
func (p *program) gymFlags() []urfave.Flag {
	timeout := durationFlag("gym-timeout", gym.DefaultTimeout,
		"a simulator hangs if a step or a reset takes this long, or its start ten times as long").(*urfave.DurationFlag)
	timeout.EnvVars = []string{"WAKEGYM_GYM_TIMEOUT"}
	return []urfave.Flag{
		timeout,
		&urfave.StringFlag{Name: "gym-log", EnvVars: []string{"WAKEGYM_GYM_LOG"},
			Usage:  "append what the simulators print to this `FILE`",
			Action: p.openGymLog},
		&urfave.StringSliceFlag{Name: "gym",
			Usage: "register a Gymnasium environment, as `ID` or ID=module:function; $" + gym.PythonVariable +
				" names the interpreter",
			Action: p.registerGyms},
	}
}

const gymLogKey = "gym log"

func (p *program) openGymLog(c *urfave.Context, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return fmt.Errorf("--gym-log: %w", err)
	}
	p.atExit(func() { file.Close() })
	c.App.Metadata[gymLogKey] = file
	return nil
}

// gymConfig returns the settings that the flags give every simulator.
func (p *program) gymConfig(c *urfave.Context) gym.Config {
	config := gym.Config{Timeout: c.Duration("gym-timeout"), Remark: func(text string) { p.remark("note: %s", text) }}
	if file, ok := c.App.Metadata[gymLogKey].(*os.File); ok {
		config.Log = file
	}
	return config
}

// registerGyms adds the simulators to the registry. One alone stands in for a missing --env.
func (p *program) registerGyms(c *urfave.Context, declarations []string) error {
	for _, declaration := range declarations {
		extended, stop, err := scenario.WithGym(p.registry, declaration, p.gymConfig(c))
		if err != nil {
			return fmt.Errorf("--gym: %w", err)
		}
		p.registry = extended
		p.atExit(stop)
	}
	takesEnv := slices.ContainsFunc(c.Command.Flags, func(f urfave.Flag) bool { return f.Names()[0] == "env" })
	switch {
	case !takesEnv || c.IsSet("env"):
		return nil
	case len(declarations) == 1:
		return c.Set("env", gym.ID(declarations[0]))
	case c.IsSet("resume") || c.IsSet("policy") && !slices.Contains(registry.Baselines(p.registry...), c.String("policy")):
		return nil // a run brings its environment
	}
	return fmt.Errorf("there are %d simulators; choose one with --env", len(declarations))
}

// checkGyms makes each simulator once, so that a server with a faulty one does not start.
func (p *program) checkGyms(c *urfave.Context) error {
	for _, declaration := range c.StringSlice("gym") {
		d := p.localDefinition(gym.ID(declaration))
		d.Assets = d.Assets.WithContext(c.Context)
		if _, err := d.Problem(nil); err != nil {
			return err
		}
	}
	return nil
}
