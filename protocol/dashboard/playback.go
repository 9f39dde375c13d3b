package dashboard

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/pool"
)

const (
	// A live run's episode is shown in at most mostFrames frames and longestPlay, so that the picture keeps up.
	mostFrames, longestPlay = 40, 4 * time.Second
	// An episode that takes longer than slowEpisode is followed while it is being played.
	slowEpisode = 10 * time.Second
	// wantedFor is how long a page's wish for a state or a picture holds.
	wantedFor = 30 * time.Second
)

// ErrNoRun means that no run has the number.
var ErrNoRun = errors.New("that run is no longer listed")

// A Moment is one frame of a playback.
type Moment struct {
	// Episode is the episode up to this moment, for a [pool.Viewer].
	Episode pool.Episode
	// Ending says how the episode ended, if this is its last moment.
	Ending string
	// Previous says how the latest whole episode went, for a task whose episodes cannot be played again.
	Previous string
	// Age is the time since the episode ended, or zero if it has not.
	Age time.Duration
}

// A Playback goes through the episodes of a run.
type Playback interface {
	// Next returns the next moment, or nil if the run has done nothing new. After the last it returns [io.EOF].
	Next() (*Moment, error)
	io.Closer
}

// A Show is a run that a page wants to see.
type Show struct {
	// Env is the environment in which it plays.
	Env env.Identity
	// Play starts a playback on the problem of Env. A saved run plays the test episodes from the given one.
	Play func(problem env.Problem, episode uint64) (Playback, error)
}

// Show returns the run with that number, or says why it cannot be played.
func (b *Board) Show(number int) (Show, error) {
	if 0 < number && number <= len(b.saved) {
		return b.saved[number-1].show()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.runs {
		if number != 0 && r.number == number {
			identity := r.env
			return Show{identity, func(env.Problem, uint64) (Playback, error) {
				return &livePlayback{board: b, run: r, fingerprint: identity.Fingerprint}, nil
			}}, nil
		}
	}
	return Show{}, ErrNoRun
}

// A livePlayback shows the first slot of a run's oldest batch.
type livePlayback struct {
	board       *Board
	run         *run
	fingerprint string
	cursor
}

func (p *livePlayback) Next() (*Moment, error) {
	p.board.mu.Lock()
	r := p.run
	source, over, changed := r.recorder, len(r.batches) == 0, r.env.Fingerprint != p.fingerprint
	for _, batch := range r.batches {
		if batch.steps.Load() > 0 && batch.recorder.spec.Fingerprint == p.fingerprint {
			source = batch.recorder
			break
		}
	}
	p.board.mu.Unlock()
	var moment *Moment
	var err error
	if source != nil && source.spec.Fingerprint == p.fingerprint {
		moment, err = p.next(source)
	}
	if moment == nil && err == nil && (over || changed) {
		return nil, io.EOF
	}
	return moment, err
}

func (p *livePlayback) Close() error {
	p.leave()
	return nil
}

// A cursor is a page's place in the recordings.
type cursor struct {
	recorder *recorder
	playing  *recording
	shown    int  // the last step of playing that has been shown, or -1
	ended    bool // and that was its last
	// began is when the cursor found the episode over, which is when the time to show it starts.
	began time.Duration
}

// leave withdraws the wish for a state or a picture. Another page repeats its own with its next frame.
func (c *cursor) leave() {
	if r := c.recorder; r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.stateWanted = 0
	}
}

// next returns the next moment of the episode in hand, or else the first of a later one from the source.
func (c *cursor) next(source *recorder) (*Moment, error) {
	if source.spec.Inexact {
		return c.nextPicture(source)
	}
	if c.playing != nil && !c.ended {
		if moment := c.advance(); moment != nil || !c.ended {
			return moment, nil
		}
	}
	if !c.choose(source) {
		return nil, nil
	}
	return c.advance(), nil
}

func (c *cursor) isNew(e *recording) bool {
	return e != nil && (c.playing == nil || e.number > c.playing.number)
}

// choose takes the latest whole episode of a fast batch, and the current one of a slow batch.
func (c *cursor) choose(r *recorder) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.current
	if c.isNew(r.latest) && (e == nil || r.latest.ended-r.latest.began < slowEpisode) {
		e = r.latest
	}
	if !c.isNew(e) {
		return false
	}
	e.shared = true
	*c = cursor{recorder: r, playing: e, shown: -1}
	return true
}

// advance returns the next moment of the episode in hand, if there is one.
func (c *cursor) advance() *Moment {
	r := c.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	e, now := c.playing, r.board.now()
	over, stride := e.end != notYet, 1+(e.steps-e.firstStep()-1)/mostFrames
	if over {
		c.began = cmp.Or(c.began, now)
		due := e.firstStep() + int(float64(e.steps-e.firstStep())*float64(now-c.began)/float64(longestPlay))
		stride = max(stride, due-c.shown)
	}
	if !over && r.stateful && (e.startLost || e.steps-max(c.shown, e.firstStep()) > mostFrames) {
		r.stateWanted, stride = now+wantedFor, 1 // that is cheaper than playing a costly task again
	}
	if e.startLost || c.shown == e.steps && (!over || e.steps == 0) {
		c.ended = over
		return nil
	}
	if c.shown < e.firstStep() {
		c.shown = e.firstStep()
	} else {
		c.shown = min(c.shown+stride, e.steps)
	}
	moment := &Moment{Episode: e.Episode}
	moment.Episode.Actions = e.Actions[:(c.shown-e.firstStep())*r.actionSize]
	if over {
		moment.Age = now - e.ended
	}
	c.ended = over && c.shown == e.steps
	if c.ended {
		moment.Ending = e.ending(&r.spec)
	}
	return moment
}

// nextPicture returns an inexact task's latest picture, if it is new, and asks for another.
func (c *cursor) nextPicture(r *recorder) (*Moment, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.board.now()
	c.recorder, r.stateWanted = r, now+wantedFor
	if r.pictureErr != nil || !c.isNew(r.picture) {
		return nil, r.pictureErr
	}
	c.playing = r.picture
	moment := &Moment{Episode: r.picture.Episode, Age: now - r.picture.ended}
	e := r.latest
	if e != nil {
		moment.Previous = fmt.Sprintf("%s, with return %.1f in %d steps", e.ending(&r.spec), e.reward, e.steps)
	}
	return moment, nil
}

// ending words how the episode ended, with the task's own metrics.
func (e *recording) ending(spec *env.Spec) string {
	switch e.end {
	case cutShort:
		return "cut short by the agent"
	case taskFailed:
		return "the task failed: " + e.failure
	}
	words := []string{"ended by the task"}
	if e.end == truncated {
		words[0] = "time ran out"
	}
	for _, metric := range spec.AllMetrics() {
		value := e.finalInfo[spec.Info.Offset(metric.Info)]
		switch {
		case metric.Name != env.SuccessRate:
			words = append(words, metric.Label()+" "+metric.Format(value))
		case value != 0:
			words[0] = "success"
		default:
			words[0] = "failure, " + words[0]
		}
	}
	return strings.Join(words, ", ")
}
