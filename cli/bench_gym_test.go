package cli_test

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env/gym"
)

// writeGymSuite writes lab/suite.toml, with a simulator beside it that rewards a known amount in each of five steps.
func writeGymSuite(t *testing.T) {
	t.Helper()
	if exec.Command(cmp.Or(os.Getenv(gym.PythonVariable), "python3"), "-c", "import gymnasium").Run() != nil {
		t.Skip("set " + gym.PythonVariable + " to an interpreter that has Gymnasium")
	}
	sandbox(t)
	t.Setenv(asProgram, "1")
	if err := os.Mkdir("lab", 0o777); err != nil {
		t.Fatal(err)
	}
	write(t, "lab/solver.py", `import gymnasium

class Tank(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.reward = 2 if seed >= 2**52 + 2**51 else 1
        return self.np_random.random(1, "f"), {}

    def step(self, action):
        return action, self.reward, False, False, {}

def make():
    return gymnasium.wrappers.TimeLimit(Tank(), 5)
`)
	write(t, "lab/suite.toml", `steps = 200
seeds = 1
episodes = 2
baselines = ["random"]
gyms = { Tank-v0 = "solver:make" }
agent = [{ algorithm = "ppo", settings = { envs = 2, rollout = 50, validation_episodes = 2 } }]
scenario = [{ env = "Tank-v0", options = { max_steps = 5 } }, { env = "Pendulum-v1", options = { max_steps = 5 } }]`)
}

func checkGymResults(t *testing.T) {
	t.Helper()
	want := []string{"random ok 0 true", "ppo ok 200 true", "random ok 0 true", "ppo ok 200 true"}
	if got := columns(t, "run", "agent", "status", "steps", "inexact"); !slices.Equal(got, want) {
		t.Errorf("the cells are %q", got)
	}
	if got := columns(t, "run", "mean_return")[:2]; !slices.Equal(got, []string{"10", "10"}) {
		t.Errorf("the held-out episodes return %q", got)
	}
	if report := string(contents(t, "run/report.md")); !strings.Contains(report, "These runs are not exact") {
		t.Errorf("the report is\n%s", report)
	}
}

func TestBenchRunsTheGymSimulatorsOfItsSuiteAndItsFlags(t *testing.T) {
	writeGymSuite(t)
	const line = "bench lab/suite.toml --out run --gym Pendulum-v1 --gym-timeout 5m"
	succeed(t, line)
	checkGymResults(t)
	write(t, "lab/solver.py", strings.Replace(string(contents(t, "lab/solver.py")), "else 1", "else 3", 1))
	refused(t, line, "never mixed")
}
