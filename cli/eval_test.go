package cli_test

import (
	"strings"
	"testing"
)

func TestAPolicyKnowsItsOptions(t *testing.T) {
	sandbox(t)
	result(t, "train --env Vortex400-v0 --set observe=phase --out run"+brief)
	if r := result(t, "eval --policy run --episodes 5"); r["env"] != "Vortex400-v0" || r["options"].(map[string]any)["observe"] != "phase" {
		t.Errorf("eval gives %v", r)
	}
	if _, remarks, err := try(t, "eval --policy run --episodes 5 --set swim_speed=1"); err != nil || !strings.Contains(remarks, "was trained on") {
		t.Errorf("other settings get %q and %v", remarks, err)
	}
	refused(t, "eval --policy run --set observe=velocity", "the policy observes target[2] phase[2]")
}

func TestBaselinesRankAsExpected(t *testing.T) {
	sandbox(t)
	for id, worstFirst := range map[string][]string{"Vortex-v0": {"straight", "planner"}, "Sink-v0": {"none", "random", "planner"}} {
		previous := -1e9
		for _, policy := range worstFirst {
			score := result(t, "eval --episodes 12 --env "+id+" --policy "+policy)["mean_return"].(float64)
			if score <= previous {
				t.Errorf("%s on %s returns only %v", policy, id, score)
			}
			previous = score
		}
	}
	if r := result(t, "eval --episodes 3 --policy planner --set swim_speed=0.01"); len(r["unreachable_seeds"].([]any)) != 3 {
		t.Errorf("a swimmer that can hardly swim gets %v", r)
	}
}
