package cli_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol/client"
)

// serveOnCore starts a server in a process that has only that core.
func serveOnCore(b *testing.B, core int) (url string) {
	self, _ := os.Executable()
	command := exec.Command("taskset", "--cpu-list", fmt.Sprint(core), self, "serve", "--addr=127.0.0.1:0",
		"--exit-with-stdin")
	command.Env = append(os.Environ(), asProgram+"=1")
	stdin, _ := command.StdinPipe()
	stdout, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		b.Skip(err)
	}
	b.Cleanup(func() {
		stdin.Close()
		_ = command.Wait()
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		b.Skipf("no server starts on core %d", core)
	}
	return strings.TrimSpace(strings.TrimPrefix(line, "listening on "))
}

// BenchmarkTwoServers steps a batch of Cylinder-v0 on a server with one core, and on two such. The client shares their
// cores. The two take turns, so that both meet the same state of the machine.
func BenchmarkTwoServers(b *testing.B) {
	first, second := serveOnCore(b, 0), serveOnCore(b, 1)
	for _, slots := range []int{16, 64} {
		b.Run(fmt.Sprint(slots), func(b *testing.B) { compareServers(b, first, second, slots) })
	}
}

func compareServers(b *testing.B, first, second string, slots int) {
	const stepsPerTurn = 10
	var turns []func() time.Duration
	for _, url := range []string{first, first + "," + second} {
		e, err := client.Client{URL: url}.Make(env.Config{ID: "Cylinder-v0", Size: slots})
		if err != nil {
			b.Fatal(err)
		}
		defer e.Close()
		out, actions := env.NewBatch(e), make([]float32, slots)
		err = e.Reset(env.Start{Seeds: env.TrainingSeeds(0, slots)}, out)
		turns = append(turns, func() time.Duration {
			began := time.Now()
			for i := 0; i < stepsPerTurn && err == nil; i++ {
				err = e.Step(actions, nil, out)
			}
			if err != nil {
				b.Fatal(err)
			}
			return time.Since(began)
		})
	}
	var one, two time.Duration
	for b.Loop() {
		one, two = one+turns[0](), two+turns[1]()
	}
	steps := float64(b.N * slots * stepsPerTurn)
	b.ReportMetric(steps/one.Seconds(), "steps/s-on-one")
	b.ReportMetric(steps/two.Seconds(), "steps/s-on-two")
	b.ReportMetric(one.Seconds()/two.Seconds(), "speedup")
}
