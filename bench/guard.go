package bench

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
)

// A budgetGuard sits in a cell's server and holds every agent, ours or not, to
// the same terms: training within the budget, validation within its allowance,
// and then each test, once. It takes the result from what it sees, not
// from the agent.
type budgetGuard struct {
	cell  *Cell
	began time.Time

	mutex sync.Mutex // guards the rest: an agent may open many batches
	// training holds what the agent has done before its tests.
	training Result
	// validated is the latest validation, which the next may continue.
	validated evaluation.Score
	// tests holds each one that has begun.
	tests map[*Cell]*testState
}

// A testState is a test that has begun. It is played in one piece, unless an inexact simulator fails in it.
type testState struct {
	tested
	// parts holds the score of the episodes so far.
	parts []evaluation.Score
	// scored is the number of those episodes, and playing is set while a batch plays the next ones.
	scored  int
	playing bool
}

// admits tells whether those episodes may be played next, out of the whole test's. The state may be nil.
func (t *testState) admits(episodes, whole env.Evaluation) bool {
	if t == nil {
		return episodes == whole
	}
	return !t.playing && episodes.FirstSeed == whole.FirstSeed+uint64(t.scored) &&
		t.scored+episodes.Episodes <= whole.Episodes
}

func newGuard(c *Cell) *budgetGuard {
	return &budgetGuard{cell: c, began: time.Now(), tests: map[*Cell]*testState{}}
}

// result returns what the guard has seen of a test, and of the training before it.
func (g *budgetGuard) result(test *Cell) Result {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	result := g.training
	if state := g.tests[test]; state != nil {
		result.tested = state.tested
	}
	return result
}

// endTraining returns what the guard has seen of a training that has just ended.
func (g *budgetGuard) endTraining() Result {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.training.Seconds = time.Since(g.began).Seconds()
	return g.training
}

// A usage counts what an agent has seen before its test.
type usage struct {
	Steps           int `json:"steps"`
	ValidationSteps int `json:"validation_steps"`
	// UnusedResets counts the episodes that a reset began and no step followed.
	UnusedResets int `json:"unused_resets"`
}

func (u usage) plus(times int, other usage) usage {
	return usage{
		Steps:           u.Steps + times*other.Steps,
		ValidationSteps: u.ValidationSteps + times*other.ValidationSteps,
		UnusedResets:    u.UnusedResets + times*other.UnusedResets,
	}
}

// wrap returns the batch that an agent gets in place of the one that it made.
func (g *budgetGuard) wrap(config env.Config, e env.Env) (env.Env, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	episodes := config.Evaluate
	b := &guardedBatch{Env: e, guard: g, fresh: make([]bool, e.Size()), active: make([]bool, e.Size())}
	b.scored, b.capacity = episodes != nil, e.Size()
	if b.scored {
		b.capacity = min(e.Size(), episodes.Episodes)
	}
	var err error
	switch got := e.Spec().Identity; {
	case episodes != nil && slices.ContainsFunc(g.cell.tests, g.admitting(*episodes)):
		b.test, err = g.beginTest(got, *episodes)
	case len(g.tests) > 0:
		err = errTesting()
	case episodes != nil && !isValidation(*episodes):
		err = env.Errorf(env.BadValue,
			"evaluate: this benchmark cell allows the validation list, or %d episodes from seed %d",
			g.cell.episodes.Episodes, g.cell.episodes.FirstSeed)
	case got.Fingerprint != g.cell.train.Spec.Fingerprint:
		err = errOtherProblem(g.cell.train, got)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

// admitting returns the function that tells whether a test admits those episodes. The caller holds the mutex.
func (g *budgetGuard) admitting(episodes env.Evaluation) func(test *Cell) bool {
	return func(test *Cell) bool { return g.tests[test].admits(episodes, g.cell.episodes) }
}

// beginTest returns the test of that problem, among those that admit the episodes. The caller holds the mutex.
func (g *budgetGuard) beginTest(got env.Identity, episodes env.Evaluation) (*testState, error) {
	waiting := filtered(g.cell.tests, g.admitting(episodes))
	poses := func(test *Cell) bool { return test.test.Spec.Fingerprint == got.Fingerprint }
	i := slices.IndexFunc(waiting, poses)
	switch {
	case i < 0 && slices.ContainsFunc(g.cell.tests, poses):
		return nil, errTesting()
	case i < 0:
		return nil, errOtherProblem(waiting[0].test, got)
	case len(g.tests) == 0:
		g.training.Seconds = time.Since(g.began).Seconds()
	}
	state := cmp.Or(g.tests[waiting[i]], new(testState))
	state.playing, g.tests[waiting[i]] = true, state
	return state, nil
}

func errOtherProblem(want env.Problem, got env.Identity) error {
	return env.Errorf(env.BadOption, "this benchmark cell needs %s here, not %s", want.Spec.Identity, got)
}

func isValidation(e env.Evaluation) bool {
	return e.FirstSeed >= env.FirstValidationSeed && e.FirstSeed+uint64(e.Episodes) <= env.FirstTestSeed
}

func errTesting() error {
	return env.Errorf(env.BadState,
		"this benchmark cell has begun its test episodes, after which nothing else is allowed")
}

// charge adds to the agent's usage, unless that would pass a limit.
func (g *budgetGuard) charge(cost usage) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	used, budget, allowance := g.training.usage, g.cell.steps, g.cell.allowance()
	total := used.plus(1, cost)
	switch {
	case len(g.tests) > 0:
		return errTesting()
	case total.Steps > budget:
		return env.Errorf(env.LimitExceeded,
			"this benchmark cell has used %d of its budget of %d transitions, and this step needs %d",
			used.Steps, budget, cost.Steps)
	case total.ValidationSteps > allowance:
		return env.Errorf(env.LimitExceeded,
			"this benchmark cell has used %d of its allowance of %d validation transitions, and this step needs %d",
			used.ValidationSteps, allowance, cost.ValidationSteps)
	case total.Steps+total.UnusedResets > budget+allowance:
		return env.Errorf(env.LimitExceeded,
			"this would make %d transitions and %d resets without a step; in this benchmark cell %d such resets "+
				"are free, and the rest count against the budget of %d",
			total.Steps, total.UnusedResets, allowance, budget)
	}
	g.training.usage = total
	return nil
}

// add takes in the score of the next episodes, which may complete the whole test.
func (t *testState) add(score evaluation.Score, spec env.Spec, whole env.Evaluation) {
	t.parts, t.scored, t.playing = append(t.parts, score), t.scored+score.Episodes, false
	switch {
	case t.scored < whole.Episodes:
	case len(t.parts) == 1:
		t.Score = &score
	default:
		t.Score = new(evaluation.Join(spec.AllMetrics(), t.parts))
	}
}

// addValidation adds a point to the learning curve, or to its last point if the validation was played in parts.
// The caller holds the mutex.
func (g *budgetGuard) addValidation(score evaluation.Score, spec env.Spec) {
	curve, last := g.training.Curve, g.validated
	if n := len(curve); n > 0 && curve[n-1].Steps == g.training.Steps &&
		score.FirstSeed == last.FirstSeed+uint64(last.Episodes) {
		curve, score = curve[:n-1], evaluation.Join(spec.AllMetrics(), []evaluation.Score{last, score})
	}
	curve = append(curve, validation{g.training.Steps, score.Summary})
	g.training.Curve, g.validated = curve, score
}
