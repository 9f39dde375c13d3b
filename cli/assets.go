package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/vortex"
	"github.com/wakegym/wakegym/pirenc"
	"github.com/wakegym/wakegym/scenario"
)

// A fileKind is a kind of file that a user can register by name. Its flag,
// --OPTION NAME=FILE, makes NAME a value of that option of the environments.
type fileKind struct {
	option string
	// register reads a file, and returns the registry with it.
	register func(r env.Registry, name, path string) (env.Registry, error)
}

func newFileKind[T any](kind env.AssetKind[T], read func(path string) (T, error)) fileKind {
	return fileKind{string(kind), func(r env.Registry, name, path string) (env.Registry, error) {
		asset, err := read(path)
		if err != nil {
			return nil, err
		}
		if r, err = kind.Register(r, name, asset); err != nil {
			return nil, fmt.Errorf("--%s: %w", kind, err)
		}
		return r, nil
	}}
}

func fileKinds() []fileKind {
	return []fileKind{newFileKind(vortex.Flows, readFlow), newFileKind(scenario.Encoders, pirenc.ReadFile)}
}

// fileFlags extend the registry before the command runs.
func (p *program) fileFlags() (flags []urfave.Flag) {
	for _, kind := range fileKinds() {
		flags = append(flags, &urfave.StringSliceFlag{
			Name:   kind.option,
			Usage:  fmt.Sprintf("register a file in this process, as `NAME=FILE`, for the option %s=NAME", kind.option),
			Action: func(_ *urfave.Context, assignments []string) error { return p.register(kind, assignments) },
		})
	}
	return append(flags, p.gymFlags()...)
}

func (p *program) register(kind fileKind, assignments []string) error {
	for _, assignment := range assignments {
		name, path, _ := strings.Cut(assignment, "=")
		if path == "" || !regexp.MustCompile(`^[\w.-]{1,64}$`).MatchString(name) {
			return fmt.Errorf("--%s must be NAME=FILE, "+
				"with a name of letters, digits, dots, dashes and underscores, not %q",
				kind.option, assignment)
		}
		registry, err := kind.register(p.registry, name, path)
		if err != nil {
			return err
		}
		p.registry = registry
	}
	return nil
}

// noteUnusedFiles prints a note if the flags register files of a kind and no set of
// options chooses any of them, since the command then goes on with a built-in one.
func (p *program) noteUnusedFiles(c *urfave.Context, declared env.Options, sets ...env.Values) {
	for _, kind := range fileKinds() {
		names := registeredNames(c, kind.option)
		chooses := func(options env.Values) bool {
			chosen := options.Each(kind.option)
			if o, err := declared.Find(kind.option); err == nil && chosen == nil {
				chosen = []any{o.Default}
			}
			return slices.ContainsFunc(chosen, func(name any) bool { return slices.Contains(names, fmt.Sprint(name)) })
		}
		if len(names) > 0 && !slices.ContainsFunc(sets, chooses) {
			p.remark("note: the %[1]s %[2]s is registered but not used; --set %[1]s=%[2]s chooses it", kind.option, names[0])
		}
	}
}

func registeredNames(c *urfave.Context, option string) (names []string) {
	for _, assignment := range c.StringSlice(option) {
		name, _, _ := strings.Cut(assignment, "=")
		names = append(names, name)
	}
	return names
}
