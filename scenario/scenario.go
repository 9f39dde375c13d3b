// Package scenario assembles tasks with sensors and encoders, and is the
// catalogue of built-in environments.
package scenario

import (
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/cylinder"
	"github.com/wakegym/wakegym/env/sink"
	"github.com/wakegym/wakegym/env/vortex"
)

// Builtin returns the built-in environments. The first is the default.
func Builtin() env.Registry {
	registry := env.Registry{vortex.Feng(), vortex.Gunnarson(), vortex.Chaos(), sink.Definition(), cylinder.Definition()}
	for i, d := range registry {
		d.Tuned, d.Retune = tuned(d.ID), retune(d.ID)
		registry[i] = withEmbedded(assemble(d))
	}
	return registry
}
