package bench

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
	"github.com/wakegym/wakegym/scenario"
)

// expect fails unless the error holds the wanted text, or is nil if that is empty.
func expect(t *testing.T, err error, want string) {
	t.Helper()
	if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

// A guardedServer serves a cell with a budget of 1,000 transitions and an allowance of 250.
type guardedServer struct {
	*budgetGuard
	t   *testing.T
	url string
}

func serveCell(t *testing.T) guardedServer {
	run := newRun(t, twoScenarios)
	guard := newGuard(run.Cells[2])
	url, stop, err := (&server.Server{Registry: run.registry, Wrap: guard.wrap, NoPictures: true}).Start()
	expect(t, err, "")
	t.Cleanup(stop)
	return guardedServer{guard, t, url}
}

type testBatch struct {
	env.Env
	out *env.Batch
}

func (b testBatch) reset() error { return b.Reset(env.Start{}, b.out) }

func (b testBatch) step(mask []bool) error { return b.Step(make([]float32, b.Size()), mask, b.out) }

// open makes a batch, and expects that to be refused with the given text.
func (s guardedServer) open(problem env.Problem, size int, evaluation *env.Evaluation, refusal string) testBatch {
	s.t.Helper()
	config := env.Config{ID: problem.Spec.ID, Options: problem.Spec.Options, Size: size, Evaluate: evaluation}
	e, err := client.Client{URL: s.url}.Make(config)
	expect(s.t, err, refusal)
	if err != nil {
		return testBatch{}
	}
	s.t.Cleanup(func() { e.Close() })
	return testBatch{e, env.NewBatch(e)}
}

func (s guardedServer) seen() Result { return s.result(s.cell) }

func TestAStepThatWouldPassTheBudgetIsRefused(t *testing.T) {
	s := serveCell(t)
	s.open(s.cell.test, 1, nil, "needs Vortex-v0 observe=sensors")
	b := s.open(s.cell.train, 400, nil, "")
	expect(t, b.Reset(env.Start{Seeds: slices.Repeat([]uint64{env.FirstTestSeed}, 400)}, b.out), "held out")
	expect(t, b.step(nil), "has not been reset")
	expect(t, b.reset(), "")
	expect(t, b.step(nil), "")
	expect(t, b.step(nil), "")
	expect(t, b.step(nil), "used 800 of its budget of 1000")
	expect(t, b.step(slices.Repeat([]bool{true, false}, 200)), "")
	if got := s.seen().usage; got != (usage{Steps: 1000}) {
		t.Errorf("the guard counted %+v", got)
	}
}

func TestValidationStopsAtItsAllowance(t *testing.T) {
	s := serveCell(t)
	b := s.open(s.cell.train, 256, &env.Evaluation{FirstSeed: env.FirstValidationSeed, Episodes: 2}, "")
	expect(t, b.reset(), "")
	for slices.Contains(b.out.Active, true) {
		expect(t, b.step(nil), "")
	}
	seen := s.seen()
	if len(seen.Curve) != 1 || seen.usage != (usage{ValidationSteps: int(2 * seen.Curve[0].MeanSteps)}) {
		t.Errorf("the guard saw %+v", seen)
	}
	b = s.open(s.cell.train, 250, &env.Evaluation{FirstSeed: env.FirstValidationSeed, Episodes: 1000}, "")
	expect(t, b.reset(), "")
	expect(t, b.step(nil), "allowance of 250 validation transitions")
}

func TestResetsWithoutStepsAreLimited(t *testing.T) {
	s := serveCell(t)
	expect(t, s.open(s.cell.train, 1251, nil, "").reset(), "resets without a step")
	b := s.open(s.cell.train, 250, nil, "")
	for range 4 {
		expect(t, b.reset(), "")
	}
	// Three of those showed observations for nothing, and two of the three count.
	expect(t, b.step(nil), "")
	expect(t, b.step(nil), "")
	expect(t, b.step(nil), "resets without a step")
	validation := s.open(s.cell.train, 1, &env.Evaluation{FirstSeed: env.FirstValidationSeed, Episodes: 1}, "")
	expect(t, validation.reset(), "resets without a step")
}

func TestNothingButTheTestIsAnsweredOnceItBegins(t *testing.T) {
	s := serveCell(t)
	training := s.open(s.cell.train, 1, nil, "")
	validation := s.open(s.cell.train, 1, &env.Evaluation{FirstSeed: env.FirstValidationSeed, Episodes: 1}, "")
	expect(t, training.reset(), "")
	expect(t, validation.reset(), "")
	s.open(s.cell.test, 4, &env.Evaluation{FirstSeed: env.FirstTestSeed + 1, Episodes: 10}, "allows the validation list")
	s.open(s.cell.train, 4, &s.cell.episodes, "fault_rate=0.5")

	test := s.open(s.cell.test, 4, &s.cell.episodes, "")
	pinned := env.Start{Options: []env.Values{{"start": []float64{4.5, -1}}}}
	for _, err := range []error{
		training.reset(), training.Reset(pinned, training.out), training.step(nil), validation.step(nil),
	} {
		expect(t, err, "has begun its test")
	}
	_, err := training.Snapshot(nil)
	expect(t, err, "snapshots")
	expect(t, test.reset(), "")
	for slices.Contains(test.out.Active, true) {
		expect(t, test.step(nil), "")
	}
	s.open(s.cell.test, 4, &s.cell.episodes, "has begun its test")
	if r := s.seen(); r.Steps != 0 || r.Score.Episodes != 10 || len(r.FirstActions) != r.Score.Steps[0] {
		t.Errorf("the guard saw %+v", r)
	}
}

func TestACellShowsNoPictures(t *testing.T) {
	s := serveCell(t)
	socket, response, err := websocket.DefaultDialer.Dial(s.url,
		http.Header{"Sec-WebSocket-Protocol": {protocol.Subprotocol}})
	expect(t, err, "")
	defer response.Body.Close()
	defer socket.Close()
	for _, request := range []env.Values{
		{"op": "make", "env": "Vortex-v0", "options": s.cell.train.Spec.Options, "num_envs": 1},
		{"op": "reset"},
		{"op": "render"},
	} {
		frame, _ := msgpack.Marshal(request)
		expect(t, socket.WriteMessage(websocket.BinaryMessage, frame), "")
		_, frame, err = socket.ReadMessage()
		expect(t, err, "")
		var reply map[string]any
		expect(t, msgpack.Unmarshal(frame, &reply), "")
		if refused := reply["error"] != nil; refused != (request["op"] == "render") {
			t.Errorf("%s gets the error %v", request["op"], reply["error"])
		}
	}
}

func TestOurAgentsFitAnyBudget(t *testing.T) {
	for _, steps := range []int{7, 150, 799, 800, 5003} {
		run := newRun(t, fmt.Sprintf(`steps = %d
seeds = 1
episodes = 2
baselines = []
scenario = [{ env = "Vortex-v0" }]
agent = [{ algorithm = "ppo", settings = { envs = 7 } }, { algorithm = "sac", settings = { envs = 7, hidden = [8] } }]`,
			steps))
		for i, c := range run.Cells {
			expect(t, run.RunCell(t.Context(), i, io.Discard), "")
			r, err := run.load(c)
			expect(t, err, "")
			if r.Steps != steps/7*7 || r.Allowance != steps/4 || (r.ValidationSteps > 0) != (steps >= 800) {
				t.Errorf("%s with %d steps used %+v of %d", c.Name(), steps, r.usage, r.Allowance)
			}
		}
	}
	_, err := newRun(t, strings.Replace(twoScenarios, "1e3", "9", 1)).Missing()
	expect(t, err, "suite.toml:20: the budget of 9 transitions is less than one step")
}

func TestTheBuiltInSuitesFitTheirAllowanceAtAnyScale(t *testing.T) {
	for _, name := range Names() {
		for _, scale := range []float64{1, 0.03, 1e-6} {
			file, err := Read(name)
			expect(t, err, "")
			suite, err := file.Compile(scenario.Builtin(), scale)
			expect(t, err, "")
			for _, c := range suite.Cells {
				expect(t, c.unfit, "")
				s := env.Fill[agents.Common](c.resolve().Settings)
				longest := (s.Validations + 1) * s.ValidationEpisodes * c.train.Spec.MaxSteps
				if s.Steps > c.steps || longest > c.allowance() && !c.skipsValidation() {
					t.Errorf("%s of %s at scale %v has %+v", c.Name(), name, scale, s)
				}
			}
		}
	}
}
