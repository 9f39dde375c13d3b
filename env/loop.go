package env

import (
	"runtime"
	"time"

	"github.com/wakegym/wakegym/internal/par"
)

// shareAbove is the amount of work that repays waking a second core.
const shareAbove = 15 * time.Microsecond

// A loop applies one operation to a list of slots. It times itself to learn
// whether the cores are worth sharing the work; the results are the same
// either way.
type loop struct {
	team    *par.Team
	body    func(slot int)
	runPart func(part int) // stored so that run does not allocate

	slots   []int
	parts   int
	perSlot time.Duration // as last measured
}

func newLoop(team *par.Team, slots int, body func(slot int)) *loop {
	l := &loop{team: team, body: body, slots: make([]int, 0, slots), perSlot: shareAbove}
	l.runPart = l.part
	return l
}

func (l *loop) add(slot int) { l.slots = append(l.slots, slot) }

func (l *loop) cancel() { l.slots = l.slots[:0] }

// run calls the body for each slot added, and empties the list.
func (l *loop) run() {
	switch len(l.slots) {
	case 0:
	case 1:
		l.body(l.slots[0])
	default:
		// A few parts per core even out helpers that start late.
		worthwhile := int(l.perSlot * time.Duration(len(l.slots)) / shareAbove)
		l.parts = max(1, min(worthwhile, len(l.slots), 4*runtime.GOMAXPROCS(0)))
		l.team.Run(l.parts, l.runPart)
	}
	l.cancel()
}

func (l *loop) part(part int) {
	lo, hi := par.Span(part, l.parts, len(l.slots))
	began := time.Now()
	for _, slot := range l.slots[lo:hi] {
		l.body(slot)
	}
	if part == 0 {
		l.perSlot = time.Since(began) / time.Duration(hi-lo)
	}
}
