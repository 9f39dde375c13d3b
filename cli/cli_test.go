package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakegym/wakegym/agents/agenttest"
	"github.com/wakegym/wakegym/cli"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol/server"
	"github.com/wakegym/wakegym/scenario"
)

// asProgram makes the test binary stand in for wakegym.
const asProgram = "WAKEGYM_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "outside-agent") {
		if err := outsideAgent(); err != nil {
			log.Fatal(err)
		}
		return
	}
	if os.Getenv(asProgram) != "" {
		cli.Main(scenario.Builtin())
		return
	}
	m.Run()
}

// program returns a command line that runs in a process of its own.
func program(t *testing.T, line string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), self, strings.Fields(line)...)
	command.Env = append(os.Environ(), asProgram+"=1")
	return command
}

// sandbox moves the test, and the plan cache, to a directory of its own.
func sandbox(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, dir)
	}
}

func try(t *testing.T, line string) (stdout, stderr string, err error) {
	var out, remarks bytes.Buffer
	err = cli.Run(t.Context(), scenario.Builtin(), strings.Fields(line), &out, &remarks)
	return out.String(), remarks.String(), err
}

func result(t *testing.T, line string) (object map[string]any) {
	t.Helper()
	stdout, _, err := try(t, line+" --json")
	if err == nil {
		err = json.Unmarshal([]byte(stdout), &object)
	}
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return object
}

func refused(t *testing.T, line, want string) {
	t.Helper()
	if stdout, _, err := try(t, line); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") || stdout != "" {
		t.Errorf("%s: got %q and error %v, want one line with %q", line, stdout, err, want)
	}
}

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

const brief = " --steps 2000 --envs 20 --batch-size 32 --hp validations=2 --hp validation_episodes=10"

func TestTrainLearnsToCrossAndEvalAgreesInAFreshProcess(t *testing.T) {
	sandbox(t)
	trained := result(t, "train --steps 400000 --hp validations=4 --out run")
	if rate := trained["success_rate"].(float64); rate < 0.7 || trained["against"].(map[string]any)["success_rate"].(float64) > 0.05 {
		t.Errorf("a short run gives %v", trained)
	}
	var scored map[string]any
	stdout, err := program(t, "eval --json --policy run/policy.safetensors").Output()
	if err != nil || json.Unmarshal(stdout, &scored) != nil {
		t.Fatalf("eval prints %s: %v", stdout, err)
	}
	for _, key := range []string{"episodes", "mean_return", "mean_steps", "success_rate", "fingerprint"} {
		if scored[key] == nil || scored[key] != trained[key] {
			t.Errorf("%s is %v in train and %v in eval", key, trained[key], scored[key])
		}
	}
	if lines := bytes.Count(contents(t, "run/metrics.csv"), []byte("\n")); lines != 6 {
		t.Errorf("metrics.csv has %d lines", lines)
	}
}

func TestEveryAgentTrainsOnEveryEnvironmentAndSavesItsRun(t *testing.T) {
	sandbox(t)
	for _, d := range scenario.Builtin() {
		for _, agent := range []string{"ppo", "sac"} {
			r := result(t, "train --env "+d.ID+" --agent "+agent+brief)
			files, _ := os.ReadDir(r["out"].(string))
			if r["steps"] != 2000.0 || r["updates"] == 0.0 || len(files) != 5 {
				t.Errorf("%v leaves %v", r, files)
			}
			for _, name := range []string{"curve.png", "episodes.png"} {
				if _, err := png.DecodeConfig(bytes.NewReader(contents(t, filepath.Join(r["out"].(string), name)))); err != nil {
					t.Error(err)
				}
			}
		}
	}
}

func TestARunNeverOverwritesAnother(t *testing.T) {
	sandbox(t)
	first, second := result(t, "train"+brief)["out"].(string), result(t, "train"+brief)["out"].(string)
	if first == second || !bytes.Equal(contents(t, first+"/policy.safetensors"), contents(t, second+"/policy.safetensors")) {
		t.Errorf("one seed, saved in %s and %s, gives two policies", first, second)
	}
	refused(t, "train --out "+first, "never overwritten")
	refused(t, "train --resume --seed 1 --out "+first, "seed 0, and this one 1")
	if again := result(t, "train --resume --out "+first); again["steps"] != 2000.0 {
		t.Errorf("resuming a finished run gives %v", again)
	}
}

func TestAPolicyKnowsItsOptions(t *testing.T) {
	sandbox(t)
	result(t, "train --env Vortex400-v0 --set observe=phase --out run"+brief)
	if r := result(t, "eval --policy run --episodes 5"); r["env"] != "Vortex400-v0" || r["options"].(map[string]any)["observe"] != "phase" {
		t.Errorf("eval gives %v", r)
	}
	if _, remarks, err := try(t, "eval --policy run --episodes 5 --set swim_speed=1"); err != nil || !strings.Contains(remarks, "was trained on") {
		t.Errorf("other settings get %q and %v", remarks, err)
	}
	refused(t, "eval --policy run --set observe=velocity", "the policy observes target[2] phase[2]")
}

func TestBaselinesRankAsExpected(t *testing.T) {
	sandbox(t)
	for id, worstFirst := range map[string][]string{"Vortex-v0": {"straight", "planner"}, "Sink-v0": {"none", "random", "planner"}} {
		previous := -1e9
		for _, policy := range worstFirst {
			score := result(t, "eval --episodes 12 --env "+id+" --policy "+policy)["mean_return"].(float64)
			if score <= previous {
				t.Errorf("%s on %s returns only %v", policy, id, score)
			}
			previous = score
		}
	}
	if r := result(t, "eval --episodes 3 --policy planner --set swim_speed=0.01"); len(r["unreachable_seeds"].([]any)) != 3 {
		t.Errorf("a swimmer that can hardly swim gets %v", r)
	}
}

func TestAnIDThatOnlyTheServerKnows(t *testing.T) {
	sandbox(t)
	url, stop, err := (&server.Server{Registry: env.Registry{agenttest.Aim()}}).Start()
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	trained := result(t, "train --env Aim-v0 --set picture=true --out run --server "+url+brief)
	if scored := result(t, "eval --policy run --server "+url); scored["mean_return"] != trained["mean_return"] || scored["success_rate"] != nil {
		t.Errorf("train gives %v and eval %v", trained, scored)
	}
	refused(t, "eval --env Aim-v0 --policy planner --server "+url, "the planner runs in this process")
}

func TestBadInputGetsOneMessageAndLeavesNothing(t *testing.T) {
	sandbox(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	if err := os.WriteFile("damaged", []byte("not a policy at all"), 0o666); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"trian":                                           `the nearest is "train"`,
		"train --step 1":                                  "not defined: -step",
		"train now":                                       `unexpected argument "now"`,
		"train --env vortex-v0":                           `the nearest is "Vortex-v0"`,
		"train --agent ddpg":                              `unknown agent "ddpg"`,
		"train --set obsrve=phase":                        `the nearest is "observe"`,
		"train --set observe":                             "name=value",
		"train --set swim_speed=nan":                      "swim_speed must be a number",
		"train --set gamma=0.9":                           "give it with --hp",
		"train --hp observe=phase":                        "give it with --set",
		"eval --policy .":                                 "holds no policy.safetensors",
		"eval --policy none --against missing":            "neither a file nor one of",
		"train --steps 0":                                 "steps must be an integer",
		"train --hidden 64,x":                             "hidden must be a list of integers",
		"train --hp huber_delta=2":                        "no effect",
		"train --hp convs=4,3,1":                          "no effect",
		"train --server localhost:1":                      "not a server's URL",
		"train --server ws://" + listener.Addr().String(): "cannot reach a server",
		"eval":                              "--policy is required",
		"eval --policy missing":             "neither a file nor one of",
		"eval --policy damaged":             "damaged is not a usable policy",
		"eval --policy none":                "does not apply to Vortex-v0",
		"eval --policy random --episodes 0": "episodes must be from 1",
		"envs Sink":                         `the nearest is "Sink-v0"`,
	} {
		refused(t, line, want)
	}
	if files, _ := os.ReadDir("."); len(files) != 1 {
		t.Errorf("refusals left %v", files)
	}
	if output, err := program(t, "train --env none").CombinedOutput(); err == nil || bytes.Count(output, []byte("\n")) != 1 {
		t.Errorf("the program prints %q and ends with %v", output, err)
	}
}

func TestHelpListsSubcommands(t *testing.T) {
	for line, want := range map[string]string{"help": "render", "help flow": "\n   export", "help flow import": "--origin", "flow import a.csv -h": "--origin"} {
		if stdout, _, err := try(t, line); err != nil || !strings.Contains(stdout, want) {
			t.Errorf("%s prints %q and ends with %v", line, stdout, err)
		}
	}
}

func TestALogGetsWholeLinesOfProgress(t *testing.T) {
	sandbox(t)
	_, stderr, err := try(t, "train"+brief)
	if err != nil || strings.Contains(stderr, "\r") || strings.Count(stderr, "\n100% ppo on Vortex-v0") != 1 {
		t.Errorf("got %q and %v", stderr, err)
	}
}

// A clumsy task panics in its first step.
type clumsy struct{ env.Task }

func (clumsy) Step([]float32) env.Outcome { panic("dropped it") }

func TestTheMistakesOfAnEnvironmentsAuthorAreNamed(t *testing.T) {
	sandbox(t)
	panicking := agenttest.Aim()
	panicking.Prepare = func(options env.Values) (func() env.Task, error) {
		newTask, err := agenttest.Aim().Prepare(options)
		return func() env.Task { return clumsy{newTask()} }, err
	}
	for want, registry := range map[string]env.Registry{
		"holds no environment":                nil,
		"two environments with the id Aim-v0": {agenttest.Aim(), agenttest.Aim()},
		"dropped it\ngoroutine ":              {panicking},
		"its task describes no scene":         {agenttest.Aim()},
	} {
		var stderr bytes.Buffer
		err := cli.Run(t.Context(), registry, strings.Fields("train"+brief), io.Discard, &stderr)
		if said := fmt.Sprint(&stderr, err); !strings.Contains(said, want) {
			t.Errorf("got %q, want %q", said, want)
		}
	}
}

// awaitLines waits until a run's metrics have that many lines.
func awaitLines(t *testing.T, dir string, lines int) {
	t.Helper()
	for range 60000 {
		if data, _ := os.ReadFile(dir + "/metrics.csv"); bytes.Count(data, []byte("\n")) >= lines {
			return
		}
		time.Sleep(time.Millisecond)
	}
	t.Fatalf("%s never gets %d lines of metrics", dir, lines)
}

func TestAKilledRunResumesToTheSamePolicy(t *testing.T) {
	for agent, steps := range map[string]string{"ppo": "120000", "sac": "40000"} {
		t.Run(agent, func(t *testing.T) {
			sandbox(t)
			train := "train --hp validation_episodes=20 --checkpoint-every 0s --envs 32 --agent " + agent + " --steps " + steps
			result(t, train+" --out whole")
			for i, signal := range []os.Signal{os.Kill, os.Interrupt, os.Kill} {
				if runtime.GOOS == "windows" {
					signal = os.Kill
				}
				command := program(t, train+" --resume --out broken")
				if err := command.Start(); err != nil {
					t.Fatal(err)
				}
				awaitLines(t, "broken", 2+4*i)
				_ = command.Process.Signal(signal) // on a fast machine it may have finished
				_ = command.Wait()
			}
			result(t, "train --resume --out broken")
			if !bytes.Equal(contents(t, "broken/policy.safetensors"), contents(t, "whole/policy.safetensors")) {
				t.Error("the policies differ")
			}
		})
	}
}

func TestALostServerEndsTheRunAndLeavesItsCheckpoint(t *testing.T) {
	sandbox(t)
	url, stop, err := (&server.Server{Registry: scenario.Builtin()}).Start()
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	const train = "train --steps 600000 --hp validation_episodes=20 --out "
	failure := make(chan error)
	go func() {
		_, _, err := try(t, train+"broken --server "+url)
		failure <- err
	}()
	awaitLines(t, "broken", 3)
	refused(t, "train --resume --out broken", "another process is training")
	stop()
	if err := <-failure; err == nil || !strings.Contains(err.Error(), "server at "+url) || !strings.Contains(err.Error(), "--resume") {
		t.Fatalf("the run ends with %v", err)
	}
	refused(t, "eval --policy broken", "train --resume --out broken")
	if resumed, whole := result(t, "train --resume --out broken"), result(t, train+"whole"); resumed["mean_return"] != whole["mean_return"] {
		t.Errorf("the resumed run gives %v, and an unbroken one %v", resumed, whole)
	}
}
