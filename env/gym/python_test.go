//go:build clients && unix

package gym_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/gym"
	"github.com/wakegym/wakegym/env/pool"
)

// A lab is one simulator of testdata/lab.py, in a folder of its own.
type lab struct {
	testing.TB
	env.Definition
	dir  string
	stop func()
}

func newLab(t testing.TB, declaration string, config gym.Config) *lab {
	config.Dir = t.TempDir()
	l := &lab{TB: t, dir: config.Dir}
	l.must(os.CopyFS(l.dir, os.DirFS("testdata")))
	var err error
	l.Definition, l.stop, err = gym.Define(declaration, config)
	l.must(err)
	t.Cleanup(l.stop)
	return l
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

// begin returns a batch without autoreset, whose slots are reset with the seeds.
func (l *lab) begin(options env.Values, seeds ...uint64) (*pool.Pool, *env.Batch) {
	l.Helper()
	problem, err := l.Problem(options)
	l.must(err)
	_, p, err := pool.Make(problem, env.Config{Size: len(seeds), ManualReset: true})
	l.must(err)
	l.Cleanup(func() { p.Close() })
	out := env.NewBatch(p)
	l.must(p.Reset(env.Start{Seeds: seeds}, out))
	if out.Failures != nil {
		l.Fatal(out.Failures)
	}
	return p, out
}

// step gives every slot the same action, or zeros.
func (l *lab) step(p *pool.Pool, out *env.Batch, action ...float32) {
	l.Helper()
	action = append(action, make([]float32, p.Spec().Action.Size()-len(action))...)
	l.must(p.Step(slices.Repeat(action, p.Size()), nil, out))
}

// traces returns the ids of the processes that have left a trace of that kind.
func (l *lab) traces(kind string) (pids []int) {
	files, _ := filepath.Glob(filepath.Join(l.dir, kind+"-*"))
	for _, file := range files {
		pid, _ := strconv.Atoi(strings.TrimPrefix(filepath.Base(file), kind+"-"))
		pids = append(pids, pid)
	}
	return pids
}

func (l *lab) checkNoneLeft() {
	l.Helper()
	for _, pid := range slices.Concat(l.traces("worker"), l.traces("child")) {
		if syscall.Kill(pid, 0) == nil {
			l.Errorf("process %d is left", pid)
		}
	}
}

func (l *lab) checkText(text string, parts ...string) {
	l.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			l.Errorf("there is no %q in: %s", part, text)
		}
	}
}

func TestPendulumPlaysAsItDoesInPython(t *testing.T) {
	t.Parallel()
	const script = `import gymnasium, numpy, sys
env = gymnasium.make("Pendulum-v1")
env.reset(seed=int(sys.argv[1]))
steps = [env.step(numpy.float32([k % 7 - 3])) for k in range(200)]
print([*steps[-1][0].tolist(), float(sum(step[1] for step in steps))])`
	python := cmp.Or(os.Getenv(gym.PythonVariable), "python3")
	l := newLab(t, "Pendulum-v1", gym.Config{})
	printed, err := exec.Command(python, "-c", script, fmt.Sprint(env.FirstTestSeed)).Output()
	l.must(err)
	var want []float64
	l.must(json.Unmarshal(printed, &want))

	p, out := l.begin(nil, env.FirstTestSeed)
	for k := range 200 {
		l.step(p, out, float32(k%7-3))
	}
	got := []float64{float64(out.Obs[0]), float64(out.Obs[1]), float64(out.Obs[2]), p.Return(0)}
	if fmt.Sprintf("%.9g", got) != fmt.Sprintf("%.9g", want) || !out.Truncated[0] {
		t.Errorf("got %v and truncated %v, want %v", got, out.Truncated, want)
	}
	if _, err := p.Snapshot(nil); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a snapshot gives %v", err)
	}
}

func TestSpacesAndInfoAreFlattened(t *testing.T) {
	t.Parallel()
	l := newLab(t, "Lab=lab:Nested", gym.Config{})
	p, out := l.begin(nil, 0)
	spec := p.Spec()
	l.step(p, out, 7, 1, -7, 5.5)
	l.step(p, out, 7, 1, -7, 5.5)
	for got, want := range map[string]string{
		spec.Observation.String(): "echo[2,2] state_0[3] state_1[2] state_2[4]",
		spec.Action.String():      "action_0[] action_1[] action_2[] action_3[]",
		spec.Info.String():        "seed[] count[] drag[] effort[] gap[] success[]",

		fmt.Sprint(spec.Action[3].Low, spec.Action[3].High, spec.Metrics): "5 6 [{effort effort false}]",
		fmt.Sprint(out.Obs): "[0.1 1 0.1 5.5 0 0 1 0 1 0 1 1 0]",
		fmt.Sprint(out.Info, out.Reward, out.Terminated): "[0 7 1.5 4 0 1] [0.25] [true]",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	l.must(env.CheckRows(spec.Observation, out.Obs))

	l.must(p.Reset(env.Start{Seeds: []uint64{1}}, out))
	l.step(p, out)
	l.step(p, out)
	l.checkText(fmt.Sprint(out.Failures), `no finite number for the score "effort"`)
}

func TestTheStepLimit(t *testing.T) {
	t.Parallel()
	l := newLab(t, "Lab=lab.py:limited", gym.Config{})
	for maxSteps, want := range map[int]int{0: 3, 2: 2, 4: 4, 9: 5} {
		p, out := l.begin(env.Values{"max_steps": maxSteps}, 0)
		steps := 0
		for ; out.Active[0]; steps++ {
			l.step(p, out)
		}
		if steps != want || !out.Truncated[0] {
			t.Errorf("max_steps=%d: the episode has %d steps, want %d and a truncation", maxSteps, steps, want)
		}
		p.Close()
	}
	l.stop()
	if workers := l.traces("worker"); len(workers) != 1 || !slices.Equal(workers, l.traces("closed")) {
		t.Errorf("four batches in a row took the workers %v, and %v were closed", workers, l.traces("closed"))
	}
	l.checkNoneLeft()
}

func TestASimulatorWithShortSeedsKeepsItsTestHeldOut(t *testing.T) {
	for _, class := range []string{"Legacy", "Modulo"} {
		t.Run(class, func(t *testing.T) {
			t.Parallel()
			l := newLab(t, "Lab=lab:"+class, gym.Config{})
			p, out := l.begin(nil, 0)
			drawn := map[float32]bool{}
			for _, seed := range []uint64{0, env.FirstValidationSeed, env.FirstTestSeed, env.FirstTestSeed} {
				l.must(p.Reset(env.Start{Seeds: []uint64{seed}}, out))
				drawn[out.Obs[1]] = true
			}
			if len(drawn) != 3 || out.Failures != nil {
				t.Errorf("three seeds give the episodes %v, and failures %v", drawn, out.Failures)
			}
		})
	}
}

func TestWhatIsPrintedOnlyReachesTheLog(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	l := newLab(t, "Lab=lab:Loud", gym.Config{Log: &log})
	p, out := l.begin(nil, 0)
	l.step(p, out)
	if out.Failures != nil || out.Obs[0] != 1 {
		t.Errorf("got %+v", out)
	}
	p.Close()
	l.stop()
	if text := log.String(); len(text) < 2e6 || strings.Count(text, "from C\nfrom a child") != 2 {
		t.Errorf("the log has %d bytes, and ends in %q", len(text), text[max(0, len(text)-50):])
	}
}

func TestWorkersStepSideBySide(t *testing.T) {
	t.Parallel()
	l := newLab(t, "Lab=lab:Meeting", gym.Config{Timeout: time.Minute})
	p, out := l.begin(nil, 5, 5, 5, 5, 5)
	if l.step(p, out); out.Failures != nil {
		t.Error(out.Failures)
	}
}

func TestAFaultFailsItsSlotAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	l := newLab(t, "Lab=lab:Faulty", gym.Config{Timeout: 3 * time.Second})
	p, out := l.begin(nil, 0)
	const frame = `lab.py", line`
	for seed, parts := range map[uint64][]string{
		1: {"Traceback", frame, "RuntimeError: the solver diverged", "residual 1e30  [2J"},
		2: {"element 1 of its observation is NaN"},
		3: {"its reward is +Inf"},
		4: {"has the shape (3,), and its space (2,)"},
		5: {"died", frame, "Segmentation fault"},
		6: {"died", "status 3"},
		7: {"hangs", "--gym-timeout", frame},
		8: {frame, "SystemExit: no licence"},
		9: {"step must return"},
	} {
		l.must(p.Reset(env.Start{Seeds: []uint64{seed}}, out))
		l.step(p, out)
		where := fmt.Sprintf("Lab failed in step 1 after reset(seed=%d)", seed)
		l.checkText(fmt.Sprint(out.Failures), append(parts, where)...)
		l.checkNoneLeft()
	}
}

func TestAHangEndsWhenItsUserLeaves(t *testing.T) {
	t.Parallel()
	l := newLab(t, "Lab=lab:Faulty", gym.Config{})
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	l.Assets = l.Assets.WithContext(ctx)
	p, out := l.begin(nil, 7)
	go func() {
		for ctx.Err() == nil && l.traces("hanging") == nil {
			time.Sleep(10 * time.Millisecond)
		}
		leave()
	}()
	if err := p.Step([]float32{0}, nil, out); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	l.checkNoneLeft()
}

func TestAPictureLeavesTheEpisodeAlone(t *testing.T) {
	t.Parallel()
	l := newLab(t, "Lab=lab:limited", gym.Config{})
	p, out := l.begin(nil, 0)
	problem, _ := l.Problem(nil)
	viewer, err := pool.NewViewer(problem)
	l.must(err)
	for step := 1; step <= 3; step++ {
		l.step(p, out)
		episode, err := p.Episode(0)
		if step == 2 {
			l.checkText(fmt.Sprint(err), "no display")
			continue
		}
		l.must(cmp.Or(err, viewer.Seek(episode)))
		picture := viewer.Scene().Image
		if picture.Bounds() != image.Rect(0, 0, 4, 3) || picture.At(3, 2) != (color.RGBA{uint8(10 * step), 0, 255, 255}) ||
			viewer.Steps() != step || viewer.Return() != float64(step) {
			t.Errorf("step %d is shown as step %d: %v", step, viewer.Steps(), picture)
		}
	}
	if workers := l.traces("worker"); len(workers) != 1 {
		t.Errorf("drawing took the workers %v", workers)
	}
}

func TestAChangedSourceIsNotMixedIn(t *testing.T) {
	t.Parallel()
	l := newLab(t, "Lab=lab:Plain", gym.Config{})
	problem, err := l.Problem(nil)
	l.must(err)
	l.begin(nil, 0)
	source, err := os.ReadFile(filepath.Join(l.dir, "lab.py"))
	l.must(cmp.Or(err, os.WriteFile(filepath.Join(l.dir, "lab.py"), append(source, "\nx = 1\n"...), 0o600)))
	task := problem.NewTask()
	task.Reset(0, nil)
	l.checkText(fmt.Sprint(env.Err(task)), "have changed")
}

func TestWhatCannotBeRunIsRefusedByName(t *testing.T) {
	for declaration, want := range map[string]string{
		"Lab=lab:discrete":  "the action[1] is Discrete(2)",
		"Lab=lab:unbounded": "Box(0.0, inf, (1,), float32), and wakegym needs finite bounds",
		"Lab=lab:text":      "the observation['log'] is Text(",
		"Lab=lab:missing":   "no function missing",
		"Lab=missing:make":  "no module missing",
		"Pendulus-v1":       "Did you mean: `Pendulum`?",
	} {
		t.Run(declaration, func(t *testing.T) {
			t.Parallel()
			l := newLab(t, declaration, gym.Config{})
			_, err := l.Problem(nil)
			l.checkText(fmt.Sprint(err), want)
			l.checkNoneLeft()
		})
	}
}

func BenchmarkPendulum(b *testing.B) {
	for _, slots := range []int{1, 4} {
		b.Run(fmt.Sprint("envs=", slots), func(b *testing.B) {
			l := newLab(b, "Pendulum-v1", gym.Config{})
			e, err := pool.Local(env.Registry{l.Definition})(env.Config{ID: l.ID, Size: slots})
			l.must(err)
			defer e.Close()
			out, actions := env.NewBatch(e), make([]float32, slots)
			l.must(e.Reset(env.Start{}, out))
			for b.Loop() {
				l.must(e.Step(actions, nil, out))
			}
			b.ReportMetric(float64(b.N*slots)/b.Elapsed().Seconds(), "steps/s")
		})
	}
}
