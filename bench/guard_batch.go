package bench

import (
	"slices"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
)

// A guardedBatch is a batch for training, for a validation or for the test.
type guardedBatch struct {
	env.Env
	guard  *budgetGuard
	scored bool
	// test is the one that the batch plays, or nil.
	test *testState
	// spent is what the batch has cost.
	spent usage
	// spoilt is set if the simulator has failed in an evaluation, which then has no score.
	spoilt bool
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
		return err
	}
	b.spent = b.spent.plus(1, cost)
	return nil
}

// noteFailures counts those of an inexact simulator in the slots that a call has played. An evaluation with one
// has no score, so its episodes may be played again, and the first few such validations are free.
func (b *guardedBatch) noteFailures(slots []int, out *env.Batch) {
	if len(out.Failures) == 0 || b.spoilt || !b.Spec().Inexact {
		return
	}
	b.guard.mutex.Lock()
	defer b.guard.mutex.Unlock()
	training := &b.guard.training
	b.spoilt = b.scored
	switch {
	case b.test != nil:
		b.test.TestFailures++
		b.test.playing = false
	case b.scored:
		training.Failures++
		if training.Failures <= agents.DefaultMaxFailures {
			training.usage = training.plus(-1, b.spent)
		}
	default:
		training.Failures += len(filtered(out.Failures, func(f env.Failure) bool { return slices.Contains(slots, f.Slot) }))
	}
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
	b.inFirst = !b.Spec().Inexact // its actions would not give the same episode again
	b.noteFailures(slots, out)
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
	b.noteFailures(slots, out)
	if !b.scored || b.spoilt || len(slots) == 0 {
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
		b.test.add(score, b.Spec(), b.guard.cell.episodes)
	} else if err == nil {
		b.guard.addValidation(score, b.Spec())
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
