package cli

import (
	"fmt"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
)

// settingsOf returns the assignments of --hp, and of the flags that are short for one.
func settingsOf(c *urfave.Context, shorthands ...string) []string {
	assignments := c.StringSlice("hp")
	for _, flag := range shorthands {
		if c.IsSet(flag) {
			assignments = append(assignments, strings.ReplaceAll(flag, "-", "_")+"="+c.String(flag))
		}
	}
	return assignments
}

// checkNotSwapped catches a setting that is given with --set, and an option of the
// environment that is given with --hp.
func checkNotSwapped(c *urfave.Context, options, settings env.Options) error {
	misplaced := func(flag string, own, other env.Options) string {
		for _, assignment := range c.StringSlice(flag) {
			if name, _, _ := strings.Cut(assignment, "="); other.Has(name) && !own.Has(name) {
				return name
			}
		}
		return ""
	}
	if name := misplaced("set", options, settings); name != "" {
		return fmt.Errorf("%s is a setting of training, and no option of the environment; give it with --hp", name)
	}
	if name := misplaced("hp", settings, options); name != "" {
		return fmt.Errorf("%s is an option of the environment, and no setting of training; give it with --set", name)
	}
	return nil
}
