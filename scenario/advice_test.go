package scenario_test

import (
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/scenario"
)

// ungoverned hides a task's equations.
type ungoverned struct {
	env.Task
	env.Measurable
}

func TestATaskWithoutAnEncoderSaysHowToTrainOne(t *testing.T) {
	plain := envtest.Ripple()
	plain.Prepare = func(resolved env.Values) (func() env.Task, error) {
		newTask, err := envtest.Ripple().Prepare(resolved)
		return func() env.Task {
			task := newTask()
			return ungoverned{task, task.(env.Measurable)}
		}, err
	}
	for flags, d := range map[string]env.Definition{"--out": envtest.Ripple(), "--hp pde_weight=0 --out": plain} {
		d = scenario.Assemble(env.Registry{d})[0]
		if _, err := d.Problem(env.Values{"observe": "latent"}); err == nil || !strings.Contains(err.Error(), "pir train --env "+d.ID+" "+flags) {
			t.Errorf("got %v", err)
		}
		if option, _ := d.Options.Find("encoder"); strings.Contains(option.Help, "baseline ae") {
			t.Errorf("the listing offers %q", option.Help)
		}
	}
}
