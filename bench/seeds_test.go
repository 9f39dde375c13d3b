package bench

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wakegym/wakegym/env"
)

func TestTheLayoutFollowsTheTrainingSeedUnlessItIsFixed(t *testing.T) {
	for scenario, want := range map[string]string{
		`options = { observe = "sensors" }`:                                        "3 3, 4 4, ",
		`options = { observe = "latent" }, eval_options = { sensor_noise = 0.01 }`: "3 3, 4 4, ",
		`options = { observe = "sensors" }, eval_options = { sensors = "faulty" }`: "3 0, 4 0, ",
		`options = { observe = "sensors" }, eval_options = { layout_seed = 3 }`:    "0 3, 0 3, ",
		`options = { observe = "sensors", layout_seed = 0 }`:                       "0 0, 0 0, ",
		`options = { observe = "sensors", sensor_positions = [2, 0, 5, 1] }`:       "0 0, 0 0, ",
		`options = { observe = "velocity" }`:                                       "0 0, 0 0, ",
	} {
		run := newRun(t, fmt.Sprintf(`steps = 1000
seeds = [3, 4]
baselines = []
agent = [{ name = "outside", command = ["go"] }]
scenario = [{ env = "Vortex-v0", %s }]`, scenario))
		got := ""
		for _, c := range run.Cells {
			r := c.resolve()
			got += fmt.Sprintf("%v %v, ", r.Options["layout_seed"], r.EvalOptions["layout_seed"])
		}
		if got != want {
			t.Errorf("%s has the layouts %s", scenario, got)
		}
	}
}

func TestScatteredSeedsLeaveRoomForEverySlot(t *testing.T) {
	random := env.NewRandom("test", 0)
	for name, seed := range map[string]func(i uint64) uint64{
		"counted": func(i uint64) uint64 { return i },
		"round":   func(i uint64) uint64 { return i << 16 },
		"drawn":   func(uint64) uint64 { return random.Uint64N(env.MaxSeed) },
	} {
		var seeds []uint64
		for i := range uint64(MaxSeeds) {
			seeds = append(seeds, seed(i))
		}
		starts := append(slices.Sorted(slices.Values(scatter(seeds))), 1<<31)
		for i := range seeds {
			if starts[i]+65536 > starts[i+1] {
				t.Fatalf("%s seeds start at %d and %d", name, starts[i], starts[i+1])
			}
		}
	}
}
