package cli

import (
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

// fileArguments repeats the flags that register files.
func fileArguments(c *urfave.Context) (arguments []string) {
	for _, kind := range fileKinds() {
		for _, assignment := range c.StringSlice(kind.option) {
			arguments = append(arguments, "--"+kind.option, assignment)
		}
	}
	return arguments
}
