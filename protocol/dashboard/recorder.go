package dashboard

import (
	"sync"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/pool"
)

const (
	// maxKeptBytes bounds the episode that a closed batch leaves behind.
	maxKeptBytes = 2 << 20
	// A simulator is asked for a picture at most every pictureTime, and spends at most about one part in
	// pictureShare of its time on them.
	pictureTime, pictureShare = 100 * time.Millisecond, 10
)

// A recorder keeps the episode that a batch's first slot is playing, and the last that is over. It holds only where
// they start and their actions. Each page plays them again at its own pace, so no session waits for a page.
type recorder struct {
	board              *Board
	spec               env.Spec
	actionSize         int
	drawable, stateful bool

	// mu guards what follows, and every recording that came from here.
	mu              sync.Mutex
	current, latest *recording
	spare           *recording // whose buffers the next one takes
	// stateWanted is the time until which a page wants the task's state as it is now.
	stateWanted time.Duration
	// picture is the latest that an inexact task has drawn. Another is due at nextPicture, unless one has failed.
	picture     *recording
	nextPicture time.Duration
	pictureErr  error
}

// A recording is one episode. Its actions only grow, so a copy of it stays valid without a lock.
type recording struct {
	pool.Episode
	number       int64
	began, ended time.Duration
	steps        int
	reward       float64
	// startLost means that the episode was restored, and can be shown only once its state has been saved.
	startLost bool
	// shared means that a page has it, so its buffers are not used again.
	shared bool

	end       end
	failure   string
	finalInfo []float64
}

// An end is the cause of an episode's end.
type end int

const (
	notYet end = iota
	terminated
	truncated
	cutShort
	taskFailed
)

func newRecorder(board *Board, problem env.Problem) *recorder {
	return &recorder{
		board: board, spec: problem.Spec, actionSize: problem.Spec.Action.Size(),
		drawable: problem.Drawable, stateful: problem.Stateful,
	}
}

func (r *recorder) reset(start env.Start, out *env.Batch, now time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finish(cutShort, now)
	r.begin(out, now)
	if r.current != nil && start.Options != nil && len(start.Options[0]) > 0 {
		r.current.Options, _ = r.spec.ResetOptions.Resolve(start.Options[0]) // the batch has accepted them
	}
}

func (r *recorder) restore(tasks *pool.Pool, out *env.Batch, now time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finish(cutShort, now)
	r.begin(out, now)
	if r.current == nil {
		return
	}
	r.current.startLost = true
	if !r.stateful || now < r.stateWanted {
		r.pickUp(tasks)
	}
}

func (r *recorder) step(tasks *pool.Pool, actions []float32, out *env.Batch, now time.Duration) {
	r.mu.Lock()
	e := r.current
	switch {
	case e == nil:
	case !out.Active[0] && !out.Ended(0):
		if len(out.Failures) > 0 && out.Failures[0].Slot == 0 {
			e.failure = out.Failures[0].Message
		}
		r.finish(taskFailed, now)
	default:
		e.steps, e.reward = e.steps+1, e.reward+float64(out.Reward[0])
		if !r.spec.Inexact {
			e.Actions = append(e.Actions, actions[:r.actionSize]...)
		}
		if out.Ended(0) {
			e.finalInfo = append(e.finalInfo, out.FinalInfo[:r.spec.Info.Size()]...)
			cause := truncated
			if out.Terminated[0] {
				cause = terminated
			}
			r.finish(cause, now)
			r.begin(out, now)
		}
	}
	wanted := now < r.stateWanted
	if wanted && !r.spec.Inexact && r.current != nil {
		r.pickUp(tasks)
	}
	pictureDue := wanted && r.spec.Inexact && now >= r.nextPicture && r.pictureErr == nil && len(out.Failures) == 0
	r.mu.Unlock()
	if pictureDue {
		r.takePicture(tasks, now)
	}
}

// begin starts a recording of the episode that the first slot has just begun, if it has.
func (r *recorder) begin(out *env.Batch, now time.Duration) {
	if !r.drawable || !out.Active[0] {
		return
	}
	e := r.spare
	if e == nil || e.shared {
		e = new(recording)
	}
	*e = recording{
		Episode: pool.Episode{Seed: uint64(out.Info[0]), Actions: e.Actions[:0]},
		number:  r.board.recordings.Add(1), began: now, finalInfo: e.finalInfo[:0],
	}
	r.current, r.spare = e, nil
}

// finish ends the current recording, if there is one.
func (r *recorder) finish(cause end, now time.Duration) {
	e := r.current
	if e == nil {
		return
	}
	e.end, e.ended, r.current = cause, now, nil
	if e.steps == 0 || e.startLost {
		r.spare = e
	} else {
		r.latest, r.spare = e, r.latest
	}
}

// pickUp makes the current recording start from what the pool knows: the task's state, if it saves one.
func (r *recorder) pickUp(tasks *pool.Pool) {
	r.stateWanted = 0
	episode, err := tasks.Episode(0)
	if err != nil {
		return // the client learns why when it asks for a snapshot
	}
	e := r.current
	e.Episode, e.startLost = episode, false
	e.Actions = append([]float32(nil), episode.Actions...)
	e.steps, e.reward = e.firstStep()+len(e.Actions)/r.actionSize, tasks.Return(0)
}

// firstStep returns the step at which the actions begin.
func (e *recording) firstStep() int {
	if e.Saved == nil {
		return 0
	}
	return e.Saved.Steps
}

// takePicture asks an inexact task for its picture. That may take long, so it holds no lock meanwhile.
func (r *recorder) takePicture(tasks *pool.Pool, began time.Duration) {
	episode, err := tasks.Episode(0)
	now := r.board.now()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pictureErr, r.nextPicture = err, began+pictureTime
	if r.picture != nil { // the first also pays for loading the simulator's graphics
		r.nextPicture = max(r.nextPicture, began+pictureShare*(now-began))
	}
	if err == nil {
		r.picture = &recording{Episode: episode, number: r.board.recordings.Add(1), ended: now}
	}
}

// close keeps the last whole episode, or else the last part of one. It tells whether there is anything to show.
func (r *recorder) close(now time.Duration) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	whole := r.latest
	r.finish(cutShort, now)
	if whole != nil {
		r.latest = whole
	}
	r.spare = nil
	if r.latest.bytes() > maxKeptBytes {
		r.latest = nil
	}
	if r.picture.bytes() > maxKeptBytes {
		r.picture = nil
	}
	return r.latest != nil || r.picture != nil
}

// bytes returns the memory of a recording, which may be nil.
func (e *recording) bytes() (bytes int) {
	if e == nil {
		return 0
	}
	if e.Saved != nil {
		bytes += len(e.Saved.Task)
	}
	if e.Picture != nil {
		bytes += 4 * e.Picture.Bounds().Dx() * e.Picture.Bounds().Dy()
	}
	return bytes + 4*cap(e.Actions)
}
