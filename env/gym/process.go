package gym

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

var (
	//go:embed keeper.py
	keeperSource string
	//go:embed worker.py
	workerSource string
)

// bootstrap runs the sources on the first line of its input, so that no file is written. Without the current folder
// on its path, a user's signal.py or select.py cannot stand in for the library's.
const bootstrap = `import sys
sys.path = [p for p in sys.path if p]
import json
for source in json.loads(sys.stdin.buffer.readline()):
    exec(compile(source, "<wakegym worker>", "exec"), {"__name__": "__main__"})`

// killLimit is how long the keeper has to end the worker and all that it started.
const killLimit = 5 * time.Second

// A process is a Python interpreter that leads a session of its own. It forks into a keeper and a worker.
type process struct {
	command  *exec.Cmd
	requests *os.File
	pipe     *os.File      // of the replies
	replies  *bufio.Reader // reads pipe
	output   *output
	// ended is closed when no process is left, and output is complete.
	ended chan struct{}
}

// startProcess starts Python with the id as an argument, for those who read a list of processes.
func startProcess(python, id string, log io.Writer) (*process, error) {
	p := &process{command: exec.Command(python, "-c", bootstrap, id), output: &output{log: log}}
	// Several workers run at once, so each would be slowed by a thread for every core.
	threads := fmt.Sprint("OMP_NUM_THREADS=", max(1, runtime.GOMAXPROCS(0)/testSlots()))
	p.command.Env = append([]string{threads}, os.Environ()...)
	if err := leadSession(p.command); err != nil {
		return nil, err
	}
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	pipe, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, requests.Close())
	}
	defer stdout.Close()
	p.command.Stdin, p.command.Stdout, p.command.Stderr, p.command.WaitDelay = stdin, stdout, p.output, time.Second
	if err := p.command.Start(); err != nil {
		err = fmt.Errorf("%w; set %s to a Python that has gymnasium", err, PythonVariable)
		return nil, errors.Join(err, requests.Close(), pipe.Close())
	}
	p.requests, p.pipe, p.replies, p.ended = requests, pipe, bufio.NewReader(pipe), make(chan struct{})
	go func() {
		_ = p.command.Wait()         // the keeper always ends by its own signal
		killGroup(p.command.Process) // in case that it was another's
		close(p.ended)
	}()
	return p, nil
}

// sources returns the line that bootstrap reads.
func sources() []byte {
	line, _ := json.Marshal([]string{keeperSource, workerSource}) // strings cannot fail
	return append(line, '\n')
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// await returns when the process has ended, or after the limit.
func (p *process) await(limit time.Duration) {
	select {
	case <-p.ended:
	case <-time.After(limit):
	}
}

// kill has the keeper end the worker at once, and waits for that. Any goroutine may call it, any number of times.
func (p *process) kill() {
	p.requests.Close()
	p.await(killLimit)
	if !p.hasEnded() {
		killGroup(p.command.Process)
		p.await(killLimit)
	}
	p.pipe.Close()
}
