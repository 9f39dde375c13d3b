package dashboard

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/pool"
)

// A Batch counts the steps and episodes of one session's batch. Its methods belong to the session's goroutine,
// which calls them after each request that has succeeded.
type Batch struct {
	board *Board
	tasks *pool.Pool
	// evaluate is set if the batch was made for an evaluation.
	evaluate *env.Evaluation
	metrics  []env.Metric
	offsets  []int // of each metric in a row of info
	infoSize int
	made     time.Duration
	recorder *recorder

	slots    []progress
	ended    scores // of the request in hand
	episodes int
	// heldOut tells whether the latest reset began held-out episodes, and round is set if they are a training's.
	heldOut bool
	round   *round
	// listed is the batch's run, once that is listed and can no longer change.
	listed *run

	// steps and resets count requests.
	steps, resets atomic.Int64
	run           *run // guarded by the board's lock
}

// A progress is how far a slot's episode has come.
type progress struct {
	reward  float64
	stepped bool
}

// Open adds a batch that has just been made. Its episodes run on tasks.
func (b *Board) Open(client Client, problem env.Problem, config env.Config, tasks *pool.Pool) *Batch {
	spec := problem.Spec
	batch := &Batch{
		board: b, tasks: tasks, evaluate: config.Evaluate, metrics: spec.AllMetrics(), infoSize: spec.Info.Size(),
		made: b.now(), recorder: newRecorder(b, problem), slots: make([]progress, config.Size),
	}
	for _, metric := range batch.metrics {
		batch.offsets = append(batch.offsets, spec.Info.Offset(metric.Info))
	}
	batch.ended = make(scores, len(batch.metrics)+1)
	batch.run = &run{
		client: client, env: spec.Identity, metrics: batch.metrics, evaluation: config.Evaluate != nil,
		batches: []*Batch{batch}, slots: config.Size,
	}
	batch.run.active.set(batch.made)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.runs = append(b.runs, batch.run)
	return batch
}

// Reset takes in a reset. An episode that it cuts short counts with its return, and as no success.
func (b *Batch) Reset(start env.Start, out *env.Batch) {
	first := -1
	for slot, episode := range b.slots {
		if start.Mask != nil && !start.Mask[slot] {
			continue
		}
		if first < 0 && out.Active[slot] {
			first = slot
		}
		if episode.stepped {
			b.ended[len(b.metrics)].add(episode.reward)
			if len(b.metrics) > 0 && b.metrics[0].Name == env.SuccessRate {
				b.ended[0].add(0)
			}
		}
		b.slots[slot] = progress{}
	}
	now := b.board.now()
	b.report(0, now)
	if first >= 0 {
		b.chooseRound(uint64(out.Info[first*b.infoSize]), now)
	}
	b.resets.Add(1)
	if b.round == nil && (start.Mask == nil || start.Mask[0]) {
		b.recorder.reset(start, out, now)
	}
}

// Restore takes in a restore.
func (b *Batch) Restore(snapshots [][]byte, out *env.Batch) {
	for slot, snapshot := range snapshots {
		if snapshot != nil {
			b.slots[slot] = progress{reward: b.tasks.Return(slot)}
		}
	}
	now := b.board.now()
	b.endRound(now)
	b.report(0, now)
	if snapshots[0] != nil {
		b.recorder.restore(b.tasks, out, now)
	}
}

// Step takes in a step.
func (b *Batch) Step(actions []float32, mask []bool, out *env.Batch) {
	steps, first := 0, false
	slots, rewards := b.slots, out.Reward[:len(b.slots)]
	for slot := range slots {
		// Without a mask, only an evaluation leaves slots out.
		if mask != nil && !mask[slot] || b.evaluate != nil && !out.Active[slot] && !out.Ended(slot) {
			continue
		}
		slots[slot] = progress{slots[slot].reward + float64(rewards[slot]), true}
		steps, first = steps+1, first || slot == 0
	}
	for slot, info := 0, out.FinalInfo; len(info) > 0; slot++ {
		if !out.Ended(slot) {
			continue
		}
		for i, offset := range b.offsets {
			b.ended[i].add(info[offset])
		}
		b.ended[len(b.offsets)].add(slots[slot].reward)
		slots[slot], info = progress{}, info[b.infoSize:]
	}
	for _, failure := range out.Failures {
		slots[failure.Slot] = progress{}
	}
	now := b.board.now()
	if b.round == nil {
		b.steps.Add(1)
	}
	b.report(steps, now)
	if b.round == nil && first {
		b.recorder.step(b.tasks, actions, out, now)
	} else if b.round != nil && b.evaluate != nil && b.round.scores.episodes() == b.evaluate.Episodes {
		b.endRound(now)
	}
}

// report passes a request's steps, and the episodes that it has ended, to the round or the run.
func (b *Batch) report(steps int, now time.Duration) {
	episodes, r := b.ended.episodes(), b.listed
	defer clear(b.ended)
	if b.round != nil {
		b.round.add(b.ended, steps, now)
		return
	}
	b.episodes += episodes
	if r == nil || episodes > 0 || r.mayClaim.Load() {
		b.board.mu.Lock()
		defer b.board.mu.Unlock()
		r = b.run
		if r.mayClaim.Load() {
			b.board.claimRound(r)
		}
	}
	began := r.active.get()
	r.active.set(now)
	total := r.steps.Add(int64(steps))
	if episodes > 0 {
		r.training.add(total, b.ended)
	}
	if b.listed != nil || steps == 0 {
		return
	}
	if total == int64(steps) {
		b.board.begin(r, began, now)
	}
	b.board.observe(b, now)
	if b.run.number != 0 {
		b.listed = b.run
	}
}

// Close takes in the end of the batch.
func (b *Batch) Close(ending State) {
	board, now := b.board, b.board.now()
	b.endRound(now)
	hasEpisode := b.recorder.close(now)

	board.mu.Lock()
	defer board.mu.Unlock()
	if b.run.mayClaim.Load() {
		board.claimRound(b.run)
	}
	if b.run.number == 0 && b.run.steps.Load() > 0 {
		board.place(b.run, true)
	}
	r := b.run
	r.batches = slices.DeleteFunc(r.batches, func(other *Batch) bool { return other == b })
	if r.number == 0 && len(r.batches) == 0 {
		board.remove(r)
		return
	}
	r.closed, r.ending = now, ending
	if hasEpisode {
		r.recorder = b.recorder
	}
	if b.steps.Load() > 0 && b.episodes <= len(b.slots) {
		r.vacancies, r.vacantSize = r.vacancies+1, len(b.slots)
	}
	board.forgetOldest()
}
