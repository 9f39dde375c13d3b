package pool

import (
	"errors"
	"image"
	"math/rand/v2"

	"github.com/wakegym/wakegym/env"
)

// An Episode holds what reproduces an episode so far: its seed, its reset options and its actions.
// If it has a saved state, the actions are those since then.
type Episode struct {
	Seed    uint64
	Options env.Values
	Saved   *SavedState
	Actions []float32 // one row per step
	// Picture, unless nil, shows an inexact episode, which cannot be reproduced. Saved then gives its steps and
	// its return.
	Picture image.Image
}

// A Camera is an inexact task that draws its present state.
type Camera interface {
	Picture() (image.Image, error)
}

// A SavedState is a [env.Stateful] task at some step of an episode.
type SavedState struct {
	Steps  int     `json:"steps"`
	Return float64 `json:"return"`
	Active bool    `json:"-"`
	Task   []byte  `json:"-"`
}

// A slot is a task and the record of its episode.
type slot struct {
	Episode
	task     env.Task     // nil before the first episode, and after a failure
	fallible env.Fallible // the task, if it is one
	failure  error
	steps    int
	reward   float64 // summed over the episode
	active   bool
}

// loggedSteps is how many actions a slot has room for at first.
const loggedSteps = 512

// logsActions tells whether a problem's episodes are reproduced by playing them again.
func logsActions(p *env.Problem) bool { return !p.Stateful && !p.Spec.Inexact }

// open gives the slot a task, unless it has one.
func (s *slot) open(p *env.Problem) {
	if s.task != nil {
		return
	}
	s.task, s.failure = p.NewTask(), nil
	s.fallible, _ = env.As[env.Fallible](s.task)
	if logsActions(p) {
		s.Actions = make([]float32, 0, min(p.Spec.MaxSteps, loggedSteps)*p.Spec.Action.Size())
	}
}

func (s *slot) close() error {
	task := s.task
	s.task, s.active = nil, false
	return env.Close(task)
}

// failed tells whether the task's last call failed, and then closes it.
func (s *slot) failed() bool {
	if s.fallible == nil || s.fallible.Err() == nil {
		return false
	}
	s.failure = env.Errorf(env.Internal, "%.4000v", errors.Join(s.fallible.Err(), s.close()))
	return true
}

// choose settles the seed of the next episode, which has no reset options as yet.
func (s *slot) choose(seed uint64) {
	switch {
	case seed != env.NoSeed:
	case s.Seed != env.NoSeed:
		seed = env.NextSeed(s.Seed)
	default:
		seed = rand.Uint64N(env.FirstValidationSeed)
	}
	s.Seed, s.Options = seed, nil
}

// begin starts the episode of the slot's seed and reset options.
func (s *slot) begin(p *env.Problem) {
	s.open(p)
	s.task.Reset(s.Seed, s.Options)
	s.Actions, s.steps, s.reward, s.active = s.Actions[:0], 0, 0, true
	s.failed()
}

// record takes in a step of the task, and returns its outcome under the step limit.
func (s *slot) record(p *env.Problem, action []float32, outcome env.Outcome) env.Outcome {
	if s.fallible != nil && s.failed() {
		return env.Outcome{}
	}
	if logsActions(p) {
		s.Actions = append(s.Actions, action...)
	}
	s.steps++
	outcome.Truncated = !outcome.Terminated && (outcome.Truncated || s.steps >= p.Spec.MaxSteps)
	s.reward += outcome.Reward
	s.active = !outcome.Terminated && !outcome.Truncated
	return outcome
}

// start goes to where an episode's actions begin: its saved state, or else its reset.
func (s *slot) start(p *env.Problem, e Episode) error {
	s.Seed, s.Options = e.Seed, e.Options
	if e.Saved == nil {
		s.begin(p)
		return s.failure
	}
	if !p.Stateful {
		return errors.New("it holds a saved state, which this task cannot load")
	}
	s.open(p)
	s.steps, s.reward, s.active = e.Saved.Steps, e.Saved.Return, e.Saved.Active
	return s.task.(env.Stateful).LoadState(e.Saved.Task)
}

// play takes one step.
func (s *slot) play(p *env.Problem, action []float32) { s.record(p, action, s.task.Step(action)) }

// Episode returns the latest episode of a slot. Its Actions are the pool's own, and valid until that changes.
// For an inexact problem it takes a picture, which may be slow.
func (p *Pool) Episode(slot int) (Episode, error) {
	if slot < 0 || slot >= len(p.slots) {
		return Episode{}, env.Errorf(env.BadValue, "slot must be from 0 to %d, not %d", len(p.slots)-1, slot)
	}
	if err := p.checkStarted(slot); err != nil {
		return Episode{}, err
	}
	s := &p.slots[slot]
	e := s.Episode
	if p.problem.Spec.Inexact {
		return s.photograph(p.problem.Spec.ID)
	}
	if p.problem.Stateful {
		state, err := s.task.(env.Stateful).SaveState()
		if err != nil {
			return e, env.Errorf(env.BadState, "slot %d cannot save its state: %v", slot, err)
		}
		e.Saved = &SavedState{Steps: s.steps, Return: s.reward, Active: s.active, Task: state}
	}
	return e, nil
}

func (s *slot) photograph(id string) (Episode, error) {
	e := Episode{Seed: s.Seed, Options: s.Options, Saved: &SavedState{Steps: s.steps, Return: s.reward, Active: s.active}}
	camera, ok := env.As[Camera](s.task)
	if !ok {
		return e, env.Errorf(env.NoPicture, "%s cannot be drawn: its episodes cannot be played again", id)
	}
	var err error
	if e.Picture, err = camera.Picture(); err != nil {
		return e, env.Errorf(env.NoPicture, "%s cannot be drawn: %v", id, err)
	}
	return e, nil
}
