package cli_test

import (
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
)

func TestAPolicyKeepsItsVariationUntilAFlagEndsIt(t *testing.T) {
	sandbox(t)
	const train = "train --steps 2000 --hp envs=16 --hp validation_episodes=8 --set step_cost=1 --out run " +
		"--vary flow=re100,re400 --vary start_disc=4,-1,0.5/5,-1,0.5"
	succeed(t, train)
	succeed(t, train+" --resume")
	for flags, want := range map[string]string{
		"":                     "step_cost=1 vary flow=re100,re400 start_disc=4,-1,0.5/5,-1,0.5",
		"--set flow=re400":     "flow=re400 step_cost=1 vary start_disc=4,-1,0.5/5,-1,0.5",
		"--vary step_cost=1,2": "vary flow=re100,re400 start_disc=4,-1,0.5/5,-1,0.5 step_cost=1,2",
	} {
		options, _ := result(t, "eval --episodes 8 "+flags+" --policy run")["options"].(map[string]any)
		if got := env.Values(options).String(); got != want {
			t.Errorf("eval %s plays %q", flags, got)
		}
	}
	succeed(t, "render --vary swim_speed=0.5,0.9 --out episode.png --policy run")
	refused(t, "eval --set flow=re100 --vary flow=re100,re400 --policy run", "both set and varied")

	listing, _, err := try(t, "envs --vary flow=re100,re400 Vortex-v0")
	if err != nil || !strings.Contains(listing, "vary_flow") || !strings.Contains(listing, "0 is re100; 1 is re400") {
		t.Errorf("envs prints %s (%v)", listing, err)
	}
}
