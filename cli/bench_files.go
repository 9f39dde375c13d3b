package cli

import (
	"maps"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/bench"
	"github.com/wakegym/wakegym/env/gym"
	"github.com/wakegym/wakegym/scenario"
)

// registerSuiteFiles registers the files and the simulators that a suite names, as their flags would.
func (p *program) registerSuiteFiles(c *urfave.Context, suite *bench.File) error {
	for _, kind := range fileKinds() {
		files := suite.Files(kind.option)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if err := p.register(kind, []string{name + "=" + suite.Path(files[name])}); err != nil {
				return suite.Blame(err, kind.option+"s", name)
			}
		}
	}
	declarations, err := suite.Simulators()
	if err != nil {
		return err
	}
	config := p.gymConfig(c)
	config.Dir = suite.Dir
	for _, declaration := range declarations {
		extended, stop, err := scenario.WithGym(p.registry, declaration, config)
		if err != nil {
			return suite.Blame(err, "gyms", gym.ID(declaration))
		}
		p.registry = extended
		p.atExit(stop)
	}
	return nil
}

// benchRemote returns the server that the flags name, or nil if they name none.
func (p *program) benchRemote(c *urfave.Context) (*bench.Remote, error) {
	if !slices.ContainsFunc(serverFlags(), func(flag urfave.Flag) bool { return c.IsSet(flag.Names()[0]) }) {
		return nil, nil
	}
	conn, err := p.connect(c)
	if err != nil {
		return nil, err
	}
	catalogue, err := conn.List()
	return &bench.Remote{Make: conn.Make, Catalogue: catalogue}, err
}

// repeatedFlags repeats those that say where the environments come from, for a cell's process.
func repeatedFlags(c *urfave.Context, flags []urfave.Flag) (arguments []string) {
	for _, flag := range flags {
		name := flag.Names()[0]
		if _, repeats := flag.(*urfave.StringSliceFlag); repeats {
			for _, value := range c.StringSlice(name) {
				arguments = append(arguments, "--"+name+"="+value)
			}
		} else if c.IsSet(name) {
			arguments = append(arguments, "--"+name+"="+c.String(name))
		}
	}
	return arguments
}
