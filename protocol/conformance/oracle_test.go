package conformance_test

import (
	"slices"
	"sync/atomic"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/scenario"
)

// without answers some requests as a server does that has never heard of them.
func without(ops ...any) func(object, func(object) object) object {
	return func(request object, ask func(object) object) object {
		if slices.Contains(ops, request["op"]) {
			return ask(object{"op": "unheard of"})
		}
		return ask(request)
	}
}

// A drifting task never shows the same observation twice.
type drifting struct {
	env.Task
	drift *atomic.Int64
}

func (d drifting) Spec() env.Spec {
	spec := d.Task.Spec()
	spec.Inexact = true
	return spec
}

func (d drifting) Observe(obs []float32, info []float64) {
	d.Task.Observe(obs, info)
	obs[0] = 1 / float32(d.drift.Add(1))
}

func inexact() flaw {
	drift := new(atomic.Int64)
	d := envtest.Wrapped(registry()[0], func(task env.Task) env.Task { return drifting{task, drift} })
	return flaw{registry: env.Registry{d}}
}

// oracular returns an environment that has a field, an encoder and a planner.
func oracular() env.Registry {
	d, _ := scenario.Builtin().Find("Vortex-v0")
	return env.Registry{d}
}

func brokenOracles() map[string]brokenServer {
	changing := func(key string, change func(reply object)) flaw {
		f := after(key, change)
		f.registry = oracular()
		return f
	}
	return map[string]brokenServer{
		"has values everywhere": {"field", changing("values", func(r object) { clear(bin(r, "values")) }), "want NaN"},
		"sends too few values":  {"field", changing("values", func(r object) { r["values"] = []byte{} }), "values has 0"},
		"names no channels":     {"decoder", changing("values", func(r object) { r["channels"] = list{} }), "channels"},
		"plans badly": {"plan", changing("plans", func(r object) {
			plan, _ := r["plans"].(list)[len(r["plans"].(list))-1].([]byte)
			clear(plan)
		}), "does not succeed"},
	}
}
