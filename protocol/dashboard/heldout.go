package dashboard

import (
	"time"

	"github.com/wakegym/wakegym/env"
)

// A round is one validation or test: a pass of some batch over held-out episodes. It has no entry, and ends
// as a point on a curve of the training that stood still for it.
type round struct {
	firstSeed uint64
	began     time.Duration
	// hosts holds the trainings that it may belong to. If certain, there is one, which need not stand still.
	hosts   []host
	certain bool
	scores  scores
}

// A heldOutCurve is that of a run's validations, or of its tests.
type heldOutCurve struct {
	curve
	// These describe the latest round.
	steps     int64
	firstSeed uint64
	ended     time.Duration
}

// isHeldOut tells whether a seed is on the list for validation or for tests.
func isHeldOut(seed uint64) bool {
	return seed-env.FirstValidationSeed < env.MaxEpisodes || seed-env.FirstTestSeed < env.MaxEpisodes
}

// chooseRound begins or ends a round, as the first seed of a reset demands.
func (b *Batch) chooseRound(seed uint64, now time.Duration) {
	heldOut := b.evaluate != nil || isHeldOut(seed)
	if b.round != nil && heldOut && seed > b.round.firstSeed && seed-b.round.firstSeed < env.MaxEpisodes {
		return
	}
	b.endRound(now)
	if !heldOut && !b.heldOut {
		return
	}
	b.heldOut = heldOut
	b.board.mu.Lock()
	defer b.board.mu.Unlock()
	own := b.run
	trains := own.steps.Load() > 0 && !own.evaluation
	own.evaluation = heldOut && !trains
	if !heldOut {
		return
	}
	hosts := []host{{run: own, steps: own.steps.Load()}}
	if !trains {
		hosts = b.board.hostsOf(own, func(other *run) bool {
			return len(other.batches) > 0 || now-other.closed < afterlife || own.client.RunID != ""
		})
	}
	if len(hosts) == 0 {
		return // it is no part of a training, and gets an entry
	}
	b.round = &round{seed, now, hosts, trains || own.isNamed(), make(scores, len(b.ended))}
	hosts[0].run.validating.set(now)
}

// add takes in a request of the round.
func (r *round) add(ended scores, steps int, now time.Duration) {
	if steps == 0 {
		return // an episode that is cut short is not part of a score
	}
	r.scores.add(ended)
	if !r.certain {
		r.hosts = stillWaiting(r.hosts, r.began)
	}
	if len(r.hosts) > 0 {
		r.hosts[0].run.merged().validating.set(now)
	}
}

// endRound gives the batch's round, if it has one, to its training.
func (b *Batch) endRound(now time.Duration) {
	round := b.round
	if round == nil {
		return
	}
	b.round = nil
	b.board.mu.Lock()
	defer b.board.mu.Unlock()
	whole := round.scores.episodes() > 0 && (b.evaluate == nil || round.scores.episodes() == b.evaluate.Episodes)
	for _, h := range round.hosts {
		r := h.run.merged()
		r.validated = max(r.validated, r.validating.get())
		r.validating.set(0)
		c := &r.validation
		if round.firstSeed >= env.FirstTestSeed {
			c = &r.test
		}
		again := c.ended > 0 && c.steps == h.steps && round.firstSeed <= c.firstSeed
		switch {
		case !whole || r.env.Fingerprint != b.run.env.Fingerprint:
		case again && c.ended > round.began:
			continue // two trainings were validated at the same time
		case again:
			c.firstSeed = env.MaxSeed // the same episodes once more are another policy's, such as a baseline's
		default:
			c.add(h.steps, round.scores)
			c.steps, c.firstSeed, c.ended = h.steps, round.firstSeed, now
		}
		return
	}
}
