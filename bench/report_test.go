package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/scenario"
)

// A play gives the return, steps and success of one episode.
type play func(episode int) (reward float64, steps int, success bool)

func steady(reward float64, steps int) play {
	return func(int) (float64, int, bool) { return reward, steps, true }
}

// fill stores a result for each cell. Its scenario chooses how it plays, and the planner takes 10 steps.
func fill(t *testing.T, run Run, plays map[string]play) Run {
	t.Helper()
	for _, c := range run.tests {
		play := plays[c.scenario]
		if play == nil {
			play = steady(100, 10)
		}
		score := &evaluation.Score{Summary: evaluation.Summary{Episodes: c.episodes.Episodes}}
		for i := range score.Episodes {
			reward, steps, success := play(i)
			score.Returns = append(score.Returns, reward+float64(c.seed)/100)
			score.Steps, score.Successes = append(score.Steps, steps), append(score.Successes, success)
		}
		score.EpisodeMetrics = map[string][]float64{}
		for _, metric := range c.test.Spec.Metrics {
			score.EpisodeMetrics[metric.Name] = make([]float64, score.Episodes)
		}
		expect(t, run.save(c, Result{tested: tested{Score: score}}), "")
	}
	return run
}

func threeScenarios(seeds int, published string) string {
	return fmt.Sprintf(`steps = 1000
seeds = %d
episodes = 100
agent = [{ algorithm = "ppo" }]
scenario = [{ name = "a", env = "Vortex-v0" }, { name = "b", env = "Vortex-v0" }, { name = "c", env = "Vortex-v0" }]
comparison = [{ scenarios = ["a", "b", "c"], published = { %s } }]`, seeds, published)
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, phrase := range unwanted {
		if strings.Contains(text, phrase) {
			t.Errorf("%q is in\n%s", phrase, text)
		}
	}
}

// failing returns a play that is quick and rewarding, but fails in a fifth of the episodes.
func failing() play {
	return func(i int) (float64, int, bool) {
		if i%5 == 0 {
			return -300, 100, false
		}
		return 60, 10, true
	}
}

func TestVerdictsTellATieFromAReversal(t *testing.T) {
	suite := threeScenarios(3, "a.success_rate = 0.5, b.success_rate = 0.7, c.success_rate = 0.9")
	plays := map[string]play{"a": steady(50, 14), "b": steady(50, 12), "c": failing()}
	text := report(t, fill(t, newRun(t, suite), plays))
	holds(t, text, "b above a is a tie here in success (+0.0 [-3.6, +3.6]); it holds in arrival time (-0.200).",
		"c above a does not hold in success, where we find the reverse (-20.0 [")

	lacks(t, report(t, fill(t, newRun(t, suite), nil)), "does not hold", "holds in")
}

func TestATrialOrTwoSeedsGiveNoVerdict(t *testing.T) {
	const published = "a.success_rate = 0.5, c.success_rate = 0.9"
	plays := map[string]play{"c": failing()}
	text := report(t, fill(t, newRun(t, threeScenarios(2, published)), plays))
	holds(t, text, "fewer than 3 training seeds", "| c | 80.0 | -12.00 | 1.000 |", "| planner | 100.0 [96.4, 100.0] |")
	lacks(t, text, "published ranking", "ranks first", "trial")

	trial := newRun(t, threeScenarios(10, published))
	var err error
	trial.Suite, err = trial.Compile(scenario.Builtin(), 0.5)
	expect(t, err, "")
	text = report(t, fill(t, trial, plays))
	holds(t, text, "This is a trial at --scale 0.5", "no verdicts")
	lacks(t, text, "published ranking", "ranks first")
	holds(t, column(t, trial, "scale")[0], "0.5")
}

func TestAPublishedMetricKeepsItsDigits(t *testing.T) {
	const suite = `steps = 1000
seeds = 1
agent = [{ algorithm = "ppo" }]
scenario = [{ name = "a", env = "Cylinder-v0", options = { grid = 14 } }]
comparison = [{ scenarios = ["a"], published.ppo = { drag_reduction = 0.0785, mean_lift = 0.004 } }]`
	holds(t, report(t, fill(t, newRun(t, suite), nil)), "| 7.85 | 0.004 |")
}

func TestAPublishedMeanMeetsOurMean(t *testing.T) {
	// Without its failures, c would be the better one.
	suite := threeScenarios(3, "a.mean_return = 2, c.mean_return = 1")
	text := report(t, fill(t, newRun(t, suite), map[string]play{"a": steady(50, 10), "c": failing()}))
	holds(t, text, "a above c holds in mean return (+62.00 [")
}

func TestMethodsThatArriveAreRankedByArrivalTime(t *testing.T) {
	plays := map[string]play{"a": failing(), "b": steady(90, 14), "c": steady(50, 12)}
	text := report(t, fill(t, newRun(t, threeScenarios(3, "")), plays))
	holds(t, text, "ranked by arrival time", "c ranks first. In arrival time it beats b. In success it beats a.")
	at := func(name string) int { return strings.Index(text, "\n| "+name+" |") }
	if !slices.IsSorted([]int{0, at("planner"), at("c"), at("b"), at("a")}) {
		t.Errorf("the order is wrong in\n%s", text)
	}
}

func TestReportsShowTrainingAndTestOptionsAndTheAllowance(t *testing.T) {
	run := fill(t, newRun(t, `steps = 1000
seeds = 2
episodes = 2
agent = [{ algorithm = "ppo" }]
[[scenario]]
name = "slower"
env = "Vortex-v0"
options = { observe = "sensors", swim_speed = 0.9 }
eval_options = { swim_speed = 0.5 }`), nil)
	const layout = ", with the training seed as layout_seed"
	holds(t, report(t, run), "an allowance of 250 for validation",
		"| slower | observe=sensors swim_speed=0.9"+layout+" | observe=sensors swim_speed=0.5"+layout+" |")
	for name, want := range map[string]string{
		"scenario":             "slower",
		"train_options":        "layout_seed=1 observe=sensors swim_speed=0.9",
		"options":              "layout_seed=1 observe=sensors swim_speed=0.5",
		"validation_allowance": "250",
	} {
		holds(t, column(t, run, name)[2], want)
	}
}

func TestEncodersGetNoVerdictFromOneRunEach(t *testing.T) {
	run := newRun(t, `encoder_errors = [
	{ name = "pir", env = "Vortex-v0", published = { error_consist = 1, error_freq = 1 } },
	{ name = "ae", env = "Vortex-v0", options = { encoder = "ae" }, published = { error_consist = 2, error_freq = 2 } },
]`)
	run.Cells[0].test.Spec.Caveats = []string{"These sensors are new."}
	for i, c := range run.Cells {
		errors := map[string]float64{"error_consist": 0.5, "error_freq": 0.5 - 0.1*float64(i)}
		expect(t, run.save(c, Result{EncoderErrors: errors}), "")
	}
	text := report(t, run)
	holds(t, text, "error_consist. Here they tie.", "error_freq. These two runs are in the other order",
		"same sensors, ae has the lowest error_freq; but", "*error_freq*: How far", "pir: These sensors are new.")
	lacks(t, text, "does not hold")
}

func TestEachComparisonOpensWithItsFinding(t *testing.T) {
	for want, plays := range map[string]map[string]play{
		"ppo on c is ahead of ppo on b in arrival time, by 0.200: 1.200 against 1.400 times the planner's.": {
			"a": failing(), "b": steady(90, 14), "c": steady(50, 12),
		},
		"ppo on b is ahead of ppo on a in success, by 20.0 points (95 % interval: 11.2 to 28.8): 100.0 against 80.0 %.": {
			"a": failing(), "c": failing(),
		},
		"ppo on a and ppo on b cannot be told apart in success: 80.0 against 80.0 %, a difference of 0.0 points (": {
			"a": failing(), "b": failing(), "c": failing(),
		},
	} {
		text := report(t, fill(t, newRun(t, threeScenarios(3, "")), plays))
		holds(t, text, "## Vortex-v0\n\n**"+want, "The agent is ppo (PPO with its default settings).",
			"*planner*: A baseline that does not learn", "*arrival / planner's*: The median ratio", "best checkpoint")
	}
	run := fill(t, newRun(t, threeScenarios(3, "")), map[string]play{"b": steady(90, 14)})
	expect(t, run.save(run.Cells[1], Result{Error: "lost"}), "")
	holds(t, findings(t, run), "Leaving out 1 of the 4 rows, which lack results, ppo on c is ahead of ppo on b")
}
