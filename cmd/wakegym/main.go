// Command wakegym serves fluid-control environments and trains agents on them.
package main

import (
	"github.com/wakegym/wakegym/cli"
	"github.com/wakegym/wakegym/scenario"
)

func main() { cli.Main(scenario.Builtin()) }
