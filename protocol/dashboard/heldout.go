package dashboard

import (
	"slices"
	"time"

	"github.com/wakegym/wakegym/env"
)

// A round is one validation or test: a pass of some batch over held-out episodes. It has no entry, and ends
// as a point on a curve of the training that stood still for it.
type round struct {
	firstSeed    uint64
	fingerprint  string
	began, ended time.Duration
	// hosts holds the trainings that it may belong to. If certain, there is one, which need not stand still.
	hosts   []host
	certain bool
	scores  scores
}

// A heldOutCurve is that of a run's validations, or of its tests.
type heldOutCurve struct {
	curve
	// steps is the run's at the latest round. Another round there adds to it if it starts at nextSeed or later.
	steps    int64
	nextSeed uint64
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
	b.round = &round{
		firstSeed: seed, fingerprint: own.env.Fingerprint, began: now,
		hosts: hosts, certain: trains || own.isNamed(), scores: make(scores, len(b.ended)),
	}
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

// endRound gives the batch's round, if it has one, to its training. If several have stood still for it,
// the one that goes on first will claim it.
func (b *Batch) endRound(now time.Duration) {
	round, board := b.round, b.board
	if round == nil {
		return
	}
	b.round = nil
	board.mu.Lock()
	defer board.mu.Unlock()
	if len(round.hosts) == 0 {
		return
	}
	likeliest := round.hosts[0].run.merged()
	likeliest.validated = max(likeliest.validated, likeliest.validating.get())
	likeliest.validating.set(0)
	episodes := round.scores.episodes()
	if episodes == 0 || b.evaluate != nil && episodes != b.evaluate.Episodes {
		return
	}
	board.settleRounds(now)
	round.ended = now
	goneOn := len(likeliest.batches) == 0 || likeliest.active.get() > round.began
	if round.certain || len(round.hosts) == 1 || goneOn {
		round.giveTo(round.hosts[0])
		return
	}
	board.unclaimed = append(board.unclaimed, round)
	for _, h := range round.hosts {
		h.run.merged().mayClaim.Store(true)
	}
}

// claimRound gives a run that goes on the round that it has most likely been waiting for.
func (b *Board) claimRound(r *run) {
	r.mayClaim.Store(false)
	best, bestRank := -1, maxHosts
	for i, round := range b.unclaimed {
		rank := slices.IndexFunc(round.hosts, func(h host) bool { return h.run.merged() == r })
		if rank >= 0 && rank < bestRank {
			best, bestRank = i, rank
		}
	}
	if best >= 0 {
		b.unclaimed[best].giveTo(b.unclaimed[best].hosts[bestRank])
		b.unclaimed = slices.Delete(b.unclaimed, best, best+1)
	}
}

// settleRounds gives each round that nobody has claimed in time to its likeliest host that is still waiting.
func (b *Board) settleRounds(now time.Duration) {
	b.unclaimed = slices.DeleteFunc(b.unclaimed, func(round *round) bool {
		if now-round.ended < handover {
			return false
		}
		round.hosts = stillWaiting(round.hosts, round.began)
		if len(round.hosts) > 0 {
			round.giveTo(round.hosts[0])
		}
		return true
	})
}

// giveTo puts the round on its host's curve, unless it has played another problem.
func (r *round) giveTo(h host) {
	owner := h.run.merged()
	c := &owner.validation
	if r.firstSeed >= env.FirstTestSeed {
		c = &owner.test
	}
	switch {
	case owner.env.Fingerprint != r.fingerprint:
	case c.nextSeed != 0 && c.steps == h.steps && r.firstSeed < c.nextSeed:
		c.nextSeed = env.NoSeed // the same episodes once more are another policy's, such as a baseline's
	default:
		c.add(h.steps, r.scores)
		c.steps, c.nextSeed = h.steps, r.firstSeed+1
	}
}
