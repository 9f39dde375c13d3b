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

func TestOneEncoderServesAMixOfFlows(t *testing.T) {
	sandbox(t)
	const mix = " --vary flow=re100,re400"
	refused(t, "envs --set observe=latent"+mix+" Vortex-v0", "wakegym pir train --env Vortex-v0"+mix)
	trained := result(t, "pir train --out mix.safetensors"+mix+tinyEncoder)
	variants, _ := trained["variants"].([]any)
	if len(variants) != 2 || !strings.Contains(trained["command"].(string), mix) {
		t.Fatalf("training gives %v", trained)
	}
	mean := 0.0
	for i, flow := range []string{"re100", "re400"} {
		alone := result(t, "pir eval --set flow="+flow+" mix.safetensors")
		if alone["error_velocity"] != variants[i].(map[string]any)["error_velocity"] || alone["caveats"] != nil {
			t.Errorf("%s by itself gives %v, and in the mix %v", flow, alone, variants[i])
		}
		mean += alone["error_velocity"].(float64) / 2
	}
	if trained["error_velocity"] != mean {
		t.Errorf("the mean error is %v, want %v", trained["error_velocity"], mean)
	}
	succeed(t, "envs --encoder mix=mix.safetensors --set observe=latent --set encoder=mix"+mix+" Vortex-v0")

	table, _, err := try(t, "pir eval --vary encoder=pir,ae")
	if err != nil || !strings.Contains(table, "\npir ") || !strings.Contains(table, "\nae ") {
		t.Errorf("two encoders give %s (%v)", table, err)
	}
	for line, want := range map[string]string{
		"pir train --vary time_step=0.2,0.3":      "one time step",
		"pir train --vary encoder=pir,ae":         "no effect",
		"pir train --vary observe=latent,sensors": "no effect",
		"pir train --set history=4":               "no effect",
		"pir eval --vary sensor_delay=0,1":        "no effect",
		"pir eval --vary layout_seed=1,2":         "no effect",
	} {
		refused(t, line, want)
	}
}
