package agents_test

import (
	"math"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/agents/agenttest"
	"github.com/wakegym/wakegym/env"
)

// spoilt is an environment that spoils what each step returns.
type spoilt struct {
	env.Env
	spoil func(out *env.Batch)
}

func (s spoilt) Step(actions []float32, mask []bool, out *env.Batch) error {
	defer s.spoil(out)
	return s.Env.Step(actions, mask, out)
}

func TestAnEnvironmentIsBlamedForItsNaN(t *testing.T) {
	for name, spoil := range map[string]func(*env.Batch){
		"a reward":       func(out *env.Batch) { out.Reward[199] = float32(math.NaN()) },
		"an observation": func(out *env.Batch) { out.Obs[5] = float32(math.Inf(-1)) },
	} {
		e := spoilt{must(agenttest.Backend("Aim-v0", nil).Make(env.Config{ID: "Aim-v0", Size: 200})), spoil}
		collector := must(agents.NewCollector(e, 1, 0, nil))
		training := collector.Step(make([]float32, 200*collector.ActionSize))
		playing := agents.Play(e, env.Start{}, agents.Random(), func(*env.Batch) error { return nil })
		for _, err := range []error{training, playing} {
			if err == nil || !strings.Contains(err.Error(), "the environment gave "+name) {
				t.Errorf("%s that is not finite gets %v", name, err)
			}
		}
	}
}
