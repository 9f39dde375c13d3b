package env

import (
	"reflect"
	"slices"
)

// A Replay plays episodes again on a task of its own, to show them. So a batch
// keeps nothing for pictures, and drawing cannot disturb it.
type Replay struct {
	// Trail holds the agent's places so far, if the scene has one.
	Trail [][2]float64

	played               slot
	illustrator          Illustrator
	actionSize, maxSteps int
}

// NewReplay fails with [NoPicture] unless the problem can be drawn.
func (pr Problem) NewReplay() (*Replay, error) {
	task := pr.NewTask()
	illustrator, ok := As[Illustrator](task)
	if !ok {
		return nil, Errorf(NoPicture, "%s cannot be drawn: its task describes no scene", pr.Spec.ID)
	}
	return &Replay{played: slot{task: task, seed: NoSeed}, illustrator: illustrator, actionSize: pr.Spec.Action.Size(), maxSteps: pr.Spec.MaxSteps}, nil
}

// Seek goes to the moment after the episode's last action, or to its end if that
// comes first. If the episode continues the last one, only its new steps are played.
func (r *Replay) Seek(e Episode) {
	s := &r.played
	done := len(s.actions)
	if e.Seed != s.seed || !reflect.DeepEqual(e.Pins, s.pins) || len(e.Actions) < done || !slices.Equal(e.Actions[:done], s.actions) {
		s.seed, s.pins, r.Trail = e.Seed, e.Pins, nil
		s.begin()
		r.extendTrail()
	}
	for s.active && r.Steps() < len(e.Actions)/r.actionSize {
		s.step(Row(e.Actions, r.Steps(), r.actionSize), r.maxSteps)
		r.extendTrail()
	}
}

func (r *Replay) extendTrail() {
	marks := r.illustrator.Scene().Marks
	if i := slices.IndexFunc(marks, func(m Mark) bool { return m.Kind == MarkAgent }); i >= 0 {
		r.Trail = append(r.Trail, [2]float64{marks[i].X, marks[i].Y})
	}
}

// Steps is the number of steps played.
func (r *Replay) Steps() int { return len(r.played.actions) / r.actionSize }

// Return is the sum of their rewards.
func (r *Replay) Return() float64 { return r.played.reward }

// Scene shows the present moment. It is valid until the next Seek.
func (r *Replay) Scene() Scene {
	scene := r.illustrator.Scene()
	if annotator, ok := As[Annotator](r.played.task); ok {
		scene.Marks = slices.Concat(annotator.Marks(), scene.Marks)
	}
	return scene
}
