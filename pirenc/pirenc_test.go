package pirenc

import (
	"bytes"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/env/vortex"
	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/nn"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func arrayOn(d env.Definition, options, sensors env.Values) *sensor.Array {
	problem := must(d.Problem(options))
	return must(sensor.NewArray(problem, must(sensor.Options(*problem.Medium).Resolve(sensors))))
}

// rippleJob returns a small job on Taylor and Green's vortices.
func rippleJob(t *testing.T, sensors, settings env.Values) Job {
	t.Helper()
	small := env.Values{
		"steps": 20, "latent": 4, "modes": 6, "rounds": 3, "harmonics": 3, "features": 8,
		"encoder_hidden": []int{24}, "decoder_hidden": []int{24, 24},
		"batch_size": 16, "pde_points": 64, "learning_rate": 0.01,
	}
	return Job{
		Array: arrayOn(envtest.Ripple(), nil, sensors), EveryLayout: true, Env: "Ripple-v0",
		Settings: env.Fill[Settings](must(Options().Resolve(small.With(settings)))),
	}
}

// trainerAfter returns a job's trainer once it has taken some steps.
func trainerAfter(job Job, steps int) *trainer {
	trainer := &trainer{settings: &job.Settings}
	must(0, trainer.start(&job))
	for step := range steps {
		must(0, trainer.step(step))
	}
	return trainer
}

func someWindow(array *sensor.Array) *sensor.Window {
	task := array.Problem().NewTask().(*sensor.Task)
	task.Reset(1, nil)
	return &task.Window
}

func TestResidualRecoversPressure(t *testing.T) {
	errorsAt := func(weight float64) []float64 {
		job := rippleJob(t, nil, env.Values{
			"steps": 1000, "pde_weight": weight, "latent": 8, "modes": 8, "features": 16, "decoder_hidden": []int{32, 32},
		})
		job.Array = arrayOn(vortex.Feng(), nil, env.Values{"modalities": "velocity"})
		return must(must(job.Train(t.Context())).Evaluate(t.Context(), job.Array, Evaluation{})).Fields
	}
	if pir, ae := errorsAt(1), errorsAt(0); !(pir[0] <= 0.12 && ae[0] <= 0.12 && pir[1] <= 0.4 && ae[1] >= 0.9) {
		t.Errorf("the errors in velocity and pressure are %.3f with the residual, and %.3f without", pir, ae)
	}
}

func TestTrainingIgnoresThreadsAndFollowsItsSeed(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	train := func(threads int, seed uint64) []byte {
		runtime.GOMAXPROCS(threads)
		// Wide enough for gonum to share its own products between threads.
		job := rippleJob(t, nil, env.Values{"features": 32, "steps": 8})
		job.Seed = seed
		return must(must(job.Train(t.Context())).File())
	}
	if want := train(1, 0); !bytes.Equal(train(3, 0), want) || bytes.Equal(train(1, 1), want) {
		t.Error("the file does not depend on the seed alone")
	}
}

func TestExtremeShapesTrain(t *testing.T) {
	for _, c := range []struct{ sensors, settings env.Values }{
		{env.Values{"sensor_count": 1, "window": 1},
			env.Values{"latent": 1, "modes": 1, "rounds": 1, "harmonics": 0, "features": 1, "batch_size": 4, "pde_points": 4}},
		{env.Values{"sensors": "faulty", "fault_rate": 0.95, "sensor_count": 2},
			env.Values{"batch_size": 5, "fitted_readings": 1024}},
		{env.Values{"window": 64, "sensor_count": 2}, env.Values{"decoder_hidden": []int{maxPreconditioned + 1}, "steps": 3}},
		{nil, env.Values{"steps": 1, "learning_rate": 0}},
		{nil, env.Values{"learning_rate": 0.1}},
		{nil, env.Values{"optimizer": "muon", "latent": 1, "modes": 1, "harmonics": 0, "features": 1}},
	} {
		job := rippleJob(t, c.sensors, c.settings)
		job.EveryLayout = false
		if m, err := job.Train(t.Context()); err != nil || !simd.Finite(m.Encode(someWindow(job.Array))) {
			t.Errorf("%v %v: %v", c.sensors, c.settings, err)
		}
	}
}

func TestEncoderIgnoresOrderRepetitionAndMaskedValues(t *testing.T) {
	job := rippleJob(t, env.Values{"sensors": "surrounding"}, nil)
	m, w := must(job.Train(t.Context())), someWindow(job.Array)
	// Each step's sensors backwards and twice, with rubbish under the mask.
	other := &sensor.Window{Steps: w.Steps, Count: 2 * w.Count, Channels: w.Channels}
	for k := range w.Steps {
		for n := range other.Count {
			i := (k+1)*w.Count - 1 - n/2
			other.Positions = append(other.Positions, env.Row(w.Positions, i, 2)...)
			for c, read := range env.Row(w.Mask, i, 3) {
				other.Mask, other.Values = append(other.Mask, read), append(other.Values, w.Values[3*i+c]+7*(1-read))
			}
		}
	}
	want := toFloat64(m.Encode(w))
	if got := toFloat64(m.Encode(other)); !floats.EqualApprox(got, want, 1e-4) {
		t.Errorf("z is %v, want %v", got, want)
	}
	clear(w.Mask)
	if !simd.Finite(m.Encode(w)) || floats.EqualApprox(toFloat64(m.Encode(w)), want, 1e-2) {
		t.Errorf("without readings z is %v, and with them %v", m.Encode(w), want)
	}
}

func TestAlignmentKeepsTheDecodedField(t *testing.T) {
	job := rippleJob(t, nil, env.Values{"steps": 100})
	trainer := trainerAfter(job, job.Settings.Steps)
	w := someWindow(job.Array)
	points := []float64{2, 2, 5, 1}
	z := trainer.Encode(w)
	want := trainer.Decode(z, points)
	trainer.canonicalizeLatent()
	got := trainer.Decode(trainer.Encode(w), points)
	if !floats.EqualApprox(got, want, 1e-4) || slices.Equal(trainer.Encode(w), z) {
		t.Errorf("the field is %v, want %v from another z", got, want)
	}
	variances := make([]float64, trainer.Latent)
	trainer.sample(2000, func(w *sensor.Window) {
		for i, value := range trainer.Encode(w) {
			variances[i] += float64(value*value) / 2000
		}
	})
	if !(math.Abs(floats.Sum(variances)-1) <= 0.1 && variances[0] >= variances[2]) {
		t.Errorf("the variances of z are %v", variances)
	}
}

// pooledRipple returns a model of the pooled design with random weights.
func pooledRipple(t *testing.T) *Model {
	h := must(rippleJob(t, nil, nil).Train(t.Context())).Header
	h.Modes, h.Rounds, h.Spread = 0, 0, nil
	m, random := must(modelFromHeader(h)), env.NewRandom("test", 0)
	for _, n := range m.networks() {
		net := must(nn.New(n.arch))
		net.Init(&random.Rand, 0.5)
		m.nets = append(m.nets, net)
	}
	return m
}

// A task may keep results from step to step, and Encode starts from the readings.
func TestATaskAgreesWithEncodeAndDecode(t *testing.T) {
	checkTaskAgrees(t, must(rippleJob(t, nil, env.Values{"compression": 10}).Train(t.Context())))
	checkTaskAgrees(t, pooledRipple(t))
}

func checkTaskAgrees(t *testing.T, m *Model) {
	for _, sensors := range []env.Values{
		nil, {"sensors": "faulty", "window": 2}, {"sensors": "surrounding", "sensor_count": 5},
	} {
		array := arrayOn(envtest.Ripple(), nil, sensors)
		d := env.Definition{Prepare: func(env.Values, env.Assets) (env.Problem, error) {
			problem, err := m.Problem(array, true, "")
			problem.Spec.Info = problem.Spec.Info[1:] // the array's has the seed already
			return problem, err
		}}
		e := must(pool.Local(env.Registry{d})(env.Config{Size: 1}))
		twin := array.Problem().NewTask().(*sensor.Task)
		out, action := env.NewBatch(e), []float32{0.2}
		for seed := range uint64(2) {
			must(0, e.Reset(env.Start{Seeds: []uint64{seed}}, out))
			twin.Reset(seed, nil)
			for range 6 {
				x, y := twin.Focus()
				z := m.Encode(&twin.Window)
				want := slices.Concat([]float64{y}, toFloat64(z), m.Decode(z, []float64{x, y})[:2])
				if !floats.EqualApprox(toFloat64(out.Obs), want, 1e-5) {
					t.Fatalf("%v: the observation is %v, want %v", sensors, out.Obs, want)
				}
				must(0, e.Step(action, nil, out))
				twin.Step(action)
			}
		}
	}
}

func TestSpectrumOfACircle(t *testing.T) {
	// On a circle d = 2 − 2 cos, whose zero bin is twice its other one.
	var d distanceSeries
	for k := range Windows {
		sin, cos := math.Sincos(2 * math.Pi * 5 * float64(k) / Windows)
		d.add([]float64{cos, sin, math.NaN()})
	}
	want := make([]float64, Windows/2+1)
	want[0], want[5] = 2/math.Sqrt(5), 1/math.Sqrt(5)
	if got := unitSpectrum(d.squares); !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("the spectrum is %.3f", got)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	good := must(must(rippleJob(t, nil, nil).Train(t.Context())).File())
	for want, damage := range map[string]func(m *Model){
		"harmonics must be": func(m *Model) { m.Harmonics = 1 << 30 },
		"at least one":      func(m *Model) { m.Encoder = nil },
		"rounds must be":    func(m *Model) { m.Rounds = 0 },
		"a spread for each": func(m *Model) { m.Spread = m.Spread[1:] },
		"out of range":      func(m *Model) { m.Window = 0 },
		"has the scale":     func(m *Model) { m.Scale[1] = 0 },
		"each of 3":         func(m *Model) { m.Mean = nil },
		"must have shape":   func(m *Model) { m.Features++ },
		"a weight beyond":   func(m *Model) { m.nets[summaryNet].Params()[0] = -1e30 },
	} {
		m := must(Read(good))
		damage(m)
		_, err := Read(must(m.File()))
		refused(t, err, want)
	}
	good[len(good)-1] ^= 1
	_, err := Read(good)
	refused(t, err, "checksum")
	_, err = ReadFile(t.TempDir())
	refused(t, err, "not a regular file")
}

func TestOtherPhysicsIsRefused(t *testing.T) {
	m := must(rippleJob(t, nil, nil).Train(t.Context()))
	refused(t, m.Serves(arrayOn(envtest.Ripple(), env.Values{"viscosity": 0.5}, nil)),
		"with viscosity 0.002, and here that is 0.5")
	refused(t, m.Serves(arrayOn(envtest.Ripple(), nil, env.Values{"window": 5})), "a window of at most 4")
	refused(t, m.Serves(arrayOn(vortex.Feng(), nil, nil)), "was made for Ripple-v0")
}

func TestHopelessJobsAreRefused(t *testing.T) {
	blind := rippleJob(t, env.Values{"sensors": "faulty", "fault_rate": 1}, nil)
	blind.Array.Settings.FaultRate = 2 // training halves it at most
	blind.EveryLayout = false
	for want, job := range map[string]Job{
		"nothing that varies": blind,
		"training diverged":   rippleJob(t, nil, env.Values{"learning_rate": 1, "pde_weight": 1000}),
		"GiB of memory":       rippleJob(t, env.Values{"sensor_count": 1024, "window": 64}, env.Values{"batch_size": 1024}),
		"at least one layer":  rippleJob(t, nil, env.Values{"decoder_hidden": []int{}}),
	} {
		_, err := job.Train(t.Context())
		refused(t, err, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := rippleJob(t, nil, nil).Train(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled job gives %v", err)
	}
}

// BenchmarkTrainingStep times the default settings on Vortex-v0, once the
// optimiser has reached its usual rhythm.
func BenchmarkTrainingStep(b *testing.B) {
	const settled = 1400
	defaults := env.Fill[Settings](must(Options().Resolve(nil)))
	job := Job{Array: arrayOn(vortex.Feng(), nil, nil), EveryLayout: true, Settings: defaults}
	trainer := trainerAfter(job, settled)
	for b.Loop() {
		must(0, trainer.step(settled))
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "steps/s")
}
