package dashboard_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/protocol/dashboard"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A batch reports to a board as a session does. Each of its steps takes a millisecond, unless pace is changed.
type batch struct {
	env.Env
	t       testing.TB
	problem env.Problem
	report  *dashboard.Batch
	out     *env.Batch
	actions []float32
	pace    time.Duration
}

// A traffic makes batches for one client.
type traffic struct {
	t          testing.TB
	board      *dashboard.Board
	client     dashboard.Client
	definition env.Definition
}

// simulate runs a test under a clock that moves only when the test sleeps.
func simulate(t *testing.T, test func(traffic)) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // a pool's workers would spin until that clock moves
	synctest.Test(t, func(t *testing.T) {
		board := dashboard.New(nil)
		time.Sleep(time.Second)
		test(traffic{t: t, board: board, definition: envtest.Counter()})
	})
}

func (tr traffic) make(config env.Config) *batch {
	if config.Options == nil && tr.definition.ID == "Counter-v0" {
		config.Options = env.Values{"longest": 15} // a third of the episodes are truncated
	}
	problem, err := tr.definition.Problem(config.Options)
	must(tr.t, err)
	e, tasks, err := pool.Make(problem, config)
	must(tr.t, err)
	return &batch{
		e, tr.t, problem, tr.board.Open(tr.client, problem, config, tasks), env.NewBatch(e),
		make([]float32, config.Size*problem.Spec.Action.Size()), time.Millisecond,
	}
}

func (tr traffic) begin(size int) *batch {
	b := tr.make(env.Config{Size: size})
	b.reset(env.Start{Seeds: env.TrainingSeeds(uint64(time.Now().UnixNano()), size)})
	return b
}

func (b *batch) reset(start env.Start) {
	time.Sleep(b.pace / 100)
	must(b.t, b.Reset(start, b.out))
	b.report.Reset(start, b.out)
}

func (b *batch) step(times int) {
	for range times {
		if b.pace > 0 {
			time.Sleep(b.pace)
		}
		must(b.t, b.Step(b.actions, nil, b.out))
		b.report.Step(b.actions, nil, b.out)
	}
}

func (b *batch) finishEpisodes() {
	for slices.Contains(b.out.Active, true) {
		b.step(1)
	}
}

func (b *batch) close() { b.report.Close(dashboard.Finished) }

// evaluate plays some episodes, and calls meanwhile after each step.
func (tr traffic) evaluate(firstSeed uint64, episodes int, meanwhile func()) evaluation.Score {
	b := tr.make(env.Config{Size: 3, Evaluate: &env.Evaluation{FirstSeed: firstSeed, Episodes: episodes}})
	defer b.close()
	for b.reset(env.Start{}); slices.Contains(b.out.Active, true); meanwhile() {
		b.step(1)
	}
	score, err := evaluation.Of(b.Env)
	must(tr.t, err)
	return score
}

// expect checks each entry's name, state and steps.
func (tr traffic) expect(want ...string) {
	tr.t.Helper()
	var got []string
	for _, e := range tr.board.List(nil).Runs {
		got = append(got, fmt.Sprintf("%s: %s, %d", e.Name, e.State, e.Steps))
	}
	if !slices.Equal(got, want) {
		tr.t.Fatalf("the board lists %q, want %q", got, want)
	}
}

func (tr traffic) curves(number int) *dashboard.Curves {
	return tr.board.List([]int{number}).Runs[number-1].Curves
}

func (tr traffic) expectPoints(got []dashboard.Point, steps int64, score evaluation.Score) {
	tr.t.Helper()
	want := []dashboard.Point{{Steps: steps, Means: []float64{*score.SuccessRate, score.MeanReturn}}}
	if diff := cmp.Diff(want, got); diff != "" {
		tr.t.Error(diff)
	}
}

func TestValidationsAndTestsGoToTheTrainingThatWaitsForThem(t *testing.T) {
	simulate(t, func(tr traffic) {
		tr.make(env.Config{Size: 1}).close() // asks for the spec
		first, second := tr.begin(4), tr.begin(4)
		first.step(10)
		second.step(20)
		score := tr.evaluate(env.FirstValidationSeed, 12, func() {
			second.step(1)
			if listed := tr.board.List(nil); len(listed.Runs) != 2 || len(listed.Waiting) != 0 {
				t.Errorf("a validation shows in %+v", listed)
			}
		})
		tr.expectPoints(tr.curves(1).Validation, 40, score)

		first.step(5)
		first.close()
		test := tr.evaluate(env.FirstTestSeed, 9, func() {})
		tr.evaluate(env.FirstTestSeed, 4, func() {}) // a baseline's
		tr.expectPoints(tr.curves(1).Test, 60, test)
		if c := tr.curves(2); c.Validation != nil || c.Test != nil {
			t.Errorf("the other training has got %+v", c)
		}
	})
}

func TestTwoValidationsAtOnceStayApart(t *testing.T) {
	simulate(t, func(tr traffic) {
		first, second := tr.begin(2), tr.begin(2)
		second.step(5)
		first.step(10)
		var once bool
		var inner evaluation.Score
		outer := tr.evaluate(env.FirstValidationSeed, 12, func() {
			if !once {
				once = true
				second.step(1)
				inner = tr.evaluate(env.FirstValidationSeed, 7, func() {})
			}
		})
		time.Sleep(time.Second)
		tr.expectPoints(tr.curves(1).Validation, 12, inner)
		tr.expectPoints(tr.curves(2).Validation, 20, outer)
	})
}

func TestTheTrainingThatGoesOnFirstClaimsAValidation(t *testing.T) {
	simulate(t, func(tr traffic) {
		first, second := tr.begin(2), tr.begin(2)
		first.step(10)
		second.step(5) // so it looks like the owner of the next validation
		own := tr.evaluate(env.FirstValidationSeed, 12, func() {})
		first.step(1)
		other := tr.evaluate(env.FirstValidationSeed, 7, func() {})
		second.step(1)
		tr.expectPoints(tr.curves(1).Validation, 20, own)
		tr.expectPoints(tr.curves(2).Validation, 10, other)
	})
}

func TestAnEnvironmentThatPlaysWholeEpisodesInPausesJoinsItsTraining(t *testing.T) {
	simulate(t, func(tr traffic) {
		training, side := tr.beginMany(4), tr.make(env.Config{Size: 1, ManualReset: true})
		for range 20 {
			for range 200 {
				stepEach(training, false)
			}
			time.Sleep(200 * time.Millisecond)
			side.reset(env.Start{Options: []env.Values{{"end": 8}}})
			side.finishEpisodes()
		}
		tr.expect("Training 1: training, 16160")
	})
}

func TestALearnerThatStartsInAnothersPauseStaysApart(t *testing.T) {
	simulate(t, func(tr traffic) {
		tr.definition = envtest.Simulator(new(envtest.Usage))
		first, second := tr.begin(1), tr.begin(1)
		first.step(301)
		second.step(301)
		time.Sleep(3 * time.Second) // both update their networks
		tr.expect("Training 1: training, 301", "Training 2: training, 301")
	})
}

func TestHeldOutSeedsMakeAValidationOfAnyBatch(t *testing.T) {
	simulate(t, func(tr traffic) {
		training, reused := tr.begin(2), tr.make(env.Config{Size: 1, ManualReset: true})
		for range 3 {
			training.step(10)
			for episode := range uint64(6) {
				reused.reset(env.Start{Seeds: []uint64{env.FirstValidationSeed + episode}})
				reused.finishEpisodes()
			}
		}
		reused.close()
		tr.expect("Training 1: training, 60")
		elsewhere := traffic{t, dashboard.New(nil), tr.client, tr.definition}
		want := elsewhere.evaluate(env.FirstValidationSeed, 6, func() {})
		for i, steps := range []int64{20, 40, 60} {
			tr.expectPoints(tr.curves(1).Validation[i:i+1], steps, want)
		}
	})
}

func TestAShortBatchInAPauseIsAValidation(t *testing.T) {
	simulate(t, func(tr traffic) {
		training := tr.begin(8)
		for range 3 {
			training.step(10)
			side := tr.begin(2)
			side.step(30)
			if listed := tr.board.List(nil).Runs; len(listed) != 1 {
				t.Errorf("it flashes in %+v", listed)
			}
			side.close()
		}
		tr.expect("Training 1: training, 240")
		if points := tr.curves(1).Validation; len(points) != 3 {
			t.Errorf("the validations are %v", points)
		}
	})
}

func TestEvaluationsWithoutATrainingShareAnEntry(t *testing.T) {
	simulate(t, func(tr traffic) {
		steps := 0
		for range 3 {
			score := tr.evaluate(env.FirstTestSeed, 10, func() {})
			steps += int(math.Round(10 * score.MeanSteps))
		}
		tr.expect(fmt.Sprintf("Evaluation 1: finished, %d", steps))
	})
}

func (tr traffic) beginMany(count int) (batches []*batch) {
	for seed := range uint64(count) {
		b := tr.make(env.Config{Size: 1, ManualReset: true})
		b.pace = 50 * time.Microsecond
		b.reset(env.Start{Seeds: []uint64{seed}})
		batches = append(batches, b)
	}
	return batches
}

// stepEach steps one-slot batches as a vector environment does.
func stepEach(batches []*batch, resetTakesAStep bool) {
	for _, b := range batches {
		if !b.out.Active[0] {
			b.reset(env.Start{})
			if resetTakesAStep {
				continue
			}
		}
		b.step(1)
	}
}

func TestOneSlotSessionsThatStepTogetherAreOneRun(t *testing.T) {
	for _, size := range []int{1, 4, 100} {
		for _, resetTakesAStep := range []bool{false, true} {
			simulate(t, func(tr traffic) {
				slow, fast := tr.beginMany(size), tr.beginMany(size)
				for began := time.Now(); time.Since(began) < 4*time.Second; time.Sleep(5 * time.Millisecond) {
					stepEach(slow, resetTakesAStep)
					stepEach(fast, resetTakesAStep)
					stepEach(fast, resetTakesAStep)
				}
				runs := tr.board.List(nil).Runs
				if len(runs) != 2 || !strings.HasPrefix(runs[0].Detail, fmt.Sprint(size, " slot")) ||
					!resetTakesAStep && 3*min(runs[0].Steps, runs[1].Steps) != runs[0].Steps+runs[1].Steps {
					t.Errorf("two agents of %d sessions each are listed as %+v", size, runs)
				}
			})
		}
	}
}

func TestManyWorkersAtTheirOwnPaceAreOneRun(t *testing.T) {
	simulate(t, func(tr traffic) {
		workers, random := tr.beginMany(40), env.NewRandom("turns", 0)
		for range 60_000 {
			stepEach([]*batch{workers[int(40*random.Float64()*random.Float64())]}, false)
		}
		time.Sleep(time.Second)
		tr.expect("Training 1: training, 60000")
	})
}

func TestASessionForEachEpisodeIsOneRun(t *testing.T) {
	simulate(t, func(tr traffic) {
		for range 100 {
			b := tr.make(env.Config{Size: 1, ManualReset: true})
			b.reset(env.Start{Options: []env.Values{{"end": 3}}})
			b.finishEpisodes()
			b.close()
		}
		tr.expect("Training 1: training, 300")
		time.Sleep(2 * time.Second)
		tr.expect("Training 1: finished, 300")
	})
}

func TestANameJoinsAndAnIDSeparates(t *testing.T) {
	simulate(t, func(tr traffic) {
		for _, id := range []string{"a", "b", "a"} {
			tr.client = dashboard.Client{Run: "mine", RunID: id}
			b := tr.begin(2)
			b.step(20)
			b.close()
		}
		tr.expect("mine: finished, 80", "mine: finished, 40")
		training := tr.begin(2)
		training.step(1)
		score := tr.evaluate(env.FirstValidationSeed, 5, func() { training.step(1) })
		tr.expectPoints(tr.curves(1).Validation, 82, score)
	})
}

func TestTheStateAndTheSpeedFollowTheTraffic(t *testing.T) {
	simulate(t, func(tr traffic) {
		b := tr.begin(2)
		tr.expect()
		for _, pace := range []time.Duration{10 * time.Millisecond, 50 * time.Millisecond} {
			var speed float64
			for b.pace = pace; b.pace == pace && math.Abs(speed*pace.Seconds()-2) > 0.05; {
				b.step(int(time.Second / pace))
				speed = tr.board.List(nil).Runs[0].Speed
				if tr.board.List(nil).Runs[0].Seconds > 10 {
					t.Fatalf("at a step of two slots every %v, the speed is still %v", pace, speed)
				}
			}
		}
		state := func() dashboard.State { return tr.board.List(nil).Runs[0].State }
		tr.evaluate(env.FirstValidationSeed, 30, func() {
			if time.Sleep(time.Second); state() != dashboard.Training {
				t.Fatalf("during a long validation it is %s", state())
			}
		})
		time.Sleep(time.Minute)
		paused := state()
		b.step(1)
		resumed := state()
		b.report.Close(dashboard.Lost)
		if paused != dashboard.Paused || resumed != dashboard.Training || state() != dashboard.Lost {
			t.Errorf("it is %s, %s and %s", paused, resumed, state())
		}
	})
}

func TestOnlyTheLatestFinishedRunsStay(t *testing.T) {
	simulate(t, func(tr traffic) {
		tr.begin(2).step(1)
		for range 70 {
			b := tr.begin(2)
			b.step(25)
			b.close()
		}
		if runs := tr.board.List(nil).Runs; len(runs) != 51 || runs[0].Number != 1 || runs[1].Number != 22 {
			t.Errorf("%d runs are listed, and the second is %+v", len(runs), runs[1])
		}
	})
}

func TestALongCurveIsBoundedAndKeepsItsShape(t *testing.T) {
	simulate(t, func(tr traffic) {
		const half = 20_000
		b := tr.make(env.Config{Size: 1, ManualReset: true})
		for episode := range 2 * half {
			// The first half is cut short by the agent after one step, and the second succeeds in two.
			b.reset(env.Start{Options: []env.Values{{"end": 2}}})
			b.step(1 + episode/half)
		}
		points := tr.curves(1).Training
		if len(points) < 100 || len(points) > 256 || points[len(points)-1].Steps != 3*half {
			t.Fatalf("the curve has %d points, and ends at %v", len(points), points[len(points)-1])
		}
		for _, p := range points {
			if p.Steps <= half && !slices.Equal(p.Means, []float64{0, 1}) ||
				p.Steps > half+512 && !slices.Equal(p.Means, []float64{1, 2}) {
				t.Errorf("the curve has %v", p)
			}
		}
	})
}

func TestAnUnwatchedStepAllocatesNothing(t *testing.T) {
	for _, size := range []int{1, 64} {
		tr := traffic{t, dashboard.New(nil), dashboard.Client{Run: "named"}, envtest.Simulator(new(envtest.Usage))}
		b := tr.begin(size)
		b.pace = 0
		b.step(5000)
		const runs = 5 // The count covers the whole process, and the runtime allocates now and then.
		bare := testing.AllocsPerRun(runs, func() {
			for range 1000 {
				must(t, b.Step(b.actions, nil, b.out))
			}
		})
		b.reset(env.Start{})
		if added := testing.AllocsPerRun(runs, func() { b.step(1000) }) - bare; added > 0 {
			t.Errorf("1,000 steps of %d slots allocate %v times", size, added)
		}
	}
}

// BenchmarkReport times what the dashboard adds to an unwatched step, in which one slot of 50 ends its episode.
func BenchmarkReport(b *testing.B) {
	for _, size := range []int{1, 1024} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			tr := traffic{b, dashboard.New(nil), dashboard.Client{Run: "named"}, envtest.Simulator(new(envtest.Usage))}
			batch := tr.begin(size)
			outs := make([]*env.Batch, 50)
			for i := range outs {
				outs[i] = env.NewBatch(batch)
				copy(outs[i].Active, batch.out.Active)
				for slot := i; slot < size; slot += len(outs) {
					outs[i].Truncated[slot] = true
					outs[i].FinalInfo = append(outs[i].FinalInfo, make([]float64, batch.Spec().Info.Size())...)
				}
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				batch.report.Step(batch.actions, nil, outs[i%len(outs)])
			}
		})
	}
}
