// Package dashboard keeps what a server's page shows. It groups batches into runs by their traffic alone, and holds
// each run's state, its learning curves and its latest episodes.
//
// A session reports to its [Batch] after every request. That takes no shared lock unless an episode has ended or
// the batch is new, and allocates nothing once the buffers have grown.
package dashboard

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wakegym/wakegym/env"
)

// maxFinished is how many runs stay listed after their last batch has closed.
const maxFinished = 50

// A Board holds the runs of one server.
type Board struct {
	began time.Time
	saved []Saved // they have the first numbers
	// recordings counts the episodes that have been recorded, and so puts them in order.
	recordings atomic.Int64

	// mu guards what follows, and each run but for its atomic fields.
	mu         sync.Mutex
	runs       []*run // the oldest first
	lastNumber int
	// unclaimed holds the rounds that have just ended, and could belong to several runs.
	unclaimed []*round
}

// New returns a board that lists only the saved runs.
func New(saved []Saved) *Board {
	return &Board{began: time.Now(), saved: saved, lastNumber: len(saved)}
}

// now returns the board's time, which is the time since it was made.
func (b *Board) now() time.Duration { return time.Since(b.began) }

// A Client is what a handshake tells of its sender. Batches of different clients never share a run.
type Client struct {
	Host, UserAgent string
	// Run is the name that the client gives its run, and RunID tells it from others of that name. Both are optional.
	Run, RunID string
}

// A State says how a run stands.
type State string

// The states. A batch closes with Finished, Lost or Failed.
const (
	Training   State = "training"
	Evaluating State = "evaluating"
	Paused     State = "paused"
	Finished   State = "finished"
	Lost       State = "lost"
	Failed     State = "failed"
	// Unfinished is that of a saved run that has no result.
	Unfinished State = "unfinished"
)

// A clock holds a time of the board that one goroutine writes and others read.
type clock struct{ nanoseconds atomic.Int64 }

func (c *clock) get() time.Duration   { return time.Duration(c.nanoseconds.Load()) }
func (c *clock) set(at time.Duration) { c.nanoseconds.Store(int64(at)) }

// A run is one entry of the page. Every batch starts in a run of its own, which is not listed. Soon after
// its first step, that is either listed or merged into another. A listed run is never merged.
type run struct {
	client  Client
	env     env.Identity
	metrics []env.Metric
	number  int // zero until it is listed
	// evaluation means that it has played only held-out episodes.
	evaluation bool
	// workers means that it has taken in many one-slot batches that did not step together.
	workers    bool
	mergedInto atomic.Pointer[run]

	batches []*Batch // those that are open
	slots   int      // the most that were open at once
	steps   atomic.Int64
	// active is the time of the last request, and validating that of the last step of a validation in progress.
	active, validating clock
	// These are the times of the first step, of the end of the latest validation, and of the latest close.
	firstStep, validated, closed time.Duration
	ending                       State
	// vacancies counts the batches of vacantSize slots that closed after one episode, and have no successor yet.
	vacancies, vacantSize int
	// hosts holds, until the run is listed, the others that have stood still since its turn began. It is in
	// midEpisode if its first slot is.
	hosts      []host
	turn       time.Duration
	midEpisode bool
	// mayClaim means that an unclaimed round may be this run's.
	mayClaim atomic.Bool
	// lockstepChecked means that the batches which step together with this one have been merged.
	lockstepChecked bool

	training         curve
	validation, test heldOutCurve
	speedometer      speedometer
	// recorder is that of a closed batch, with the last episode.
	recorder *recorder
}

// merged returns the run that has this one's batches now.
func (r *run) merged() *run {
	for into := r.mergedInto.Load(); into != nil; into = r.mergedInto.Load() {
		r = into
	}
	return r
}

func (r *run) openSlots() (slots int) {
	for _, batch := range r.batches {
		slots += len(batch.slots)
	}
	return slots
}

// list gives a run its entry.
func (b *Board) list(r *run) {
	b.lastNumber++
	r.number, r.hosts = b.lastNumber, nil
}

// merge moves the batches, steps and episodes of a run that is not listed into another.
func (b *Board) merge(r, into *run) {
	for _, batch := range r.batches {
		batch.run = into
	}
	into.batches = append(into.batches, r.batches...)
	into.slots = max(into.slots, into.openSlots())
	if into.steps.Load() == 0 {
		into.firstStep = r.firstStep
	}
	into.training.add(into.steps.Add(r.steps.Load()), r.training.total())
	if into.validation.total().episodes() == 0 {
		into.validation = r.validation // of the untrained policy
	}
	into.active.set(max(into.active.get(), r.active.get()))
	r.mergedInto.Store(into)
	b.remove(r)
}

func (b *Board) remove(r *run) {
	b.runs = slices.DeleteFunc(b.runs, func(other *run) bool { return other == r })
	r.batches, r.hosts = nil, nil
}

// forgetOldest keeps the finished runs within their bound.
func (b *Board) forgetOldest() {
	var oldest *run
	finished := 0
	for _, r := range b.runs {
		if len(r.batches) > 0 {
			continue
		}
		finished++
		if oldest == nil || r.closed < oldest.closed {
			oldest = r
		}
	}
	if finished > maxFinished {
		b.remove(oldest)
	}
}
