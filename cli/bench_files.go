package cli

import (
	"fmt"
	"maps"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/bench"
)

// registerSuiteFiles registers the files that a suite names, as their flags would.
func (p *program) registerSuiteFiles(suite *bench.File) error {
	for _, kind := range fileKinds() {
		files := suite.Files(kind.option)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if err := p.register(kind, []string{name + "=" + suite.Path(files[name])}); err != nil {
				return suite.Blame(err, kind.option+"s", name)
			}
		}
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
			arguments = append(arguments, fmt.Sprintf("--%s=%v", name, c.Value(name)))
		}
	}
	return arguments
}
