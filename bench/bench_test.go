package bench

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/scenario"
)

func compile(t testing.TB, text string) (*Suite, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "suite.toml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	file, err := Read(path)
	if err != nil {
		return nil, err
	}
	return file.Compile(scenario.Builtin(), 1)
}

func newRun(t *testing.T, text string) Run {
	t.Helper()
	suite, err := compile(t, text)
	run := Run{Suite: suite, Out: t.TempDir()}
	if err := errors.Join(err, run.Prepare()); err != nil {
		t.Fatal(err)
	}
	return run
}

const twoScenarios = `steps = 1e3
seeds = [3, 4]
episodes = 10

[[scenario]]
name = "blind"
env = "Vortex-v0"
options = { observe = "target" }

[[scenario]]
name = "faulty"
env = "Vortex-v0"
eval_options = { fault_rate = 0.5 }
[scenario.options]
observe = "sensors"
sensors = "faulty"

[[agent]]
algorithm = "ppo"
settings = { envs = 10, validations = 2, validation_episodes = 5 }
`

func TestBuiltInSuitesCompile(t *testing.T) {
	for name, cells := range map[string]int{
		"smoke": 27, "drag": 77, "sink": 13, "gunnarson": 72, "pir": 105, "chaos": 157,
	} {
		file, err := Read(name)
		if err != nil {
			t.Fatal(err)
		}
		if suite, err := file.Compile(scenario.Builtin(), 1); err != nil || len(suite.Cells) != cells {
			t.Errorf("%s: %v, or not %d cells", name, err, cells)
		}
	}
}

func TestScenariosThatDifferOnlyInWhatTheyObserveShareOnePlanner(t *testing.T) {
	// As an editor on Windows would save it.
	run := newRun(t, "\ufeff"+strings.ReplaceAll(twoScenarios, "\n", "\r\n"))
	var names []string
	for _, c := range run.Cells {
		names = append(names, c.Name())
	}
	const want = "Vortex-v0@planner blind@ppo@3 faulty@ppo@3 blind@ppo@4 faulty@ppo@4"
	if strings.Join(names, " ") != want {
		t.Errorf("the cells are %v", names)
	}
}

func TestBaselinesOfDifferentTasksNeverShareAFile(t *testing.T) {
	run := newRun(t, `scenario = [
	{ env = "Vortex-v0", options = { swim_speed = 0.5 } },
	{ name = "usual", env = "Vortex-v0" },
]`)
	if len(run.Cells) != 2 || run.Cells[0].Name() == run.Cells[1].Name() {
		t.Errorf("the first of %d cells is %s, as is the last", len(run.Cells), run.Cells[0].Name())
	}
}

func TestOnlyAGivenComparisonJoinsDifferentTasks(t *testing.T) {
	const suite = `steps = 10
agent = [{ algorithm = "ppo" }]
scenario = [
	{ name = "slow", env = "Vortex-v0", options = { swim_speed = 0.5 } },
	{ name = "usual", env = "Vortex-v0" },
	{ name = "blind", env = "Vortex-v0", options = { observe = "target" } },
]
`
	for more, want := range map[string]string{
		"": "Vortex-v0 swim_speed=0.5: ppo, planner; Vortex-v0: usual, blind, planner",
		`comparison = [{ title = "All", scenarios = ["slow", "blind", "usual"] }]`: "All: slow, blind, usual, " +
			"slow / planner, blind / planner",
	} {
		run := newRun(t, suite+more)
		var tables []string
		for _, c := range run.comparisons {
			var labels []string
			for _, m := range c.methods {
				labels = append(labels, c.label(m))
			}
			tables = append(tables, c.Title+": "+strings.Join(labels, ", "))
			if s, err := run.section(c, nil); err != nil || strings.Contains(s.Lead, "different tasks") != (more != "") {
				t.Errorf("%s is headed %q, %v", c.Title, s.Lead, err)
			}
		}
		if got := strings.Join(tables, "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAMistakeIsReportedWithItsLine(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{"steps = 1e3", "steps = ", ":1: "},
		{"steps = 1e3", "steps = -5", ":1: option steps must be an integer"},
		{"steps = 1e3", "", ":5: this scenario has no budget"},
		{"[3, 4]", "[3, 3]", ":2: seeds must be"},
		{"episodes", "episode", `:3: unknown key "episode"`},
		{"envs = 10, ", "}\nseeds = 2\n#", ":21: seeds is a key of the whole suite"},
		{"eval_options", "eval_option", `:13: unknown key "eval_option"; the nearest is "eval_options"`},
		{`algorithm = "ppo"`, `command = "python3 agent.py"`, ":19: agent.command must be a list in brackets, with each"},
		{"[[agent]]", "[[comparison]]\npublished.x.mean_return = 'a'\n[[agent]]",
			":19: comparison.published.x.mean_return must be a number"},
		{"[[agent]]", "[[comparison]]\npublished.x = { mean_return = 'a' }\n[[agent]]", ":19: comparison.published.x"},
		{"episodes = 10", "flows = { mine = 1 }", ":3: flows"},
		{`"target" }`, `"latent" }` + "\neval_options = { encoder = 'ae' }", ":9: eval_options change the encoder"},
		{`"target"`, "target", ":8: toml: expected keyword \"true\", in `options = { observe = target }`"},
		{twoScenarios, "baselines = [\"straight\"]\n[[scenario]]\nenv = \"Vortex\"", ":3: unknown environment"},
		{"episodes = 10", "episodes = 0", ":3: option episodes must be"},
		{"episodes = 10", `baselines = ["none"]`, `:3: unknown baseline "none"`},
		{`"blind"`, `"../blind"`, ":6: this scenario needs a name"},
		{`"blind"`, `"Faulty"`, `:11: the name "faulty" is taken`},
		{`env = "Vortex-v0"`, `env = "Vortex"`, ":7: unknown environment"},
		{`env = "Vortex-v0"`, `env = 1`, ":7: scenario.env must be text in quotes"},
		{`"target"`, `"smell"`, ":8: option observe must be"},
		{"fault_rate = 0.5", "sensor_count = 5", ":13: eval_options change the observation"},
		{`sensors = "faulty"`, "sensor = 1", `:14: unknown option "sensor"`},
		{`"ppo"`, `"dqn"`, `:19: unknown agent "dqn"`},
		{"envs = 10", "steps = 10", ":20: steps is the scenario's budget"},
		{"envs = 10", "convs = [1, 2, 3]", ":20: option convs has no effect"},
		{`algorithm = "ppo"` + "\nsettings", "name = \"x\"\ncommand = [\"./missing\"]\n#", ":20: exec: "},
		{"[[agent]]", "[[comparison]]\nscenarios = [\"blnd\"]\n[[agent]]", `:19: unknown scenario "blnd"`},
		{"[[agent]]", "[[comparison]]\nscenarios = [\"blind\"]\npublished.x = {}\n[[agent]]", `:20: unknown method "x"`},
		{`name = "faulty"`, "env = 'Sink-v0'\n[[comparison]]\nscenarios = ['blind', 'b']\n" +
			"[[scenario]]\nsteps = 7\nname = 'b'",
			":13: blind and b cannot be compared"},
	} {
		_, err := compile(t, strings.Replace(twoScenarios, c.old, c.replacement, 1))
		if err == nil || !strings.Contains(err.Error(), "suite.toml"+c.want) {
			t.Errorf("%q gets %v, want %q", c.replacement, err, c.want)
		}
	}
}

func FuzzSuite(f *testing.F) {
	f.Add(twoScenarios)
	f.Fuzz(func(t *testing.T, text string) {
		if suite, err := compile(t, text); err == nil && len(suite.Cells) == 0 {
			t.Error("a suite without cells passes")
		}
	})
}

func TestReportsSayWhatHappenedAndKeepTextAsText(t *testing.T) {
	run := newRun(t, `title = "<script>*x*|</script>"`+"\n"+twoScenarios+`
[[comparison]]
scenarios = ["blind", "faulty"]
published = { blind = { success_rate = 0.9 }, planner = { success_rate = 0.1 } }
`)
	for index := range 4 {
		if err := run.RunCell(t.Context(), index, io.Discard); err != nil {
			t.Fatal(err)
		}
	}
	if err := run.save(run.Cells[4], Result{Error: "=cmd()"}); err != nil {
		t.Fatal(err)
	}
	var markdown strings.Builder
	if err := run.Report(&markdown); err == nil || !strings.Contains(err.Error(), "1 of 5 cells failed") {
		t.Errorf("the report ends with %v", err)
	}
	page, _ := os.ReadFile(filepath.Join(run.Out, "report.html"))
	holds(t, markdown.String(), `\<script\>\*x\*\|`, "| faulty | - | failed (1 of 2 cells) |", "indicative")
	html := string(page)
	if strings.Contains(html, "<script") || strings.Count(html, `src="data:`) != 4 || strings.Count(html, "src=") != 4 {
		t.Errorf("report.html has a script, or not just four pictures of its own")
	}
	if errs, steps := column(t, run, "error"), column(t, run, "steps"); errs[4] != "'=cmd()" || steps[1] != "1000" {
		t.Errorf("results.csv has the errors %q and the steps %q", errs, steps)
	}

	if missing, err := run.Missing(); err != nil || !slices.Equal(missing, []int{4}) {
		t.Errorf("missing: %v, %v", missing, err)
	}
	other := newRun(t, strings.Replace(twoScenarios, "envs = 10", "envs = 20", 1))
	other.Out = run.Out
	if _, err := other.Missing(); err == nil || !strings.Contains(err.Error(), "never mixed") {
		t.Errorf("other settings get %v", err)
	}
}

func TestSpans(t *testing.T) {
	if got := spans([]int{0, 1, 2, 5, 7, 8}); got != "0-2,5,7-8" {
		t.Error(got)
	}
}
