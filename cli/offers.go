package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env/flow"
	"github.com/wakegym/wakegym/pirenc"
)

// A fileKind is a kind of file that a user can register by name. Its flag,
// --OPTION NAME=FILE, makes NAME a value of that option of the environments.
type fileKind struct {
	option string
	read   func(path string) (any, error)
	// reserved lists built-in names that the registry does not know to be taken.
	reserved []string
}

func fileKinds() []fileKind {
	return []fileKind{
		{"flow", func(path string) (any, error) { return flow.ReadFile(path) }, flow.Names()},
		{"encoder", func(path string) (any, error) { return pirenc.ReadFile(path) }, nil},
	}
}

// takeFiles gives the flags of fileKinds to each command that makes or serves
// environments, and has them extend the registry before the command runs.
func (p *program) takeFiles(commands []*urfave.Command) {
	for _, command := range commands {
		p.takeFiles(command.Subcommands)
		if !slices.ContainsFunc(command.Flags, func(f urfave.Flag) bool { return slices.Contains([]string{"set", "addr", "cell"}, f.Names()[0]) }) {
			continue
		}
		for _, kind := range fileKinds() {
			command.Flags = append(slices.Clip(command.Flags), &urfave.StringSliceFlag{
				Name:   kind.option,
				Usage:  fmt.Sprintf("register a file in this process, as `NAME=FILE`, for the option %s=NAME", kind.option),
				Action: func(_ *urfave.Context, assignments []string) error { return p.register(kind, assignments) },
			})
		}
	}
}

func (p *program) register(kind fileKind, assignments []string) error {
	for _, assignment := range assignments {
		name, path, _ := strings.Cut(assignment, "=")
		if path == "" || !regexp.MustCompile(`^[\w.-]{1,64}$`).MatchString(name) {
			return fmt.Errorf("--%s must be NAME=FILE, with a name of letters, digits, dots, dashes and underscores, not %q", kind.option, assignment)
		}
		if slices.Contains(kind.reserved, name) {
			return fmt.Errorf("--%s: the %s name %q is taken", kind.option, kind.option, name)
		}
		data, err := kind.read(path)
		if err != nil {
			return err
		}
		registry, err := p.registry.Offer(kind.option, name, data)
		if err != nil {
			return fmt.Errorf("--%s: %w", kind.option, err)
		}
		p.registry = registry
	}
	return nil
}
