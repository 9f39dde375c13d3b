package dashboard

import (
	"cmp"
	"slices"
	"time"
)

// This file decides which batches make one training. The board's lock is held throughout.

const (
	// probation is how long a batch of one slot is observed before it gets an entry, and longProbation is how
	// long any batch is while another run may be waiting for it.
	probation, longProbation = time.Second, 3 * time.Second
	// lockstepSteps is the step at which a batch is compared with others. By then, independent agents have drifted.
	lockstepSteps = 100
	// handover is how soon after its last step an agent turns to another batch of its own, or back.
	handover = 500 * time.Millisecond
	// succession is how soon a batch that played one episode is followed by the next.
	succession = 10 * time.Second
	// afterlife is how long a closed run may still be tested.
	afterlife = time.Minute
	// More than mostSeeds one-slot batches that start within launchTime are the workers of one agent.
	mostSeeds, launchTime = 8, 5 * time.Second
	// maxHosts bounds the runs that are tracked as the possible owners of a batch.
	maxHosts = 16
)

// A host is a run that may be waiting for another batch. Its steps and its last request are those at that batch's
// start.
type host struct {
	run    *run
	steps  int64
	active time.Duration
	// busy means that it seemed to be waiting for yet another batch.
	busy bool
}

// hostsOf returns the other trainings of the same client and environment that pass a test, the likeliest first.
func (b *Board) hostsOf(r *run, passes func(*run) bool) (hosts []host) {
	for _, other := range b.runs {
		if other != r && !other.evaluation && other.client == r.client && other.env.ID == r.env.ID && passes(other) {
			active := max(other.active.get(), other.closed)
			hosts = append(hosts, host{other, other.steps.Load(), active, other.validating.get() > active})
		}
	}
	slices.SortStableFunc(hosts, func(x, y host) int {
		if x.busy == y.busy {
			return cmp.Compare(y.active, x.active)
		} else if x.busy {
			return 1
		}
		return -1
	})
	return slices.Clone(hosts[:min(len(hosts), maxHosts)])
}

// stillWaiting removes the hosts that have made a request since a time.
func stillWaiting(hosts []host, since time.Duration) []host {
	return slices.DeleteFunc(hosts, func(h host) bool { return h.run.merged().active.get() > since })
}

// isKin tells whether two runs could be one.
func (r *run) isKin(other *run) bool {
	return other != r && other.client == r.client && other.env.Fingerprint == r.env.Fingerprint &&
		other.evaluation == r.evaluation
}

// isOfSingleSlots tells whether each open batch of a run that is not listed has one slot.
func (r *run) isOfSingleSlots() bool { return len(r.batches[0].slots) == 1 }

func (r *run) isNamed() bool { return r.client.Run != "" || r.client.RunID != "" }

// continues tells whether a run that takes its first step is known to belong to an earlier one.
func (r *run) continues(earlier *run, now time.Duration) bool {
	open, since := len(earlier.batches) > 0, now-earlier.closed
	switch {
	case earlier.number == 0 || earlier.client != r.client || earlier.evaluation != r.evaluation:
		return false
	case r.isNamed() && earlier.env.ID == r.env.ID && slices.Equal(earlier.metrics, r.metrics) &&
		(open || r.client.RunID != ""):
		return true
	case !r.isKin(earlier):
		return false
	case r.evaluation:
		return open || since < afterlife
	}
	return earlier.vacancies > 0 && earlier.vacantSize == r.slots && since < succession
}

// begin takes in a run's first step. The request before that was at the time ready.
func (b *Board) begin(r *run, ready, now time.Duration) {
	if r.number != 0 {
		return
	}
	r.firstStep, r.turn = now, now
	for _, earlier := range slices.Backward(b.runs) {
		if r.continues(earlier, now) {
			earlier.vacancies = max(0, earlier.vacancies-1)
			earlier.env = r.env // a named run may go on under other options
			b.merge(r, earlier)
			return
		}
	}
	if r.isNamed() || r.evaluation {
		b.list(r)
		return
	}
	made := r.batches[0].made
	r.hosts = b.hostsOf(r, func(other *run) bool {
		active, turned := other.active.get(), ready
		if made > active {
			turned = made
		}
		twin := r.slots > 1 && r.slots == other.slots // that is a second training
		return r.isKin(other) && !twin && len(other.batches) > 0 && other.steps.Load() > 0 && turned-active < handover
	})
}

// observe takes in a step of a batch whose run may not be listed yet.
func (b *Board) observe(batch *Batch, now time.Duration) {
	r := batch.run
	if r.number != 0 {
		return
	}
	// An agent's own batches take turns only between episodes, unless those are too short to tell.
	const shortestEpisode = 5
	if r.slots == 1 && !r.midEpisode && batch.steps.Load() > int64(shortestEpisode*batch.episodes) {
		r.turn = now
	}
	r.hosts, r.midEpisode = stillWaiting(r.hosts, r.turn), batch.slots[0].stepped
	if batch.steps.Load() == lockstepSteps {
		b.mergeLockstep(r)
	}
	if r.isDue(now) {
		b.place(r, false)
	}
}

// isDue tells whether a run has been observed for long enough to be placed.
func (r *run) isDue(now time.Duration) bool {
	switch {
	case r.number != 0 || len(r.batches) == 0 || r.steps.Load() == 0:
		return false
	case len(r.hosts) > 0 && len(r.batches) == 1:
		return now-r.firstStep >= longProbation
	}
	return !r.isOfSingleSlots() || now-r.firstStep >= probation
}

// mergeLockstep merges the one-slot batches that a vector environment steps together with that of r. Their counts
// of steps differ by at most one, or those of all requests do if a reset takes the place of a step.
func (b *Board) mergeLockstep(r *run) {
	if r.lockstepChecked || r.slots > 1 {
		return
	}
	r.lockstepChecked = true
	own := r.batches[0]
	near := func(difference int64) bool { return -1 <= difference && difference <= 1 }
	for _, other := range slices.Clone(b.runs) {
		if other.number != 0 || other.slots > 1 || !r.isKin(other) {
			continue
		}
		batch := other.batches[0]
		openedTogether := batch.made <= r.firstStep && (other.steps.Load() == 0 || own.made <= other.firstStep)
		steps, resets := batch.steps.Load()-own.steps.Load(), batch.resets.Load()-own.resets.Load()
		if openedTogether && batch.resets.Load() > 0 && (near(steps) || near(steps+resets)) {
			b.merge(other, r)
		}
	}
}

// place lists a run that has been observed, or gives it to the one that it belongs to.
func (b *Board) place(r *run, closing bool) {
	b.mergeLockstep(r)
	var waiting *run
	for _, h := range slices.Backward(r.hosts) {
		if other := h.run.merged(); other != r && len(other.batches) > 0 {
			waiting = other
		}
	}
	thinking := r.slots == 1 && r.midEpisode && b.now()-r.active.get() > handover // as a learner does, and no evaluator
	if len(r.batches) > 1 || r.training.total().episodes() == 0 || thinking {
		waiting = nil
	}
	switch {
	case waiting != nil && closing:
		// The training stood still for the whole life of this batch, so it was a validation on ordinary seeds.
		waiting.validation.add(waiting.steps.Load(), r.training.total())
	case waiting != nil && r.slots == 1:
		b.merge(r, waiting)
	case !r.isOfSingleSlots() || !b.mergeWorkers(r):
		b.list(r)
	}
}

// mergeWorkers joins a batch of one slot with those that started beside it, if they are too many to be
// trainings of their own. It tells whether it has.
func (b *Board) mergeWorkers(r *run) bool {
	var others []*run
	loners := 0
	for _, other := range b.runs {
		switch {
		case !r.isKin(other) || len(other.batches) == 0:
		case other.workers && r.slots == 1:
			b.merge(r, other)
			return true
		case other.number == 0 && other.isOfSingleSlots() && (other.batches[0].made-r.batches[0].made).Abs() < launchTime:
			others = append(others, other)
			if other.slots == 1 && other.steps.Load() > 0 {
				loners++
			}
		}
	}
	if loners < mostSeeds {
		return false
	}
	for _, other := range others {
		b.merge(other, r)
	}
	r.workers = true
	b.list(r)
	return true
}
