// Package flow holds unsteady two-dimensional flows and samples them at any
// place and time. In a wake, lengths are in diameters of the cylinder at the origin,
// and speeds in units of the free stream, which runs along +x.
//
// [Builtin] returns the wakes that come with the program, [Solve] makes
// another, [Import] makes a flow of a user's data, and [ReadFile] loads one that
// [Flow.WriteTo] saved.
package flow

import (
	"io"
	"math"
	"slices"
	"sync"

	"github.com/wakegym/wakegym/cfd"
)

// Flow is held as frames on a rectilinear grid, and interpolated linearly along x,
// y and t. Time 0 is the first frame: in a solved wake, an instant when the lift on
// the cylinder rises through zero.
//
// A periodic flow wraps any time around its period; any other stands still before
// its first frame and after its last. A place outside the bounds is moved to the
// nearest edge. A Flow never changes and is safe for concurrent use.
//
// The frames of a large file are mapped into memory, and released when the Flow is collected. If that file is
// overwritten meanwhile, sampling panics with [ErrFileChanged].
type Flow struct {
	x, y axis
	// times is nil if the frames divide a period evenly.
	times *axis
	// frequency is 0 unless the flow is periodic.
	frequency, duration float64

	cylinders []cfd.Cylinder
	mask      *mask // nil if no node is solid

	reynolds float64
	digest   string
	save     func(io.Writer, *Flow) (int64, error)
	extremes

	// A field holds one frame after another, each with its nodes in one row per x. strides tells how many samples
	// apart neighbours along x, y and t lie. If the flow is periodic, the last frame is one period after the first.
	frames    int
	strides   [3]int
	velocity  func() []float32 // u and v in turn
	pressure  func() []float32 // nil if the flow has none
	vorticity func() []float32 // nil if the flow is too large to keep it
	// mapping is nil if the fields are on the heap.
	mapping *mapping

	stations *stations
}

// newGridFlow returns a flow that has its grid, but no fields yet.
func newGridFlow(xs, ys []float64, frames int) *Flow {
	f := &Flow{x: newAxis(xs), y: newAxis(ys), frames: frames, strides: [3]int{len(ys), 1, len(xs) * len(ys)}}
	f.extremes, f.stations = newExtremes(f), new(stations)
	if f.strides[alongT] <= maxVorticitySamples/frames {
		f.vorticity = sync.OnceValue(f.vorticityField)
	}
	return f
}

// newFlow returns the flow of a solved wake, which builds each field on first use.
func newFlow(m *modes) *Flow {
	f := newGridFlow(m.xs, m.ys, m.frames())
	f.frequency, f.duration, f.cylinders = 1/m.Period, m.Period, oneCylinder
	f.reynolds, f.digest, f.save = m.Reynolds, m.digest, m.writeTo
	f.velocity = sync.OnceValue(func() []float32 { return m.synthesise(channelU, 2) })
	f.pressure = sync.OnceValue(func() []float32 { return m.synthesise(channelP, 1) })
	// A shed vortex peaks near 2 at Re 100, and grows about as √Re.
	f.vorticityScale = func() float64 { return math.Sqrt(m.Reynolds) / 5 }
	return f
}

// HasPressure tells whether the flow holds a pressure.
func (f *Flow) HasPressure() bool { return f.pressure != nil }

// Solid tells whether a point is inside a cylinder, or nearest to a solid node.
func (f *Flow) Solid(x, y float64) bool {
	if f.mask != nil && f.mask.covers(x, y) {
		return true
	}
	for _, c := range f.cylinders {
		if inside(c, x, y) {
			return true
		}
	}
	return false
}

// OpenFrom returns the x from which nothing is solid. It is +Inf if the flow has a mask.
func (f *Flow) OpenFrom() float64 {
	if f.mask != nil {
		return math.Inf(1)
	}
	x := math.Inf(-1)
	for _, c := range f.cylinders {
		x = max(x, c.X+c.Diameter/2)
	}
	return x
}

// oneCylinder is the body of a solved wake.
var oneCylinder = []cfd.Cylinder{{Diameter: 1}}

func inside(c cfd.Cylinder, x, y float64) bool {
	x, y = x-c.X, y-c.Y
	return x*x+y*y < c.Diameter*c.Diameter/4
}

// Cylinders returns the discs that are solid. The caller must not change them.
func (f *Flow) Cylinders() []cfd.Cylinder { return f.cylinders }

// HasCylinder tells whether the disc of diameter 1 at the origin is solid.
func (f *Flow) HasCylinder() bool { return slices.Contains(f.cylinders, oneCylinder[0]) }

// HasMask tells whether some nodes are marked as solid.
func (f *Flow) HasMask() bool { return f.mask != nil }

// Bounds returns the rectangle [x0, x1] × [y0, y1] that the flow covers.
func (f *Flow) Bounds() (x0, y0, x1, y1 float64) { return f.x.lo, f.y.lo, f.x.hi, f.y.hi }

// Size returns the number of nodes along x and along y, and the number of frames.
func (f *Flow) Size() (nx, ny, frames int) { return len(f.x.nodes), len(f.y.nodes), f.frames }

// Periodic tells whether the flow repeats. If not, it is known from 0 to [Flow.Duration].
func (f *Flow) Periodic() bool { return f.frequency > 0 }

// Steady tells whether the flow never changes. It then counts as periodic, with two equal frames.
func (f *Flow) Steady() bool { return f.Periodic() && f.frames == 2 }

// Period returns the time after which the flow repeats, or +Inf if it does not.
func (f *Flow) Period() float64 {
	if !f.Periodic() {
		return math.Inf(1)
	}
	return f.duration
}

// Duration returns the time of the last frame, which is the period if there is one.
func (f *Flow) Duration() float64 { return f.duration }

// Times returns the time of each frame. The caller must not change it.
func (f *Flow) Times() []float64 {
	if f.times == nil {
		return evenTimes(f.duration, f.frames)
	}
	return f.times.nodes
}

// Reynolds returns the Reynolds number, the reciprocal of the viscosity, or 0 if it is unknown.
func (f *Flow) Reynolds() float64 { return f.reynolds }

// Digest returns the SHA-256 of the flow's contents in hexadecimal.
func (f *Flow) Digest() string { return f.digest }
