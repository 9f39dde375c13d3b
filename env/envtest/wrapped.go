package envtest

import "github.com/wakegym/wakegym/env"

// Wrapped returns the definition with wrap applied to each of its tasks.
func Wrapped(d env.Definition, wrap func(env.Task) env.Task) env.Definition {
	prepare := d.Prepare
	d.Prepare = func(resolved env.Values) (func() env.Task, error) {
		newTask, err := prepare(resolved)
		return func() env.Task { return wrap(newTask()) }, err
	}
	return d
}
