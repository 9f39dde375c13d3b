package pool

import (
	"context"
	"runtime"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/par"
)

const (
	// shareAbove is the amount of work that repays waking a second core.
	shareAbove = 15 * time.Microsecond
	// A slot that takes less than lightSlot costs nearly as much to move between the
	// cores' caches. Such slots are shared only if together they take shareLightAbove.
	lightSlot, shareLightAbove = 600 * time.Nanosecond, 500 * time.Microsecond
	// longestGroup bounds the time of a group, because a loop can stop only between two.
	longestGroup = 20 * time.Millisecond
)

// A group is some slots that one core handles together.
type group struct {
	slots []int
	// room is the first of the rows that the group may use, one for each of its
	// slots, in any scratch table that has a row for each slot of the batch.
	room int
}

// A loop applies one operation to a list of slots, a group at a time. It times
// itself to learn whether the cores are worth sharing the work; the results are
// the same either way. It leaves out the remaining groups once ctx has ended.
type loop struct {
	ctx       context.Context
	team      *par.Team
	body      func(group)
	groupSize int
	runPart   func(part int) // stored so that run does not allocate
	// waits means that the body waits for another process, so that every slot needs a goroutine.
	waits bool

	slots   []int
	parts   int
	perSlot time.Duration // as last measured
	// perGroup is the most slots in a group of this run, and timedGroup is that of the next.
	perGroup, timedGroup int
}

func newLoop(problem env.Problem, team *par.Team, slots int, body func(group)) *loop {
	l := &loop{
		ctx: problem.Context(), team: team, body: body, groupSize: groupSize(problem), waits: problem.Spec.Inexact,
		slots: make([]int, 0, slots), perSlot: shareAbove, timedGroup: 1,
	}
	l.runPart = l.part
	return l
}

func (l *loop) add(slot int) { l.slots = append(l.slots, slot) }

func (l *loop) cancel() { l.slots = l.slots[:0] }

// run calls the body for each slot added, and empties the list. It fails if ctx has ended.
func (l *loop) run() error {
	switch {
	case len(l.slots) == 0:
	case len(l.slots) == 1:
		l.body(group{slots: l.slots})
	case l.waits:
		l.team.RunWaiting(len(l.slots), func(i int) { l.body(group{l.slots[i : i+1], i}) })
	default:
		l.parts, l.perGroup = l.worthwhileParts(), l.timedGroup
		l.team.Run(l.parts, l.runPart)
	}
	l.cancel()
	return context.Cause(l.ctx)
}

func (l *loop) worthwhileParts() int {
	work, cores := l.perSlot*time.Duration(len(l.slots)), runtime.GOMAXPROCS(0)
	if cores == 1 || l.perSlot < lightSlot && work < shareLightAbove {
		return 1
	}
	// A few parts per core even out helpers that start late.
	return max(1, min(int(work/shareAbove), len(l.slots), 4*cores))
}

func (l *loop) part(part int) {
	lo, hi := par.Span(part, l.parts, len(l.slots))
	began := time.Now()
	groups := (hi - lo + l.perGroup - 1) / l.perGroup
	for i := 0; i < groups && l.ctx.Err() == nil; i++ {
		from, to := par.Span(i, groups, hi-lo)
		l.body(group{l.slots[lo+from : lo+to], lo})
	}
	if part == 0 {
		measured := time.Since(began) / time.Duration(hi-lo)
		l.perSlot = min(measured, 2*l.perSlot+lightSlot/8) // one slow run may only have been preempted
		l.timedGroup = max(1, min(int(longestGroup/max(measured, 1)), l.groupSize))
	}
}
