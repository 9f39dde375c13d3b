package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents/registry"
	"github.com/wakegym/wakegym/env/gym"
	"github.com/wakegym/wakegym/scenario"
)

const (
	gymTimeoutVariable, gymLogVariable = "WAKEGYM_GYM_TIMEOUT", "WAKEGYM_GYM_LOG"
	// gymLogKey finds the open file of --gym-log in the application's metadata.
	gymLogKey = "gym log"
)

// gymFlags register users' simulators before the command runs.
func (p *program) gymFlags() []urfave.Flag {
	timeout := durationFlag("gym-timeout", gym.DefaultTimeout,
		"a simulator hangs if a step or a reset takes this long, or its start ten times as long").(*urfave.DurationFlag)
	check := timeout.Action
	timeout.EnvVars = []string{gymTimeoutVariable}
	timeout.Action = func(c *urfave.Context, limit time.Duration) error {
		return cmp.Or(check(c, limit), checkLocal(c, "gym-timeout", gymTimeoutVariable))
	}
	return []urfave.Flag{
		timeout,
		&urfave.StringFlag{Name: "gym-log", EnvVars: []string{gymLogVariable},
			Usage:  "append what the simulators print to this `FILE`",
			Action: p.openGymLog},
		&urfave.StringSliceFlag{Name: "gym",
			Usage: "register a Gymnasium environment, as `ID` or ID=module:function; $" + gym.PythonVariable +
				" names the interpreter",
			Action: p.registerGyms},
	}
}

// checkLocal refuses a flag that was typed for another server's simulators. Its variable may be meant for that server.
func checkLocal(c *urfave.Context, flag, variable string) error {
	if c.IsSet("server") && os.Getenv(variable) == "" {
		return fmt.Errorf("--%s has no effect with --server; give it to wakegym serve", flag)
	}
	return nil
}

func (p *program) openGymLog(c *urfave.Context, path string) error {
	if err := checkLocal(c, "gym-log", gymLogVariable); err != nil {
		return err
	}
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
