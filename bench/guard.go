package bench

import (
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
	// tests holds the result of each test that has begun.
	tests map[*Cell]*Result
}

func newGuard(c *Cell) *budgetGuard {
	return &budgetGuard{cell: c, began: time.Now(), tests: map[*Cell]*Result{}}
}

// result returns what the guard has seen of a test, and of the training before it.
func (g *budgetGuard) result(test *Cell) Result {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if result := g.tests[test]; result != nil {
		return *result
	}
	return g.training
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
	case episodes != nil && *episodes == g.cell.episodes:
		b.test, err = g.beginTest(got)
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

// beginTest returns the result of the test of that problem, which must not have begun. The caller holds the mutex.
func (g *budgetGuard) beginTest(got env.Identity) (*Result, error) {
	waiting := slices.DeleteFunc(slices.Clone(g.cell.tests), func(test *Cell) bool { return g.tests[test] != nil })
	poses := func(test *Cell) bool { return test.test.Spec.Fingerprint == got.Fingerprint }
	i := slices.IndexFunc(waiting, poses)
	switch {
	case len(waiting) == 0 || i < 0 && slices.ContainsFunc(g.cell.tests, poses):
		return nil, errTesting()
	case i < 0:
		return nil, errOtherProblem(waiting[0].test, got)
	case len(g.tests) == 0:
		g.training.Seconds = time.Since(g.began).Seconds()
	}
	g.tests[waiting[i]] = new(g.training)
	return g.tests[waiting[i]], nil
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

// A guardedBatch is a batch for training, for a validation or for the test.
type guardedBatch struct {
	env.Env
	guard  *budgetGuard
	scored bool
	// test is the result of the test that the batch plays, or nil.
	test *Result
	// capacity is the number of slots that get an episode.
	capacity int

	active []bool
	fresh  []bool // the slots that have been reset and not stepped since
	// inFirst is set while slot 0 plays its first episode.
	inFirst bool
}

// pay makes a call that costs something. A call that fails is free, as is the test.
func (b *guardedBatch) pay(cost usage, call func() error) error {
	if b.test != nil {
		return call()
	}
	if err := b.guard.charge(cost); err != nil {
		return err
	}
	err := call()
	if err != nil {
		b.guard.mutex.Lock()
		defer b.guard.mutex.Unlock()
		b.guard.training.usage = b.guard.training.plus(-1, cost)
	}
	return err
}

// selected returns the slots of a mask, or all if it is nil.
func (b *guardedBatch) selected(mask []bool) (slots []int) {
	slots = make([]int, 0, b.Size())
	for slot := range b.Size() {
		if mask == nil || slot < len(mask) && mask[slot] {
			slots = append(slots, slot)
		}
	}
	return slots
}

func (b *guardedBatch) Reset(start env.Start, out *env.Batch) error {
	for slot, seed := range start.Seeds {
		if seed >= env.FirstValidationSeed && seed != env.NoSeed {
			return env.Errorf(env.BadValue,
				"seeds: slot %d: %d is held out; a benchmark trains on seeds below 2^52", slot, seed)
		}
	}
	slots := b.selected(start.Mask)
	slots = slots[:min(len(slots), b.capacity)]
	if err := b.pay(usage{UnusedResets: len(slots)}, func() error { return b.Env.Reset(start, out) }); err != nil {
		return err
	}
	for _, slot := range slots {
		b.fresh[slot] = true
	}
	copy(b.active, out.Active)
	b.inFirst = true
	return nil
}

func (b *guardedBatch) Step(actions []float32, mask []bool, out *env.Batch) error {
	slots := slices.DeleteFunc(b.selected(mask), func(slot int) bool { return !b.active[slot] })
	cost := usage{Steps: len(slots)}
	if b.scored {
		cost = usage{ValidationSteps: len(slots)}
	}
	for _, slot := range slots {
		if b.fresh[slot] {
			cost.UnusedResets--
		}
	}
	if err := b.pay(cost, func() error { return b.Env.Step(actions, mask, out) }); err != nil {
		return err
	}
	for _, slot := range slots {
		b.fresh[slot] = false
	}
	copy(b.active, out.Active)
	if !b.scored || len(slots) == 0 {
		return nil
	}
	return b.captureResult(actions, slots, out)
}

// captureResult keeps the actions of the first test episode, and the score of an
// evaluation that this step has finished.
func (b *guardedBatch) captureResult(actions []float32, slots []int, out *env.Batch) error {
	b.guard.mutex.Lock()
	defer b.guard.mutex.Unlock()
	if b.test != nil && b.inFirst && slots[0] == 0 {
		b.test.FirstActions = append(b.test.FirstActions, actions[:len(actions)/b.Size()]...)
		b.inFirst = !out.Ended(0)
	}
	if slices.Contains(out.Active, true) {
		return nil
	}
	score, err := b.Score()
	if err == nil && b.test != nil {
		b.test.Score = &score
	} else if err == nil {
		training := &b.guard.training
		training.Curve = append(training.Curve, validation{training.Steps, score.Summary})
	}
	return err
}

func (b *guardedBatch) Score() (evaluation.Score, error) { return evaluation.Of(b.Env) }

// Snapshot is refused: it could show a task's hidden state.
func (b *guardedBatch) Snapshot([]bool) ([][]byte, error) {
	return nil, env.Errorf(env.BadState, "a benchmark cell cannot take or restore snapshots")
}

// Restore is refused: a snapshot could bring in held-out or uncounted steps.
func (b *guardedBatch) Restore([][]byte, *env.Batch) error {
	_, err := b.Snapshot(nil)
	return err
}
