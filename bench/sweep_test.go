package bench

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image/png"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/env/pool"
)

const sweptSuite = `steps = 1000
seeds = 1
episodes = 4
baselines = ["straight"]

[[scenario]]
name = "few"
env = "Vortex-v0"
options = { observe = "sensors" }
sweep = { sensor_count = [1, 2] }
eval_sweep = { swim_speed = [0.5, 1] }

[[agent]]
algorithm = "ppo"
settings = { envs = 10, hidden = [8] }
sweep = { learning_rate = [1e-3] }
`

// runMissing runs the cells that are missing, and returns their names.
func runMissing(t *testing.T, run Run) (names []string) {
	t.Helper()
	missing, err := run.Missing()
	expect(t, err, "")
	for _, index := range missing {
		expect(t, run.RunCell(t.Context(), index, io.Discard), "")
		names = append(names, run.Cells[index].Name())
	}
	return names
}

// edited returns the run of another suite in the same directory.
func edited(t *testing.T, run Run, replacements ...string) Run {
	t.Helper()
	other := newRun(t, strings.NewReplacer(replacements...).Replace(string(run.text)))
	other.Out = run.Out
	return other
}

func equal(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASweepTrainsOnceForAllItsTestsAndGrowsByWhatIsNew(t *testing.T) {
	run := newRun(t, sweptSuite)
	const one, two = "few,sensor_count=1@ppo,learning_rate=0.001@0", "few,sensor_count=2@ppo,learning_rate=0.001@0"
	equal(t, runMissing(t, run), "few,swim_speed=0.5@straight", "few,swim_speed=1@straight", one, two)
	report(t, run)
	equal(t, column(t, run, "sensor_count"), "", "", "1", "1", "2", "2")
	equal(t, column(t, run, "swim_speed"), "0.5", "1", "0.5", "1", "0.5", "1")
	equal(t, column(t, run, "train_swim_speed"), "", "", "0.8", "0.8", "0.8", "0.8")
	equal(t, column(t, run, "learning_rate"), "", "", "0.001", "0.001", "0.001", "0.001")
	returns, seconds := column(t, run, "mean_return"), column(t, run, "train_seconds")

	// A training that is repeated takes another time, to the nanosecond.
	run = edited(t, run, "[0.5, 1]", "[0.7, 1.0, 0.5]", "[1, 2]", "[1, 2, 3]")
	equal(t, runMissing(t, run), "few,swim_speed=0.7@straight", one, two, strings.Replace(one, "=1", "=3", 1))
	report(t, run)
	equal(t, column(t, run, "mean_return")[4:6], returns[3], returns[2])
	equal(t, column(t, run, "train_seconds")[3:9], slices.Concat(seconds[2:4], seconds[3:6], seconds[5:])...)

	// The new test's score is that of the stored policy, as a batch without a server plays it.
	c := run.Cells[3]
	file, err := os.ReadFile(run.file(c, policyExtension))
	expect(t, err, "")
	policy, err := agents.DecodePolicy(file)
	expect(t, err, "")
	backend := agents.Backend{Make: pool.Local(run.registry), Listing: c.definition.Listing,
		Options: env.Values{"observe": "sensors", "sensor_count": 1, "swim_speed": 0.7}}
	score, _, err := backend.Evaluate(t.Context(), policy, c.episodes)
	expect(t, err, "")
	equal(t, column(t, run, "mean_return")[3:4], env.Format(score.MeanReturn))

	// Other tests altogether keep the training too, but other settings do not.
	run = edited(t, run, "swim_speed = [0.7, 1.0, 0.5]", "sensor_noise = [0.1]", "[1, 2, 3]", "[1]")
	runMissing(t, run)
	report(t, run)
	equal(t, column(t, run, "train_seconds")[1:], seconds[2])
	run = edited(t, run, "[0.1]", "[0.2]", "[8]", "[4]")
	runMissing(t, run)
	report(t, run)
	if column(t, run, "train_seconds")[1] == seconds[2] {
		t.Error("a policy with other settings was used")
	}
}

func TestTestsOfTwoPoliciesAreNotShownTogether(t *testing.T) {
	run := fill(t, newRun(t, sweptSuite), nil)
	test := run.Cells[2].tests[1]
	result, err := run.load(test)
	expect(t, err, "")
	result.Policy = "another"
	expect(t, run.save(test, *result), "")
	expect(t, run.Report(io.Discard), "1 of 4 cells failed or have not run")
	equal(t, runMissing(t, run), run.Cells[2].Name())
	equal(t, runMissing(t, run))
}

func TestEachCellOfASweepIsTheSameAlone(t *testing.T) {
	whole, err := compile(t, strings.NewReplacer("seeds = 1", "seeds = 2", "[1e-3]", "[0.1, 0.01], hidden = [[4], [4, 4]]",
		", hidden = [8]", "", "[1, 2]", "[1, 2], swim_speed = [0.8, 0.9]").Replace(sweptSuite))
	expect(t, err, "")
	for _, c := range whole.Cells {
		alone, err := whole.CompileCell(whole.registry, 1, c.Name())
		expect(t, err, "")
		equal(t, mapped(alone.tests, alone.key), mapped(c.tests, whole.key)...)
	}
	if names := distinct(whole.tests, (*Cell).testName); len(whole.Cells) != 34 || len(names) != 66 {
		t.Errorf("there are %d cells, with %d files", len(whole.Cells), len(names))
	}
}

func TestAMistakeInASweepIsReportedWithItsLine(t *testing.T) {
	huge := "sweep = {"
	for i := range 70 {
		huge += fmt.Sprintf("key%d = [1, 2], ", i)
	}
	hundred := strings.ReplaceAll(fmt.Sprint(rand.Perm(100)), " ", ",")
	for _, c := range []struct{ old, replacement, want string }{
		{"sensor_count =", "sensors_count =", `:10: unknown option "sensors_count"; the nearest is "sensor_count"`},
		{"[1, 2]", "2", ":10: a sweep needs a list of values in brackets"},
		{"[1, 2]", "[]", ":10: a sweep needs a list"},
		{"[1, 2]", "[1, 1.0]", ":10: the sweep of sensor_count has 1 twice"},
		{"[1, 2]", "[1, 0]", ":10: option sensor_count must be an integer"},
		{"{ sensor_count = [1, 2] }", "[1, 2]", ":10: scenario.sweep must be a table"},
		{"sensor_count = [1, 2]", "observe = ['target']", ":10: observe is swept, and also given a value"},
		{"sensor_count = [1, 2]", "vary = [{ flow = ['re100'] }]", ":10: vary cannot be swept"},
		{`"sensors"`, `"target"`, ":10: at sensor_count=1 swim_speed=0.5: option sensor_count has no effect"},
		{"swim_speed = [0.5, 1]", "window = [4, 5]", ":11: at sensor_count=1 window=5: eval_sweep changes the observation"},
		{"swim_speed = [0.5, 1]", "flow = ['re100', 'nil']", ":11: at sensor_count=1 flow=nil: option flow"},
		{"learning_rate = [1e-3]", "steps = [10, 20]", ":16: steps is the scenario's budget"},
		{"learning_rate = [1e-3]", "convs = [4, 8]", "its sweep is a list of such lists"},
		{"learning_rate = [1e-3]", "envs = [4, 8]", ":16: envs is swept, and also given"},
		{"algorithm = \"ppo\"\nsettings", "name = 'x'\ncommand = ['go']\n#", ":15: an agent with a command has no"},
		{"sweep = { sensor_count", huge + "sensor_count", ":6: this scenario's sweeps have 4.72237e+21 points"},
		{"[1e-3]", hundred + ", gamma = [0, 0.5, 1]", ":16: on the scenario few, the sweeps have 1200 points"},
		{"[1e-3] }", "[1e-3] }\n[[comparison]]\nscenarios = ['few']\npublished.ppo.mean_return = 1", ":19: published holds"},
	} {
		_, err := compile(t, strings.Replace(sweptSuite, c.old, c.replacement, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q gets %v, want %q", c.replacement, err, c.want)
		}
	}
	_, err := compile(t, strings.NewReplacer("seeds = 1", "seeds = 1000", "[1e-3]", hundred).Replace(sweptSuite))
	expect(t, err, "up to 100000 cells")
}

func TestNamesOfPointsSuitFilesAndShells(t *testing.T) {
	long := strings.Repeat("a", 300)
	values := []any{"a", "A", "a b", "a_b", "../a", "$(a)", long, long + "a", []int{1, 2}}
	names := mapped(values, func(value any) string { return pointName(env.Values{"key": value}) })
	for _, name := range names {
		if len(name) > 64 || strings.ContainsAny(name, " /$()@*A") {
			t.Errorf("a point is named %q", name)
		}
	}
	if len(distinct(names, strings.ToLower)) != len(values) {
		t.Errorf("the names are %q", names)
	}
}

func TestSweptKeysKeepClearOfOtherColumns(t *testing.T) {
	run := fill(t, newRun(t, `steps = 1000
seeds = 1
episodes = 2
baselines = []
agent = [{ algorithm = "ppo" }]
scenario = [{ env = "Sink-v0", sweep = { steps = [10, 20] } }]`), nil)
	report(t, run)
	equal(t, column(t, run, "option_steps"), "10", "20")
	equal(t, column(t, run, "steps"), "0", "0")
}

func TestVariedOptionsServeTrainingTestsAndEncoders(t *testing.T) {
	run := newRun(t, `steps = 1000
seeds = 1
episodes = 4
baselines = ["straight"]
agent = [{ algorithm = "ppo", settings = { envs = 10, hidden = [8] } }]
encoder_errors = [{ name = "noisy", env = "Vortex-v0", options = { vary = { sensor_noise = [0, 0.1] } } }]
[[scenario]]
name = "mix"
env = "Vortex-v0"
options = { observe = "sensors", vary = { swim_speed = [0.6, 1], layout_seed = [5, 6] } }
eval_options = { vary = { sensor_noise = [0, 0.1] } }
eval_sweep = { swim_speed = [0.7] }`)
	runMissing(t, run)
	holds(t, report(t, run), "| noisy | 0.")
	holds(t, column(t, run, "train_options")[1], "layout_seed=5,6", "swim_speed=0.6,1")
	holds(t, column(t, run, "options")[1], "layout_seed=5,6", "sensor_noise=0,0.1", "swim_speed=0.7")
	holds(t, column(t, run, "options")[2], "sensor_noise=0,0.1")
	equal(t, column(t, run, "train_swim_speed")[1:2], "vary 0.6,1")
}

// fillRates stores results in which each test succeeds in a share of its episodes, and is slower than the planner.
func fillRates(t *testing.T, run Run, rate func(test *Cell) float64) Run {
	t.Helper()
	for _, c := range run.tests {
		score, share := &evaluation.Score{Summary: evaluation.Summary{Episodes: c.episodes.Episodes}}, rate(c)
		for i := range score.Episodes {
			success := float64(i) < share*float64(score.Episodes)
			score.Returns, score.Steps = append(score.Returns, share), append(score.Steps, 10)
			score.Successes = append(score.Successes, success)
		}
		expect(t, run.save(c, Result{tested: tested{Score: score}}), "")
	}
	return run
}

const twoSeries = `steps = 1000
seeds = 5
episodes = 1000
baselines = []
agent = [{ algorithm = "ppo" }]
scenario = [
	{ name = "each", env = "Vortex-v0", sweep = { swim_speed = [0.5, 1, 1.5] } },
	{ name = "once", env = "Vortex-v0", eval_sweep = { swim_speed = [1.5, 1, 0.5] } },
]`

// findings returns the opening of the first comparison.
func findings(t *testing.T, run Run) string {
	t.Helper()
	results, err := run.results()
	expect(t, err, "")
	c := run.comparisons[0]
	return strings.Join(judge{c, run.scale < 1}.findings(ranked(summarize(c, results))), "\n")
}

func TestASweepOpensWithItsFinding(t *testing.T) {
	run := fillRates(t, newRun(t, twoSeries), func(c *Cell) float64 {
		speed, _ := env.Number(c.test.Spec.Options["swim_speed"])
		if c.scenario == "each" {
			return 0.8 + float64(c.seed)/1000
		}
		// The seeds differ more than the speeds, but each policy plays at all of those.
		return map[float64]float64{0.5: 0.1, 1: 0.25, 1.5: 0.5}[speed] + 0.1*float64(c.seed)
	})
	holds(t, findings(t, run),
		"ppo on each is ahead of ppo on once in success at 2 of 3 points (swim_speed=0.5 and swim_speed=1), by 35.",
		"; at the other 1 they cannot be told apart.\n",
		"of ppo on each is 80.2 % at each point, and the best of these 3 points cannot be told apart from any other.",
		"of ppo on once is best at swim_speed=1.5, with 70.0 %, and ahead of swim_speed=0.5 by 40.0 points (95 % interval",
		"ahead of every other point too")
	text := report(t, run)
	at := func(row string) int { return strings.Index(text, "\n| "+row+" |") }
	if !slices.IsSorted([]int{0, at("each | 0.5"), at("each | 1.5"), at("once | 0.5"), at("once | 1"), at("once | 1.5")}) {
		t.Errorf("the order is wrong in\n%s", text)
	}

	files := map[string][]byte{}
	for _, format := range []string{"png", "svg", "pdf"} {
		var err error
		files[format], err = os.ReadFile(filepath.Join(run.Out, "figures", "each-swim_speed-success_rate."+format))
		expect(t, err, "")
	}
	_, err := png.Decode(bytes.NewReader(files["png"]))
	expect(t, err, "")
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	expect(t, xml.Unmarshal(files["svg"], &svg), "")
	holds(t, strings.Join(svg.Texts, "|"), "swim speed|", "|0.5|1|1.5|", "|each|once")
	holds(t, string(files["pdf"]), "%PDF-", "/FontFile2")
}

func TestASweepOfEqualPointsSeldomFindsADifference(t *testing.T) {
	run := newRun(t, `steps = 1000
episodes = 2
baselines = []
agent = [{ algorithm = "ppo" }]
scenario = [{ env = "Vortex-v0", sweep = { swim_speed = [1, 2, 3, 4], max_steps = [10, 20, 30] } }]`)
	c, random := run.comparisons[0], rand.New(rand.NewPCG(1, 2))
	summaries, claims := summarize(c, nil), 0
	const trials = 300
	for range trials {
		for i := range summaries {
			runs := make([][]float64, 5)
			for k := range runs {
				runs[k] = slices.Repeat([]float64{random.NormFloat64()}, 2)
			}
			summaries[i].absent, summaries[i].returns = "", meanOf(runs, true)
		}
		finding := judge{comparison: c}.findings(summaries)[0]
		if strings.Contains(finding, "ahead") && !strings.Contains(finding, "may be chance") {
			claims++
		}
	}
	if claims > trials/20 {
		t.Errorf("%d of %d sweeps claim a difference", claims, trials)
	}
}

func TestACrowdedFigureIsPartedIntoPanels(t *testing.T) {
	run := newRun(t, `steps = 1000
seeds = 1
baselines = ["random"]
agent = [{ algorithm = "ppo", sweep = { gamma = [0.1, 0.2, 0.3] } }]
scenario = [{ env = "Vortex-v0", sweep = { max_steps = [10, 20] }, eval_sweep = { swim_speed = [1, 2, 3] } }]`)
	c := run.comparisons[0]
	var got []string
	for _, p := range c.panels(1, summarize(c, nil)) {
		got = append(got, fmt.Sprint(c.where(p.at), ": ", len(p.lines)))
	}
	equal(t, got, "gamma=0.1: 6", "gamma=0.2: 6", "gamma=0.3: 6")
}
