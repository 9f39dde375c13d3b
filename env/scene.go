package env

import (
	"reflect"
	"slices"
)

// An Illustrator is a Task that can be drawn.
type Illustrator interface {
	// Scene shows the current state. Its functions are valid until the task changes.
	Scene() Scene
}

// An Annotator is a [Wrapper] that adds marks to the scene of the task inside it.
type Annotator interface {
	Marks() []Mark
}

// A Scene is a scalar field with marks on it.
type Scene struct {
	Bounds Rect
	// Quantity names what Field returns. NaN is drawn as a solid.
	Quantity string
	Field    func(x, y float64) float64
	// Scale is the magnitude of Field at which the colours saturate.
	Scale float64
	// Velocity, unless nil, is the flow that arrows show, and Speed is its usual
	// magnitude.
	Velocity func(x, y float64) (u, v float64)
	Speed    float64
	Marks    []Mark
}

// A Rect is the region [X0, X1] × [Y0, Y1].
type Rect struct{ X0, Y0, X1, Y1 float64 }

// Contains tells whether the point lies in r or on its edge.
func (r Rect) Contains(x, y float64) bool {
	return r.X0 <= x && x <= r.X1 && r.Y0 <= y && y <= r.Y1
}

// A Mark is a thing in a scene: a rectangle if Region is set, and otherwise a
// disc, or a point if Radius is zero.
type Mark struct {
	Kind   MarkKind
	X, Y   float64
	Radius float64
	Region *Rect
	// Heading is an agent's own velocity, in the units of the scene's.
	Heading [2]float64
}

// A MarkKind says what a mark stands for.
type MarkKind string

// The kinds of mark. The first agent of a scene leaves a trail from step to step.
const (
	MarkSolid  MarkKind = "solid"
	MarkTarget MarkKind = "target"
	MarkAgent  MarkKind = "agent"
	MarkSource MarkKind = "source"
	MarkSink   MarkKind = "sink"
	MarkSensor MarkKind = "sensor"
	// MarkFailedSensor is a sensor that has read nothing in the last step.
	MarkFailedSensor MarkKind = "failed sensor"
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
