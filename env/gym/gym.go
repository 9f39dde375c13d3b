// Package gym makes a task of a Gymnasium environment, which runs in Python worker processes.
//
// A worker holds one instance, and knows only how to make, reset, step and render it. Batches, autoreset, the
// step limit and scoring are those of any other task. Such a simulator need not repeat an episode, so its spec
// is [env.Spec.Inexact].
package gym

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
)

const (
	// PythonVariable names the environment variable that holds the interpreter.
	PythonVariable = "WAKEGYM_PYTHON"
	// DefaultTimeout is long, because a step of a flow solver can take minutes.
	DefaultTimeout = 10 * time.Minute
	// startFactor is how many timeouts the making of an environment may take.
	startFactor = 10
	// unlimitedSteps ends the episodes of an environment that declares no time limit.
	unlimitedSteps = 10_000
	testEpisodes   = 20
)

// A Config says how to run a simulator. The zero value is ready.
type Config struct {
	// Dir is where modules are looked for first. By default it is the current folder.
	Dir string
	// Timeout is how long a reset, a step or a picture may take before it counts as a hang.
	Timeout time.Duration
	// Log, unless nil, gets all that the workers print, from several goroutines at once.
	Log io.Writer
	// Remark, unless nil, gets notes for the user.
	Remark func(text string)
}

// A target says how a worker makes its environment.
type target struct {
	ID       string `json:"id"`
	Module   string `json:"module"`
	Function string `json:"function"`
	Dir      string `json:"dir"`
}

// parse reads ID, module:ID or ID=module:function.
func parse(declaration string) (t target, ok bool) {
	id, maker, hasMaker := strings.Cut(declaration, "=")
	if hasMaker {
		t.ID = id
		t.Module, t.Function, _ = strings.Cut(maker, ":")
		ok = t.Module != "" && regexp.MustCompile(`^[\pL\w]+$`).MatchString(t.Function)
	} else if t.Module, t.ID, ok = strings.Cut(id, ":"); !ok {
		t, ok = target{ID: id}, true
	}
	return t, ok && len(t.ID) <= 64 && regexp.MustCompile(`^(\w[\w-]*/)?\w[\w.-]*$`).MatchString(t.ID)
}

// ID returns the id that a declaration gives its environment.
func ID(declaration string) string {
	t, _ := parse(declaration)
	return t.ID
}

type options struct {
	MaxSteps int `option:"max_steps" range:"0 1e9" help:"the step at which an episode is truncated; 0 stands for the simulator's own time limit, or 10,000 if it declares none"`
}

// Define returns the definition of the environment that is declared as ID, as module:ID if importing that module
// registers it with Gymnasium, or as ID=module:function. Python starts when a problem is first prepared. The
// workers end when stop is called, or with this process.
func Define(declaration string, config Config) (d env.Definition, stop func(), err error) {
	t, ok := parse(declaration)
	if !ok {
		return d, nil, fmt.Errorf("a simulator is declared as ID or ID=module:function, with an id like Wake-v0, not as %s",
			errtext.Show(declaration))
	}
	if t.Dir, err = filepath.Abs(config.Dir); err != nil {
		return d, nil, err
	}
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	s := newSimulator(t, cmp.Or(os.Getenv(PythonVariable), "python3"), config)
	d = env.DefineProblem(t.ID, "a Gymnasium environment, run in Python", options{}, s.prepare)
	d.TestEpisodes, d.TestSlots = testEpisodes, testSlots()
	return d, s.stop, nil
}

// testSlots returns the most workers that an evaluation uses. They may wait rather than compute, so there can be
// more than cores.
func testSlots() int { return min(max(runtime.GOMAXPROCS(0), 4), testEpisodes/2) }

func (s *simulator) prepare(o options, assets env.Assets) (env.Problem, error) {
	l, err := s.layout.Get(assets.Context(), s.probe)
	if err != nil {
		return env.Problem{}, err
	}
	spec := l.spec
	spec.MaxSteps = cmp.Or(o.MaxSteps, l.MaxSteps, unlimitedSteps)
	if o.MaxSteps == 0 && l.MaxSteps == 0 {
		s.remarkOnce(fmt.Sprintf("%s declares no time limit, so an episode that it does not end itself "+
			"is truncated after %d steps; the option max_steps changes that", s.ID, unlimitedSteps))
	}
	p := env.NewProblem(spec, func() *task { return newTask(assets.Context(), s, l, spec) })
	p.Drawable, p.Digest, p.Bytes = l.Draws, l.digest(), l.Bytes
	return p, nil
}
