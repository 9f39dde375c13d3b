package scenario_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/scenario"
)

// parsed returns a built-in definition, and options such as "observe=sensors vary sensors=faulty,irregular".
func parsed(t testing.TB, line string) (env.Definition, env.Values) {
	t.Helper()
	plain, varied, _ := strings.Cut(line, " vary ")
	words := strings.Fields(plain)
	d, _ := scenario.Builtin().Find(words[0])
	options, err := d.Options.ParseVaried(words[1:], strings.Fields(varied))
	if err != nil {
		t.Fatal(err)
	}
	return d, options
}

func mixes() []string {
	return []string{
		"Vortex-v0 vary flow=re100,re400 max_steps=3,40 start_disc=4,-1,0.5/5,-1,0 arena=1,-2,8,2/0,-2,9,2",
		"Vortex-v0 observe=sensors vary sensors=faulty,surrounding sensor_noise=0,0.1 flow=re100,re400",
		"Vortex-v0 observe=estimate vary encoder=pir,ae sensor_count=12,20",
		"Vortex-v0 vary swim_speed=0.5,0.9 time_step=0.1,0.2,0.3 sensor_delay=0,1 step_cost=0,1",
		"Vortex-v0 steering=turn_rate vary swim_speed=0.5,0.9 max_turn_rate=1,3,9 time_step=0.2,0.3",
		"Vortex-v0 observe=estimate vary sensors=irregular,surrounding window=2,4 swim_speed=0.5,0.9",
		"Vortex-v0 observe=latent vary layout_seed=1,2,3 sensor_count=12,20",
		"Sink-v0 observe=latent encoder=pir-modes steps=6 vary sensors=faulty,surrounding sensor_count=9,16 window=3,4",
		"Sink-v0 vary steps=3,5 sink_x=0.4,0.5",
		"Cylinder-v0 grid=14 observe=sensors vary actuator=jets,rotation max_steps=2,4",
	}
}

// A frame is what a slot shows after a reset or a step, without what a mix adds to the info.
type frame struct {
	Obs                   []float32
	Info                  []float64
	Reward                float32
	Terminated, Truncated bool
}

// playOnce returns the frames of one episode of each seed, played side by side, and the first infos.
func playOnce(t *testing.T, d env.Definition, options env.Values, seeds []uint64) ([][]frame, []float64) {
	t.Helper()
	e, err := pool.Local(env.Registry{d})(env.Config{ID: d.ID, Options: options, Size: len(seeds), ManualReset: true})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	out, actions := env.NewBatch(e), make([]float32, len(seeds))
	obsSize, infoSize := e.Spec().Observation.Size(), e.Spec().Info.Size()
	frames, played := make([][]frame, len(seeds)), slices.Repeat([]bool{true}, len(seeds))
	err = e.Reset(env.Start{Seeds: seeds}, out)
	first := slices.Clone(out.Info)
	for err == nil && slices.Contains(played, true) {
		for i, seed := range seeds {
			if played[i] {
				info := env.Row(out.Info, i, infoSize)[:infoSize-len(options.Varied())]
				frames[i] = append(frames[i], frame{
					slices.Clone(env.Row(out.Obs, i, obsSize)), slices.Clone(info),
					out.Reward[i], out.Terminated[i], out.Truncated[i],
				})
			}
			actions[i] = actionOf(seed, len(frames[i])-1)
		}
		copy(played, out.Active)
		err = e.Step(actions, played, out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return frames, first
}

func actionOf(seed uint64, step int) float32 {
	return float32(env.NewRandom("actions", seed+uint64(step)).Uniform(-0.7, 0.1))
}

func TestAVariedEpisodeIsThePlainOneOfItsSeedAndValues(t *testing.T) {
	for _, line := range mixes() {
		d, options := parsed(t, line)
		mix, err := d.Problem(options)
		if err != nil {
			t.Fatal(err)
		}
		seeds := env.TrainingSeeds(1, 24)
		episodes, infos := playOnce(t, d, options, seeds)
		for i, seed := range seeds {
			drawn := mix.Spec.Drawn(env.Row(infos, i, mix.Spec.Info.Size()))
			if len(drawn) != len(options.Varied()) {
				t.Fatalf("%s: the info of seed %d gives only %s", line, seed, drawn)
			}
			if plain, _ := playOnce(t, d, options.With(drawn), []uint64{seed}); !reflect.DeepEqual(plain[0], episodes[i]) {
				t.Fatalf("%s: seed %d does not play as it does with %s", line, seed, drawn)
			}
		}
	}
}

func TestMixesKeepTheContractOverTheWire(t *testing.T) {
	remote := serve(t)
	for _, line := range mixes() {
		d, options := parsed(t, line)
		t.Run(line, envtest.Suite{Make: remote, ID: d.ID, Options: options}.Run)
	}
}

func TestAMixIsDrawnAndPlannedAsItsVariantIs(t *testing.T) {
	d, options := parsed(t, "Vortex-v0 observe=sensors vary arena=1,-2,8,2/0,-2,9,2")
	mix, err := d.Problem(options)
	if err != nil || !mix.Plans {
		t.Fatal(mix.Plans, err)
	}
	viewer, _ := pool.NewViewer(mix)
	for seed := range uint64(8) {
		if err := viewer.Seek(pool.Episode{Seed: seed, Actions: []float32{0}}); err != nil {
			t.Fatal(err)
		}
		scene := viewer.Scene()
		if scene.Bounds != mix.Variant(seed).Medium.Bounds || scene.Marks[0].Kind != env.MarkSensor {
			t.Errorf("seed %d is drawn in %v, with %v", seed, scene.Bounds, scene.Marks[0])
		}
	}
	var plans []env.Plan
	for _, task := range []env.Task{mix.NewTask(), mix.Variant(5).NewTask()} {
		task.Reset(5, nil)
		planner, _ := env.As[env.Planner](task)
		plans = append(plans, planner.Plan(1))
	}
	if len(plans[0].Actions) == 0 || !reflect.DeepEqual(plans[0], plans[1]) {
		t.Errorf("the plans are %v", plans)
	}
	err = mix.CheckReset(env.Values{"start": []float64{0.8, 1}})
	if err == nil || !strings.Contains(err.Error(), "with arena=1,-2,8,2: option start") {
		t.Errorf("a start outside one of the arenas gives %v", err)
	}
}

func TestVariationsThatCannotBeMixedAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"Vortex-v0 vary observe=velocity,target":         "target[2] velocity[2] with observe=velocity, and target[2] with",
		"Vortex-v0 observe=sensors vary window=2,3":      "readings[3,16,3] positions[3,16,2] mask[3,16,3] with window=3",
		"Vortex-v0 vary flow=re100,mine":                 `with flow=mine: option flow: "mine" is not registered`,
		"Vortex-v0 observe=latent vary flow=re100,re400": "with flow=re400: option encoder: pir was made for",
	} {
		d, options := parsed(t, line)
		if _, err := d.Problem(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", line, err, want)
		}
	}
}

func TestAMixIsTunedForItsMiddleValue(t *testing.T) {
	d, options := parsed(t, "Cylinder-v0 vary reynolds=500,100,250")
	got, want := d.Retune("sac", options), d.Retune("sac", env.Values{"reynolds": 250.0})
	if len(want) == 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("the settings are %v, want %v", got, want)
	}
}

// BenchmarkVary steps mixes of 2 to 1,000 combinations beside the plain task.
func BenchmarkVary(b *testing.B) {
	const fifths, tenths = "0.2,0.4,0.6,0.8,1", "0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,1"
	for name, makeEnv := range map[string]maker{"local": pool.Local(scenario.Builtin()), "loopback": serve(b)} {
		for _, observe := range []string{"velocity", "latent"} {
			for i, varied := range []string{
				"", "step_cost=0.1,0.2", "step_cost=0.1,0.2,0.3 swim_speed=0.7,0.8,0.9 max_steps=90,100,110",
				"step_cost=" + fifths + " distance_cost=" + fifths + " exit_cost=" + fifths,
				"step_cost=" + tenths + " distance_cost=" + tenths + " exit_cost=" + tenths,
			} {
				d, options := parsed(b, "Vortex-v0 observe="+observe+" vary "+varied)
				for _, size := range []int{256, 1024} {
					variants := []int{1, 2, 27, 125, 1000}[i]
					b.Run(fmt.Sprintf("%s/%s/variants=%d/batch=%d", name, observe, variants, size), func(b *testing.B) {
						e, out, _ := startWith(b, makeEnv, d.ID, options, size)
						stepAtRandom(b, e, out)
					})
				}
			}
		}
	}
}
