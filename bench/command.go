package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol/client"
)

// command runs an outside agent, without a shell.
func (r Run) command(ctx context.Context, c *Cell, remote client.Client, log io.Writer) error {
	options, _ := json.Marshal(c.train.Spec.Options) // resolved options are finite
	evalOptions, _ := json.Marshal(c.test.Spec.Options)
	var tests []env.Values
	for _, test := range c.tests {
		tests = append(tests, test.test.Spec.Options)
	}
	evalSweep, _ := json.Marshal(tests)
	command := exec.Command(r.program(c.command[0]), c.command[1:]...)
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = r.Dir, log, log, time.Second
	command.Env = append(command.Environ(),
		"WAKEGYM_SERVER="+remote.URL,
		"WAKEGYM_TOKEN="+remote.Token,
		"WAKEGYM_SCENARIO="+c.scenario,
		"WAKEGYM_ENV="+c.train.Spec.ID,
		"WAKEGYM_OPTIONS="+string(options),
		"WAKEGYM_EVAL_OPTIONS="+string(evalOptions),
		"WAKEGYM_EVAL_SWEEP="+string(evalSweep),
		fmt.Sprint("WAKEGYM_SEED=", c.scatteredSeed),
		fmt.Sprint("WAKEGYM_TRAINING_SEED=", c.seed),
		fmt.Sprint("WAKEGYM_STEPS=", c.steps),
		fmt.Sprint("WAKEGYM_VALIDATION_STEPS=", c.allowance()),
		fmt.Sprint("WAKEGYM_EPISODES=", c.episodes.Episodes),
		fmt.Sprint("GOMAXPROCS=", runtime.GOMAXPROCS(0)),
		fmt.Sprint("OMP_NUM_THREADS=", openMPThreads()),
	)
	if err := runInGroup(ctx, command); err != nil {
		return fmt.Errorf("%s: %w", c.command[0], err)
	}
	return nil
}

// openMPThreads returns the cell's share of the cores, or what the user has asked for if that is less.
func openMPThreads() int {
	asked, err := strconv.Atoi(os.Getenv("OMP_NUM_THREADS"))
	if err != nil || asked < 1 {
		return runtime.GOMAXPROCS(0)
	}
	return min(asked, runtime.GOMAXPROCS(0))
}
