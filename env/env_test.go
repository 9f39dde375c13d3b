package env_test

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
)

func TestCounterKeepsTheContract(t *testing.T) {
	envtest.Check(t, envtest.Counter(), env.Values{"longest": 14})
}

func counter(t *testing.T, config env.Config) (env.Env, *env.Batch) {
	t.Helper()
	config.ID = "Counter-v0"
	e, err := env.Registry{envtest.Counter()}.Make(config)
	if err != nil {
		t.Fatal(err)
	}
	return e, env.NewBatch(e)
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestEndingsAreToldApart(t *testing.T) {
	e, out := counter(t, env.Config{Size: 3, Options: env.Values{"max_steps": 2}})
	if err := e.Reset(env.Start{Options: []env.Values{nil, {"end": 2}, {"end": 1}}}, out); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if err := e.Step(make([]float32, 3), nil, out); err != nil {
			t.Fatal(err)
		}
	}
	// The pin of slot 2 held for its first episode only.
	got := []any{out.Truncated, out.Terminated, out.Obs, out.FinalObs}
	want := []any{[]bool{true, false, false}, []bool{false, true, false}, []float32{0, 0, 1}, []float32{2, 2}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTrainingMeetsNoHeldOutSeedAndNoOtherRun(t *testing.T) {
	seen := map[uint64]bool{}
	for run := range uint64(5) {
		for _, seed := range env.TrainingSeeds(run, 256) {
			for range 200 {
				if seed >= env.FirstValidationSeed || seen[seed] {
					t.Fatalf("run %d meets seed %d, which is held out or was played before", run, seed)
				}
				seen[seed] = true
				seed = env.NextSeed(seed)
			}
		}
	}
	if env.FirstValidationSeed+env.MaxEpisodes > env.FirstTestSeed {
		t.Error("the validation list runs into the test list")
	}
}

func TestSnapshotFromOtherSettingsIsRefused(t *testing.T) {
	e, out := counter(t, env.Config{Size: 1})
	if err := e.Reset(env.Start{}, out); err != nil {
		t.Fatal(err)
	}
	snapshots, err := e.Snapshot(nil)
	if err != nil {
		t.Fatal(err)
	}
	other, out := counter(t, env.Config{Size: 1, Options: env.Values{"max_steps": 11}})
	wantError(t, other.Restore(snapshots, out), "other settings")
}

func TestFingerprintCoversChangedOptionsOnly(t *testing.T) {
	fingerprint := func(options env.Values) string {
		e, _ := counter(t, env.Config{Size: 1, Options: options})
		return e.Spec().Fingerprint
	}
	if fingerprint(nil) != fingerprint(env.Values{"max_steps": 10.0}) {
		t.Error("spelling out a default changes the fingerprint")
	}
	if fingerprint(nil) == fingerprint(env.Values{"max_steps": 9}) {
		t.Error("changing an option keeps the fingerprint")
	}
}

type settings struct {
	Mode   string     `option:"mode" choices:"plain noisy"`
	Noise  float64    `option:"noise" range:"0 1" when:"mode=noisy"`
	Count  int        `option:"count" range:"1 100"`
	Centre [2]float64 `option:"centre" range:"-5 5"`
	Hidden []int      `option:"hidden" range:"1 512"`
	Fast   bool       `option:"fast"`
}

func TestOptionsFromText(t *testing.T) {
	options := env.Declare(settings{Mode: "plain", Count: 3})
	given, err := options.Parse([]string{"mode=noisy", "noise = .5", "centre=[1, -2]", "hidden=64,1e2", "fast=true"})
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := options.Resolve(given)
	if err != nil {
		t.Fatal(err)
	}
	want := settings{"noisy", 0.5, 3, [2]float64{1, -2}, []int{64, 100}, true}
	if diff := cmp.Diff(want, env.Fill[settings](resolved)); diff != "" {
		t.Error(diff)
	}
	if got := options.Changed(resolved).String(); got != "centre=1,-2 fast=true hidden=64,100 mode=noisy noise=0.5" {
		t.Errorf("changed options print as %q", got)
	}
}

func TestBadOptionsAreRefusedWithTheCause(t *testing.T) {
	options := env.Declare(settings{Mode: "plain", Count: 3})
	for _, c := range []struct {
		name  string
		value any
		want  string
	}{
		{"cuont", 1, `the nearest is "count"`},
		{"count", 1.5, "an integer from 1 to 100"},
		{"count", uint64(math.MaxUint64), "an integer from 1 to 100"},
		{"count", "3", `not "3"`},
		{"count", math.NaN(), "not NaN"},
		{"mode", "loud", "one of plain, noisy"},
		{"noise", 0.1, "no effect with mode=plain"},
		{"centre", []any{1}, "a list of 2 numbers"},
		{"centre", []any{1, nil}, "a list of 2 numbers"},
		{"hidden", []byte{1}, "a list of integers"},
		{"fast", 1, "true or false"},
	} {
		_, err := options.Resolve(env.Values{c.name: c.value})
		wantError(t, err, c.want)
	}
}
