package pool

import (
	"context"
	"reflect"
	"slices"

	"github.com/wakegym/wakegym/env"
)

// A Viewer reproduces episodes on a task of its own, to show them. So a batch
// keeps nothing for pictures, and drawing cannot disturb it. An episode that brings its picture needs no task.
type Viewer struct {
	// Trail holds the agent's positions since the reset or the saved state, if the scene has an agent.
	Trail [][2]float64

	problem env.Problem
	slot    slot
	shown   Episode // its actions are a copy
}

// NewViewer fails with [env.NoPicture] unless the problem can be drawn.
func NewViewer(problem env.Problem) (*Viewer, error) {
	if !problem.Drawable && problem.Spec.Inexact {
		return nil, env.Errorf(env.NoPicture, "%s cannot be drawn: it has no render mode rgb_array", problem.Spec.ID)
	} else if !problem.Drawable {
		return nil, env.Errorf(env.NoPicture, "%s cannot be drawn: its task describes no scene", problem.Spec.ID)
	}
	return &Viewer{problem: problem, shown: Episode{Seed: env.NoSeed}}, nil
}

// Seek goes to the moment after the episode's last action, or to its end if that
// comes first. If the episode continues the last one, only its new steps are played.
func (v *Viewer) Seek(e Episode) error {
	s, shown, size := &v.slot, &v.shown, v.problem.Spec.Action.Size()
	if e.Picture != nil {
		*shown, s.steps, s.reward = e, e.Saved.Steps, e.Saved.Return
		return nil
	}
	continues := e.Seed == shown.Seed && e.Saved == shown.Saved && reflect.DeepEqual(e.Options, shown.Options) &&
		len(e.Actions) >= len(shown.Actions) && slices.Equal(e.Actions[:len(shown.Actions)], shown.Actions)
	ctx := v.problem.Context()
	var err error
	if !continues {
		*shown, v.Trail = Episode{Seed: e.Seed, Options: e.Options, Saved: e.Saved, Actions: shown.Actions[:0]}, nil
		err = s.start(&v.problem, e)
	}
	for added := !continues; err == nil && ctx.Err() == nil; added = true {
		if added {
			v.extendTrail()
		}
		if !s.active || len(shown.Actions)+size > len(e.Actions) {
			return nil
		}
		action := e.Actions[len(shown.Actions):][:size]
		shown.Actions = append(shown.Actions, action...)
		s.play(&v.problem, action)
		err = s.failure
	}
	shown.Seed = env.NoSeed
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return env.Errorf(env.NoPicture, "the episode failed when it was played again: %v", err)
}

func (v *Viewer) extendTrail() {
	illustrator, _ := env.As[env.Illustrator](v.slot.task)
	marks := illustrator.Scene().Marks
	if i := slices.IndexFunc(marks, func(m env.Mark) bool { return m.Kind == env.MarkAgent }); i >= 0 {
		v.Trail = append(v.Trail, [2]float64{marks[i].X, marks[i].Y})
	}
}

// Steps returns the number of steps since the episode's reset.
func (v *Viewer) Steps() int { return v.slot.steps }

// Return returns the sum of their rewards.
func (v *Viewer) Return() float64 { return v.slot.reward }

// Scene shows the moment of the last Seek, which must have succeeded. It is valid until the next.
func (v *Viewer) Scene() env.Scene {
	if v.shown.Picture != nil {
		return env.ImageScene(v.shown.Picture)
	}
	illustrator, _ := env.As[env.Illustrator](v.slot.task)
	scene := illustrator.Scene()
	if annotator, ok := env.As[env.Annotator](v.slot.task); ok {
		unused := func(m env.Mark) bool { return m.Kind == env.MarkProbe }
		scene.Marks = slices.DeleteFunc(slices.Concat(annotator.Marks(), scene.Marks), unused)
	}
	return scene
}

// Close releases the viewer's task.
func (v *Viewer) Close() error { return v.slot.close() }
