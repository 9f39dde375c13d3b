//go:build clients && unix

package cli_test

import (
	"bytes"
	"image/gif"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wakegym/wakegym/scenario"
)

// enterLab moves the test to a folder that holds lab.py.
func enterLab(t *testing.T) {
	source := contents(t, "../env/gym/testdata/lab.py")
	sandbox(t)
	write(t, "lab.py", string(source))
}

func traces(kind string) []string {
	files, _ := filepath.Glob(kind + "-*")
	return files
}

func labIsRunning() bool {
	for _, file := range append(traces("worker"), traces("child")...) {
		_, number, _ := strings.Cut(file, "-")
		if pid, err := strconv.Atoi(number); err == nil && syscall.Kill(pid, 0) == nil {
			return true
		}
	}
	return false
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for began := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("%s never comes", what)
		}
	}
}

func TestGymTrainsThroughAFailureAndIsScoredAndDrawn(t *testing.T) {
	enterLab(t)
	const flaky = " --gym lab/Flaky-v0=lab:Flaky"
	run := result(t, "train --agent sac --steps 400 --envs 1 --set history=2 --out run"+flaky)
	if run["env"] != "lab/Flaky-v0" || run["episodes"] != 20.0 || run["mean_return"] != 5.0 || run["failures"] != 1.0 {
		t.Errorf("got %v", run)
	}
	// Without reuse, each of the eight evaluations would start at least four.
	if workers := len(traces("worker")); workers > 22 || labIsRunning() {
		t.Errorf("%d workers were started; some are left: %v", workers, labIsRunning())
	}
	if scored := result(t, "eval --policy run --episodes 1"+flaky); scored["fingerprint"] != run["fingerprint"] {
		t.Errorf("got %v", scored)
	}
	succeed(t, "render --policy random --set max_steps=1 --out a.gif"+flaky)
	if film, err := gif.DecodeAll(bytes.NewReader(contents(t, "a.gif"))); err != nil || len(film.Image) != 2 {
		t.Errorf("the GIF does not have the start and one step: %v", err)
	}
}

func TestGymMistakesAreNamed(t *testing.T) {
	enterLab(t)
	refused(t, "serve --addr 127.0.0.1:0 --gym CartPole-v1", "Discrete(2)")
	refused(t, "train --gym Sink-v0=lab:Plain", "Sink-v0 is taken")
	refused(t, "eval --policy random --gym A=lab:Plain --gym B=lab:Plain", "choose one with --env")
	refused(t, "envs --gym-timeout 1h --server "+startServer(t, scenario.Builtin()), "give it to wakegym serve")
	refused(t, "train --gym A=lab:limited --envs 256", "max_session_bytes")
	if workers := traces("worker"); len(workers) != 1 {
		t.Errorf("the refusals started %v", workers)
	}
}

func TestGymWorkersEndWithTheProgram(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		t.Run(signal.String(), func(t *testing.T) {
			enterLab(t)
			command := program(t, "eval --gym Lab=lab:Faulty --policy random --first-seed 7 --episodes 1")
			if err := command.Start(); err != nil {
				t.Fatal(err)
			}
			await(t, "the hang", func() bool { return traces("hanging") != nil })
			if err := command.Process.Signal(signal); err != nil || command.Wait() == nil {
				t.Fatalf("the signal does not stop it: %v", err)
			}
			await(t, "the end of its processes", func() bool { return !labIsRunning() })
		})
	}
}
