package cli_test

import (
	"strings"
	"testing"

	"github.com/wakegym/wakegym/agents/agenttest"
	"github.com/wakegym/wakegym/env"
)

func TestInitBringsItsEnvironmentItsAgentAndItsChosenSettings(t *testing.T) {
	sandbox(t)
	succeed(t, "train --agent sac --set observe=phase --hidden 8,8 --hp gamma=0.9 --out first"+brief)
	second := result(t, "train --init first --steps 1000 --set swim_speed=1.1 --out second")
	settings, options := second["settings"].(map[string]any), second["options"].(map[string]any)
	if second["agent"] != "sac" || options["observe"] != "phase" || options["swim_speed"] != 1.1 ||
		settings["gamma"] != 0.9 || second["steps"] != 1000.0 || second["init"] == nil {
		t.Errorf("got %v", second)
	}
	if again := result(t, "train --resume --out second"); again["init"] != second["init"] {
		t.Errorf("the finished run prints %v", again)
	}
	succeed(t, "train --init second/policy.safetensors --steps 1000 --hp actor_rate=1 --out third")
	for line, want := range map[string]string{
		"train --init first --agent ppo":           "sac trained the policy",
		"train --init first --hidden 9":            "hidden=8,8",
		"train --init first --set observe=target":  "the policy observes",
		"train --init random":                      "is a baseline",
		"train --init nothing":                     "neither a file",
		"train --hp actor_rate=1":                  "actor_rate",
		"train --init first --resume --out first":  "first policy",
		"train --init first --max-failures -1":     "0 or more",
		"train --init first --env Sink-v0 --out x": "observe",
	} {
		refused(t, line, want)
	}
}

func TestARunSaysHowOftenItsSimulatorFailed(t *testing.T) {
	sandbox(t)
	flaky := func() env.Registry {
		return env.Registry{agenttest.Flaky(agenttest.Aim(), func(step int64, _ uint64) bool {
			return step == 500 || step == 900 || step == 3000
		})}
	}
	stdout, stderr, err := tryWith(t, flaky(), "train"+brief)
	if err != nil || !strings.Contains(stdout, "replaced: 3") || !strings.Contains(stdout, "not exact") ||
		!strings.Contains(stderr, "the solver crashed") {
		t.Errorf("got %v\n%s\n%s", err, stdout, stderr)
	}
	if _, _, err := tryWith(t, flaky(), "train --max-failures 1"+brief); err == nil {
		t.Error("a second failure is survived")
	}
}
