package server_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/gorilla/websocket"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
)

const simulatorID = "Simulator-v0"

// stateBytes is the size of a heavy task's state.
const stateBytes = 2 * mebibyte

// A heavy task is a simulator with a large state. It panics at an action above 1.
type heavy struct {
	env.Task
	cells []byte
}

func (h *heavy) Unwrap() env.Task { return h.Task }

func (h *heavy) Step(action []float32) env.Outcome {
	if action[0] > 1 {
		panic("the action is too large")
	}
	return h.Task.Step(action)
}

func (h *heavy) SaveState() ([]byte, error) {
	state, err := h.Task.(env.Stateful).SaveState()
	return slices.Concat(h.cells, state), err
}

func (h *heavy) LoadState(state []byte) error {
	return h.Task.(env.Stateful).LoadState(state[copy(h.cells, state):])
}

// serveSimulator adds Simulator-v0 and Heavy-v0 to a server, and starts it.
func serveSimulator(t *testing.T, s *server.Server) (c client.Client, tasks *envtest.Usage, stop func()) {
	tasks = new(envtest.Usage)
	plain, wrapped := envtest.Simulator(tasks), envtest.Simulator(tasks)
	wrapped.ID = "Heavy-v0"
	wrapped.Prepare = func(options env.Values, assets env.Assets) (env.Problem, error) {
		p, err := plain.Prepare(options, assets)
		p.Bytes = stateBytes
		return env.Wrap(p, p.Spec, func(task env.Task) *heavy { return &heavy{task, make([]byte, stateBytes)} }), err
	}
	s.Registry = env.Registry{plain, wrapped}
	c.URL, stop = start(t, s)
	c.Run = "simulated"
	return c, tasks, stop
}

func stepAll(t *testing.T, e env.Env, out *env.Batch, times int) {
	t.Helper()
	for range times {
		must(t, e.Step(make([]float32, e.Size()*e.Spec().Action.Size()), out.Active, out))
	}
}

func TestAFailedSlotTakesDownNeitherBatchNorServer(t *testing.T) {
	c, _, _ := serveSimulator(t, new(server.Server))
	e, out := begin(t, c, simulatorID, nil, envtest.SeedThatFailsToStep, 5, envtest.SeedThatFailsToReset)
	twin, want := begin(t, c, simulatorID, nil, 5, 5, 5)
	healthy, err := twin.Snapshot(nil)
	must(t, err)
	stepAll(t, e, out, 1)
	lastObs := slices.Clone(out.Obs)
	stepAll(t, e, out, 9) // past an autoreset
	stepAll(t, twin, want, 10)

	failures := []env.Failure{{Slot: 0, Message: "the solver diverged"}, {Slot: 2, Message: "the mesh is broken"}}
	if diff := cmp.Diff(failures, out.Failures); diff != "" {
		t.Error(diff)
	}
	size := e.Spec().Observation.Size()
	if !slices.Equal(out.Obs[:size], lastObs[:size]) || out.Reward[0] != 0 || out.Ended(0) || out.Active[0] {
		t.Errorf("the failed slot has not stood still: %+v", out)
	}
	if !slices.Equal(env.Row(out.Obs, 1, size), want.Obs[:size]) {
		t.Error("a failure has changed another slot")
	}
	wantRefusal(t, e.Step(make([]float32, 3), nil, out), env.BadState, "the solver diverged")
	_, err = e.Snapshot(nil)
	wantRefusal(t, err, env.BadState, "the solver diverged")
	_, err = e.Render(protocol.View{Slot: 2, Width: protocol.MinWidth, Format: protocol.RGB})
	wantRefusal(t, err, env.BadState, "the mesh is broken")

	must(t, e.Reset(env.Start{Mask: []bool{true, false, false}, Seeds: []uint64{5, 5, 5}}, out))
	must(t, e.Restore([][]byte{nil, nil, healthy[0]}, out))
	if out.Failures != nil || slices.Contains(out.Active, false) {
		t.Errorf("after a reset and a restore, the failures are %v and active is %v", out.Failures, out.Active)
	}
}

func TestAnEvaluationWithAFailedEpisodeHasNoScore(t *testing.T) {
	c, _, _ := serveSimulator(t, new(server.Server))
	episodes := &env.Evaluation{FirstSeed: envtest.SeedThatFailsToStep, Episodes: 4}
	e, err := c.Make(env.Config{ID: simulatorID, Size: 2, Evaluate: episodes})
	must(t, err)
	defer e.Close()
	out := env.NewBatch(e)
	must(t, e.Reset(env.Start{}, out))
	for slices.Contains(out.Active, true) {
		stepAll(t, e, out, 1)
	}
	_, err = evaluation.Of(e)
	wantRefusal(t, err, env.BadState, "the solver diverged")
}

func TestEveryTaskIsClosedHoweverTheSessionEnds(t *testing.T) {
	for name, end := range map[string]func(conn *websocket.Conn, stop func()){
		"close":                func(conn *websocket.Conn, _ func()) { ask(t, conn, object{"op": "close"}, "") },
		"a dropped connection": func(conn *websocket.Conn, _ func()) { conn.Close() },
		"the server's stop":    func(_ *websocket.Conn, stop func()) { stop() },
		"a panic": func(conn *websocket.Conn, _ func()) {
			ask(t, conn, object{"op": "step", "actions": []int{0, 2, 0}, "mask": []int{1, 1, 0}}, env.Internal)
		},
	} {
		c, tasks, stop := serveSimulator(t, new(server.Server))
		conn, _ := dial(t, c.URL, nil, protocol.Subprotocol)
		ask(t, conn, object{"op": "make", "env": "Heavy-v0", "num_envs": 3}, "")
		ask(t, conn, object{"op": "reset", "seeds": []uint64{1, 2, envtest.SeedThatFailsToReset}}, "")
		ask(t, conn, object{"op": "render", "width": protocol.MinWidth}, "")
		ask(t, conn, object{"op": "step", "actions": []int{0, 0, 0}, "mask": []int{1, 1, 0}}, "")
		must(t, json.NewDecoder(get(t, c.URL, "/frames?run=1", nil)).Decode(new(object)))
		// Three slots, the viewer of render and that of the page.
		if built, closed := tasks.Built.Load(), tasks.Closed.Load(); built != 5 || closed != 1 {
			t.Fatalf("before %s, %d tasks are built and %d closed; want 5 and 1", name, built, closed)
		}
		end(conn, stop)
		eventually(t, name+" closes each task once", func() bool { return tasks.Closed.Load() == tasks.Built.Load() })
	}
}

func TestNoTaskIsBuiltBeforeTheFirstReset(t *testing.T) {
	c, tasks, _ := serveSimulator(t, &server.Server{Limits: server.Limits{SessionBytes: 100 * mebibyte}})
	conn, _ := dial(t, c.URL, nil, protocol.Subprotocol)
	ask(t, conn, object{"op": "list"}, "")
	ask(t, conn, object{"op": "make", "env": simulatorID, "options": object{"max_steps": 0}}, env.BadOption)
	ask(t, conn, object{"op": "make", "env": simulatorID, "evaluate": object{}, "autoreset": false}, env.BadValue)
	ask(t, conn, object{"op": "make", "env": "Heavy-v0", "num_envs": 100}, env.LimitExceeded)
	ask(t, conn, object{"op": "make", "env": simulatorID, "num_envs": 3, "evaluate": object{}}, "")
	ask(t, conn, object{"op": "render"}, env.BadState)
	if built := tasks.Built.Load(); built != 0 {
		t.Errorf("%d tasks were built", built)
	}
}

func TestASavedStateReplaysNoEarlierSteps(t *testing.T) {
	const played = 50
	c, tasks, _ := serveSimulator(t, new(server.Server))
	e, out := begin(t, c, simulatorID, env.Values{"max_steps": 100}, 1, 2)
	stepAll(t, e, out, played)
	snapshots, err := e.Snapshot(nil)
	must(t, err)
	must(t, e.Restore([][]byte{snapshots[1], nil}, out))
	_, err = e.Render(protocol.View{Slot: 1, Width: protocol.MinWidth, Format: protocol.PNG})
	must(t, err)
	if extra := tasks.Steps.Load() - 2*played; extra != 0 {
		t.Errorf("%d steps were played again", extra)
	}
}

func TestTheLedgerCoversSavedStates(t *testing.T) {
	const slots = 8
	c, _, _ := serveSimulator(t, &server.Server{Limits: server.Limits{SessionBytes: 24 * stateBytes}})
	heap := liveHeap()
	e, out := begin(t, c, "Heavy-v0", nil, env.TrainingSeeds(0, slots)...)
	_, err := e.Render(protocol.View{Width: protocol.MinWidth, Format: protocol.RGB})
	must(t, err)
	stepAll(t, e, out, 1)
	idle := usage(t, c.URL)
	if taken := liveHeap() - heap; taken > idle.Bytes+mebibyte/2 {
		t.Errorf("the batch and its viewer take %d bytes, and %d are booked", taken, idle.Bytes)
	}

	_, err = e.Snapshot(nil)
	wantRefusal(t, err, env.LimitExceeded, "snapshots")
	first := make([]bool, slots)
	first[0] = true
	snapshots, err := e.Snapshot(first)
	must(t, err)
	must(t, e.Restore(snapshots, out))
	wantRefusal(t, e.Restore(slices.Repeat(snapshots[:1], slots), out), env.LimitExceeded, "max_session_bytes")
	awaitUsage(t, c.URL, idle)
}

func TestAServerWithoutPicturesSaysSo(t *testing.T) {
	const want = "this server draws no pictures"
	c, _, _ := serveSimulator(t, &server.Server{NoPictures: true})
	e, out := begin(t, c, simulatorID, nil, 1)
	stepAll(t, e, out, 1)
	_, err := e.Render(protocol.View{Width: protocol.MinWidth, Format: protocol.RGB})
	wantRefusal(t, err, env.NoPicture, want)
	if got := get(t, c.URL, "/frames?run=1", nil).text(t); !strings.Contains(got, want) {
		t.Errorf("the page gets %q", got)
	}
}
