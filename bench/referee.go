package bench

import (
	"slices"
	"sync"
	"time"

	"github.com/wakegym/wakegym/env"
)

// A referee stands inside a cell's server and holds every agent, ours or not,
// to the same terms: training seeds only, within the budget; any number of
// validations; then the test episodes, once. It takes the result from what it
// sees, not from the agent.
type referee struct {
	cell     *Cell
	episodes env.Evaluation
	began    time.Time

	mutex   sync.Mutex // guards the rest: an agent may open many batches
	testing bool
	result  Result
}

// admit wraps each batch that the agent makes.
func (r *referee) admit(config env.Config, e env.Env) (env.Env, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	posed, train, test := e.Spec().Identity, r.cell.train.Spec.Identity, r.cell.test.Spec.Identity
	wrong := func(want env.Identity) error {
		return env.Errorf(env.BadOption, "this benchmark cell needs %s here, not %s", want, posed)
	}
	switch evaluation := config.Evaluate; {
	case r.testing:
		return nil, errTested()
	case evaluation == nil && posed.Fingerprint != train.Fingerprint:
		return nil, wrong(train)
	case evaluation == nil:
		return &trainingBatch{Env: e, referee: r}, nil
	case evaluation.FirstSeed >= env.FirstValidationSeed && evaluation.FirstSeed+uint64(evaluation.Episodes) <= env.FirstTestSeed:
		if posed.Fingerprint != train.Fingerprint {
			return nil, wrong(train)
		}
		return &scoredBatch{Env: e, referee: r}, nil
	case *evaluation != r.episodes:
		return nil, env.Errorf(env.BadValue, "evaluate: this benchmark cell allows the validation list, or %d episodes from seed %d", r.episodes.Episodes, r.episodes.FirstSeed)
	case posed.Fingerprint != test.Fingerprint:
		return nil, wrong(test)
	}
	r.testing, r.result.Seconds = true, time.Since(r.began).Seconds()
	return &scoredBatch{Env: e, referee: r, final: true, seeds: make([]uint64, e.Size())}, nil
}

func errTested() error {
	return env.Errorf(env.BadState, "this benchmark cell has begun its test episodes, after which nothing else is allowed")
}

type trainingBatch struct {
	env.Env
	referee *referee
}

func (b *trainingBatch) Reset(start env.Start, out *env.Batch) error {
	for slot, seed := range start.Seeds {
		if seed >= env.FirstValidationSeed && seed != env.NoSeed {
			return env.Errorf(env.BadValue, "seeds: slot %d: %d is held out; a benchmark trains on seeds below 2^52", slot, seed)
		}
	}
	return b.Env.Reset(start, out)
}

// Restore is refused: a snapshot could bring in held-out or uncounted steps.
func (b *trainingBatch) Restore([][]byte, *env.Batch) error {
	return env.Errorf(env.BadState, "a benchmark cell cannot restore snapshots")
}

func (b *trainingBatch) Step(actions []float32, mask []bool, out *env.Batch) error {
	steps := b.Size()
	for _, selected := range mask {
		if !selected {
			steps--
		}
	}
	if err := b.referee.spend(steps); err != nil {
		return err
	}
	err := b.Env.Step(actions, mask, out)
	if err != nil {
		_ = b.referee.spend(-steps) // a refund cannot fail
	}
	return err
}

// spend counts transitions. The step that reaches the budget may pass it.
func (r *referee) spend(steps int) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if steps > 0 && r.testing {
		return errTested()
	}
	if steps > 0 && r.result.Steps >= r.cell.steps {
		return env.Errorf(env.LimitExceeded, "this benchmark cell has spent its budget of %d transitions", r.cell.steps)
	}
	r.result.Steps += steps
	return nil
}

// A scoredBatch is a validation, or if final the test.
type scoredBatch struct {
	env.Env
	referee *referee
	final   bool
	seeds   []uint64 // of each slot's episode, or NoSeed; for the test only
}

func (b *scoredBatch) Reset(start env.Start, out *env.Batch) error {
	err := b.Env.Reset(start, out)
	if err == nil {
		b.noteSeeds(out)
	}
	return err
}

func (b *scoredBatch) noteSeeds(out *env.Batch) {
	for slot := range b.seeds {
		if b.seeds[slot] = env.NoSeed; out.Active[slot] {
			b.seeds[slot] = uint64(out.Info[slot*len(out.Info)/len(b.seeds)])
		}
	}
}

func (b *scoredBatch) Step(actions []float32, mask []bool, out *env.Batch) error {
	if err := b.Env.Step(actions, mask, out); err != nil {
		return err
	}
	r := b.referee
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if slot := slices.Index(b.seeds, r.episodes.FirstSeed); slot >= 0 && (mask == nil || mask[slot]) {
		r.result.FirstActions = append(r.result.FirstActions, env.Row(actions, slot, len(actions)/len(b.seeds))...)
	}
	if b.noteSeeds(out); slices.Contains(out.Active, true) {
		return nil
	}
	score, err := b.Score()
	if err == nil && b.final {
		r.result.Score = &score
	} else if err == nil {
		r.result.Curve = append(r.result.Curve, validation{r.result.Steps, score.Summary})
	}
	return err
}
