package env

import "image"

// An Illustrator is a Task that can be drawn.
type Illustrator interface {
	// Scene shows the current state. Its functions are valid until the task changes.
	Scene() Scene
}

// An Annotator is a [Wrapper] that adds marks to the scene of the task inside it.
type Annotator interface {
	Marks() []Mark
}

// A Scene is a scalar field with marks on it, or a simulator's own picture.
type Scene struct {
	Bounds Rect
	// Image, unless nil, is drawn in place of the field and the marks, scaled to fill Bounds. It has no legend.
	Image image.Image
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

// ImageScene returns the scene that shows a simulator's own picture, in its own proportions.
func ImageScene(picture image.Image) Scene {
	size := picture.Bounds().Size()
	return Scene{Bounds: Rect{X1: float64(size.X), Y1: float64(size.Y)}, Image: picture}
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
	// Heading is an agent's own velocity, or an actuator's, in the units of the scene's.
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
	// MarkProbe is a task's own sensor. It is hidden if sensors take the place of the task's observation.
	MarkProbe MarkKind = "probe"
	// MarkActuator is a place at which the agent acts on the flow.
	MarkActuator MarkKind = "actuator"
	// MarkFailedSensor is a sensor that has read nothing in the last step.
	MarkFailedSensor MarkKind = "failed sensor"
)
