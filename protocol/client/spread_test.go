package client_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
	"github.com/wakegym/wakegym/scenario"
)

func serve(t *testing.T, registry ...env.Definition) (url string, stop func()) {
	if registry == nil {
		registry = append(scenario.Builtin(), envtest.Counter(), envtest.Simulator(new(envtest.Usage)))
	}
	url, stop, err := (&server.Server{Registry: registry}).Start()
	must(t, err)
	t.Cleanup(stop)
	return url, stop
}

func threeServers(t *testing.T) (urls []string) {
	for range 3 {
		url, _ := serve(t)
		urls = append(urls, url)
	}
	return urls
}

func open(t *testing.T, config env.Config, urls ...string) env.Env {
	t.Helper()
	e, err := client.Client{URL: strings.Join(urls, ", ")}.Make(config)
	must(t, err)
	t.Cleanup(func() { e.Close() })
	return e
}

// twins are a batch on one server and the same on several, which must answer alike.
type twins struct {
	*testing.T
	urls    []string
	batches [2]env.Env
	outs    [2]*env.Batch
}

func newTwins(t *testing.T, urls []string, config env.Config) *twins {
	w := &twins{T: t, urls: urls, batches: [2]env.Env{open(t, config, urls[0]), open(t, config, urls...)}}
	w.outs = [2]*env.Batch{env.NewBatch(w.batches[0]), env.NewBatch(w.batches[1])}
	return w
}

// do compares the results, the batch replies and the refusals of a call, and returns the first batch's result.
func (w *twins) do(what string, call func(env.Env, *env.Batch) (any, error)) (result any) {
	w.Helper()
	var texts [2]string
	for i, e := range slices.Backward(w.batches[:]) {
		var err error
		result, err = call(e, w.outs[i])
		texts[i] = fmt.Sprint(result, *w.outs[i])
		if refusal, ok := errors.AsType[*env.Error](err); ok {
			texts[i] = fmt.Sprint(refusal.Code, refusal.Message)
		} else {
			must(w, err)
		}
		for _, url := range w.urls {
			texts[i] = strings.ReplaceAll(texts[i], url+": ", "")
		}
	}
	if texts[0] != texts[1] {
		w.Fatalf("%s on one server:\n%.900s\nand on several:\n%.900s", what, texts[0], texts[1])
	}
	return result
}

// randomCall makes one of the requests, which is now and then at fault.
func (w *twins) randomCall(random *env.Random, saved *[][]byte) {
	size, active := w.batches[0].Size(), w.outs[0].Active
	mask, actions, seeds := make([]bool, size), make([]float32, size), make([]uint64, size)
	for slot := range size {
		mask[slot], actions[slot] = random.IntN(4) > 0, float32(random.Uniform(-1, 1))
		seeds[slot] = envtest.SeedThatFailsToReset - 6 + random.Uint64N(8)
	}
	slot, faulty := random.IntN(size), random.IntN(5) == 0
	playing := slices.Clone(mask)
	for i := range playing {
		playing[i] = playing[i] && (active[i] || faulty && i == slot)
	}
	switch random.IntN(10) {
	case 0, 1:
		start := env.Start{Mask: mask, Seeds: seeds}
		if faulty {
			start.Options = make([]env.Values, size)
			start.Options[slot] = env.Values{"no such": 1}
		}
		w.do("reset", func(e env.Env, out *env.Batch) (any, error) { return nil, e.Reset(start, out) })
	case 2:
		taken := w.do("snapshot", func(e env.Env, _ *env.Batch) (any, error) { return e.Snapshot(playing) }).([][]byte)
		if len(taken) > 0 {
			*saved = slices.Concat(taken[1:], taken[:1])
		}
	case 3:
		snapshots := slices.Clone(*saved)
		if faulty {
			snapshots[slot] = []byte("damaged")
		}
		w.do("restore", func(e env.Env, out *env.Batch) (any, error) { return nil, e.Restore(snapshots, out) })
	case 4:
		query := env.FieldQuery{Points: []float64{3, 1, 0, 0}, Mask: playing}
		w.do("field", func(e env.Env, _ *env.Batch) (any, error) { return e.(env.Oracle).Field(query) })
		view := protocol.View{Slot: slot, Width: protocol.MinWidth, Format: protocol.PNG}
		w.do("render", func(e env.Env, _ *env.Batch) (any, error) { return e.(client.Renderer).Render(view) })
	default:
		if faulty {
			actions[slot] = float32(math.NaN())
		}
		w.do("step", func(e env.Env, out *env.Batch) (any, error) { return nil, e.Step(actions, playing, out) })
	}
}

func TestSeveralServersAnswerAsOneDoes(t *testing.T) {
	urls := threeServers(t)
	for i, config := range []env.Config{
		{ID: "Simulator-v0", Size: 7, Options: env.Values{"max_steps": 3}},
		{ID: "Simulator-v0", Size: 2, ManualReset: true},
		{ID: "Counter-v0", Size: 5, Options: env.Values{"longest": 3}},
		{ID: "Counter-v0", Size: 1},
	} {
		w, random, saved := newTwins(t, urls, config), env.NewRandom("calls", uint64(i)), make([][]byte, config.Size)
		for range 150 {
			w.randomCall(random, &saved)
		}
	}
	w := newTwins(t, urls, env.Config{ID: "Vortex-v0", Size: 4})
	w.do("reset", func(e env.Env, out *env.Batch) (any, error) {
		return nil, e.Reset(env.Start{Seeds: []uint64{1, 2, 3, 4}}, out)
	})
	w.do("plan", func(e env.Env, _ *env.Batch) (any, error) {
		return e.(env.Oracle).Plan([]bool{false, true, false, true}, 1)
	})
}

func evaluate(e env.Env) (evaluation.Score, error) {
	out, actions := env.NewBatch(e), make([]float32, e.Size())
	err := e.Reset(env.Start{}, out)
	for err == nil && slices.Contains(out.Active, true) && out.Failures == nil {
		err = e.Step(actions, nil, out)
	}
	if err != nil {
		return evaluation.Score{}, err
	}
	return evaluation.Of(e)
}

func TestSeveralServersGiveTheVeryScoreOfOne(t *testing.T) {
	urls := threeServers(t)
	for _, id := range []string{"Vortex-v0", "Simulator-v0"} {
		for _, c := range [][2]int{{1, 5}, {2, 5}, {7, 2}, {4, 4}, {5, 23}} {
			config := env.Config{ID: id, Size: c[0], Evaluate: &env.Evaluation{FirstSeed: 10, Episodes: c[1]}}
			if id == "Vortex-v0" {
				config.Options = env.Values{env.Vary: env.Values{"swim_speed": []float64{0.5, 0.8}}}
			}
			want, err := evaluate(open(t, config, urls[0]))
			must(t, err)
			if got, err := evaluate(open(t, config, urls...)); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, slots and episodes %v: got %+v, %v; want %+v", id, c, got, err, want)
			}
		}
	}
	episodes := env.Evaluation{FirstSeed: envtest.SeedThatFailsToReset - 4, Episodes: 5}
	_, err := evaluate(open(t, env.Config{ID: "Simulator-v0", Size: 3, Evaluate: &episodes}, urls...))
	wantError(t, err, urls[2], fmt.Sprint(envtest.SeedThatFailsToReset), "the mesh is broken")
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got error %v, want one with %q", err, word)
		}
	}
}

// A meeting task steps only when another does at the same time.
type meeting struct {
	env.Task
	others *sync.WaitGroup
}

func (m meeting) Step(action []float32) env.Outcome {
	m.others.Done()
	m.others.Wait()
	return m.Task.Step(action)
}

func TestTheServersStepAtTheSameTime(t *testing.T) {
	var both sync.WaitGroup
	both.Add(2)
	d := envtest.Wrapped(envtest.Counter(), func(task env.Task) env.Task { return meeting{task, &both} })
	first, _ := serve(t, d)
	second, _ := serve(t, d)
	e := open(t, env.Config{ID: d.ID, Size: 2}, first, second)
	out := env.NewBatch(e)
	must(t, e.Reset(env.Start{}, out))
	must(t, e.Step(make([]float32, 2), nil, out))
}

func TestServersThatDifferAreRefusedByName(t *testing.T) {
	usual, _ := serve(t, envtest.Counter())
	changed := envtest.Counter()
	changed.Prepare = func(resolved env.Values, assets env.Assets) (env.Problem, error) {
		problem, err := envtest.Counter().Prepare(resolved, assets)
		problem.Digest = "other data"
		return problem, err
	}
	other, _ := serve(t, changed)
	lacking, _ := serve(t, envtest.Ripple())
	for _, size := range []int{1, 4} {
		config := env.Config{ID: "Counter-v0", Size: size}
		_, err := client.Client{URL: usual + "," + other}.Make(config)
		wantError(t, err, "fingerprint", usual, other)
		_, err = client.Client{URL: usual + "," + lacking}.Make(config)
		wantError(t, err, "Counter-v0", lacking)
		_, err = client.Client{URL: usual + ","}.Make(config)
		wantError(t, err, "is not a server's URL")
	}
}

func TestALostServerIsNamedAndEndsTheBatch(t *testing.T) {
	kept, _ := serve(t)
	lost, stop := serve(t)
	e := open(t, env.Config{ID: "Counter-v0", Size: 2}, kept, lost)
	out := env.NewBatch(e)
	must(t, e.Reset(env.Start{}, out))
	stop()
	wantError(t, e.Step(make([]float32, 2), nil, out), "lost the server at "+lost)
	_, err := e.Snapshot([]bool{true, false})
	wantError(t, err, "lost the server at "+lost)
}

func TestAServerThatPredatesARequestGivesAClearError(t *testing.T) {
	e := mockBatch(t, true, refusal(env.BadRequest), refusal(env.BadRequest)).(env.Oracle)
	_, field := e.Field(env.FieldQuery{})
	_, plan := e.Plan(nil, 1)
	for _, err := range []error{field, plan} {
		wantError(t, err, "does not know the request", "older release")
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%v is not recognised", err)
		}
	}
}
