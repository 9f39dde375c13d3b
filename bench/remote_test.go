package bench

import (
	"io"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/agents/agenttest"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
	"github.com/wakegym/wakegym/scenario"
)

// A noSnapshots is a batch of a server that does not offer them.
type noSnapshots struct{ env.Env }

func (noSnapshots) Snapshot([]bool) ([][]byte, error) {
	return nil, env.Errorf(env.Unsupported, "no snapshots")
}

// remoteOf starts a server without snapshots.
func remoteOf(t *testing.T, offered env.Registry) *Remote {
	t.Helper()
	wrap := func(config env.Config, e env.Env) (env.Env, error) {
		if config.Evaluate != nil {
			return e, nil
		}
		return noSnapshots{e}, nil
	}
	url, stop, err := (&server.Server{Registry: offered, Wrap: wrap}).Start()
	expect(t, err, "")
	t.Cleanup(stop)
	remote := client.Client{URL: url}
	catalogue, err := remote.List()
	expect(t, err, "")
	return &Remote{Make: remote.Make, Catalogue: catalogue}
}

// runOn returns the run of a suite by a program with that registry. The remote may be nil.
func runOn(t *testing.T, local env.Registry, remote *Remote, text string) Run {
	t.Helper()
	file, err := Parse("suite.toml", []byte(text))
	expect(t, err, "")
	file.Remote = remote
	suite, err := file.Compile(local, 1)
	expect(t, err, "")
	return Run{Suite: suite, Out: t.TempDir()}
}

const simulatorSuite = `steps = 800
seeds = 1
baselines = ["planner", "random"]
agent = [{ algorithm = "ppo", settings = { envs = 4, hidden = [8], validations = 3, validation_episodes = 6 } }]
scenario = [{ env = "Simulator-v0", options = { vary = { max_steps = [4, 8] } }, eval_sweep = { max_steps = [3, 8] } }]`

func TestASuiteScoresAlikeOnAServerThatAloneKnowsItsEnvironment(t *testing.T) {
	usage := new(envtest.Usage)
	remote := remoteOf(t, scenario.Assemble(env.Registry{envtest.Simulator(usage)}))
	there := runOn(t, scenario.Builtin(), remote, simulatorSuite)
	here := runOn(t, scenario.Assemble(env.Registry{envtest.Simulator(new(envtest.Usage))}), nil, simulatorSuite)
	for _, run := range []Run{here, there} {
		runMissing(t, run)
		report(t, run)
	}
	for _, name := range strings.Fields("mean_return mean_shift steps validation_steps fingerprint options") {
		equal(t, column(t, there, name), column(t, here, name)...)
	}
	holds(t, report(t, there), "played on the server wakegym")
	result, err := there.load(there.Cells[2])
	expect(t, err, "")
	if got, want := int(usage.Steps.Load()), 800+result.ValidationSteps+2*12*(3+8); got != want {
		t.Errorf("the server took %d steps, and the cells count %d", got, want)
	}
	here.Out = there.Out
	_, err = here.Missing()
	expect(t, err, "made with another server")
}

func TestTheBudgetHoldsOnAnotherServer(t *testing.T) {
	usage := new(envtest.Usage)
	run := runOn(t, nil, remoteOf(t, scenario.Assemble(env.Registry{envtest.Simulator(usage)})), simulatorSuite)
	guard := newGuard(run.Cells[2])
	private := &server.Server{Wrap: guard.wrap, NoPictures: true}
	run.Remote.relay(private, guard.cell)
	url, stop, err := private.Start()
	expect(t, err, "")
	t.Cleanup(stop)
	s := guardedServer{guard, t, url}
	s.open(s.cell.test, 1, nil, "this benchmark cell needs")
	b := s.open(s.cell.train, 500, nil, "")
	expect(t, b.reset(), "")
	expect(t, b.step(nil), "")
	expect(t, b.step(nil), "used 500 of its budget of 800")
	if got := usage.Steps.Load(); got != 500 {
		t.Errorf("the server took %d steps", got)
	}
}

func TestAServerWithOurTaskHasItsPlanner(t *testing.T) {
	const suite = "episodes = 2\nbaselines = ['planner', 'straight']\nscenario = [{ env = 'Vortex-v0' }]"
	equal(t, runMissing(t, runOn(t, scenario.Builtin(), remoteOf(t, scenario.Builtin()), suite)),
		"Vortex-v0@planner", "Vortex-v0@straight")
}

func TestACellSurvivesASimulatorThatSometimesFails(t *testing.T) {
	failingEvery := func(period int64) Run {
		fails := func(step int64, _ uint64) bool { return step%period == 0 }
		flaky := agenttest.Flaky(envtest.Simulator(new(envtest.Usage)), fails)
		return runOn(t, scenario.Assemble(env.Registry{flaky}), nil, `steps = 240
seeds = 1
baselines = ["random"]
agent = [{ algorithm = "ppo", settings = { envs = 4, hidden = [8], validations = 1, validation_episodes = 3 } }]
scenario = [{ env = "Simulator-v0" }]`)
	}
	steady, flaky := failingEvery(1e9), failingEvery(71)
	for _, run := range []Run{steady, flaky} {
		runMissing(t, run)
		holds(t, report(t, run), "These runs are not exact")
	}
	equal(t, column(t, flaky, "mean_return")[:1], column(t, steady, "mean_return")[0])
	equal(t, column(t, flaky, "inexact"), "true", "true")
	equal(t, column(t, steady, "failures"), "0", "0")
	result, err := flaky.load(flaky.Cells[1])
	expect(t, err, "")
	if result.Failures < 3 || result.TestFailures < 1 || len(result.Curve) != 2 || result.Curve[1].Episodes != 3 ||
		result.Steps > 240 || result.ValidationSteps != 2*3*8 {
		t.Errorf("the result is %+v", result)
	}
	holds(t, report(t, flaky), "Failures of the simulator: ")
	expect(t, failingEvery(5).RunCell(t.Context(), 0, io.Discard), "the solver crashed")
}

func TestSimulatorsAreAListOrATable(t *testing.T) {
	for text, want := range map[string]string{
		`gyms = ["A-v0", "B-v0=solver:make"]`:          "A-v0 B-v0=solver:make",
		"[gyms]\nB-v0 = 'solver:make'\nA-v0 = ''":      "A-v0 B-v0=solver:make",
		"\ngyms = 'A-v0'":                              "suite.toml:2: gyms must be a list like",
		"gyms = { A-v0 = { module = 'solver:make' } }": "suite.toml:1: gyms must be a list like",
	} {
		file, err := Parse("suite.toml", []byte(text))
		expect(t, err, "")
		declarations, err := file.Simulators()
		if err != nil {
			declarations = []string{err.Error()}
		}
		holds(t, strings.Join(declarations, " "), want)
	}
}
