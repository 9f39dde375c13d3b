package flow

import (
	"math"
	"runtime/debug"

	"github.com/wakegym/wakegym/internal/simd"
)

// MaxPoints is the capacity of [Points].
const MaxPoints = simd.MaxCells

// Points are places and times at which a flow is sampled together. Locating all of them first,
// and then reading all of them, lets the processor overlap their waits for memory.
type Points struct {
	X, Y, T [MaxPoints]float64

	cells  simd.Cells
	values [2*MaxPoints + simd.TrilinearSlack]float32
}

// Velocity returns what [Flow.Velocities] found at a point.
func (p *Points) Velocity(k int) (u, v float64) {
	return float64(p.values[2*k]), float64(p.values[2*k+1])
}

// Velocities finds what Velocity would at each of the first n points.
func (f *Flow) Velocities(p *Points, n int) {
	if f.mapping != nil {
		defer f.mapping.guard(debug.SetPanicOnFault(true))
	}
	f.locateTimes(p, n)
	f.locatePlaces(p, n)
	f.read(p.values[:], f.velocity(), p, n, 2)
}

// Velocity returns the components of the velocity along x and y. They are
// finite everywhere, and fall to zero in a solid.
func (f *Flow) Velocity(x, y, t float64) (u, v float64) {
	if f.mapping != nil {
		defer f.mapping.guard(debug.SetPanicOnFault(true))
	}
	var cell simd.Cell
	f.locate(&cell, x, y, t)
	field := f.velocity()
	return f.readOne(field, &cell, 2), f.readOne(field[1:], &cell, 2)
}

// Pressure returns the pressure over ρU²: in a solved wake, relative to that far
// downstream. It is NaN everywhere if the flow has none, and otherwise nowhere.
func (f *Flow) Pressure(x, y, t float64) float64 {
	if !f.HasPressure() {
		return math.NaN()
	}
	if f.mapping != nil {
		defer f.mapping.guard(debug.SetPanicOnFault(true))
	}
	var cell simd.Cell
	f.locate(&cell, x, y, t)
	return f.readOne(f.pressure(), &cell, 1)
}

// Survey writes what Velocity and Pressure give at time t, as u, v, p, u, v, p, ...,
// for positions given as x, y, x, y, ... In a solid all three are NaN.
func (f *Flow) Survey(positions []float64, t float64, values []float64) {
	if f.mapping != nil {
		defer f.mapping.guard(debug.SetPanicOnFault(true))
	}
	var p Points
	var pressures [MaxPoints + simd.TrilinearSlack]float32
	frame, along := f.locateTime(t)
	open := f.OpenFrom() + 1e-6 // a margin for rounding
	for len(positions) > 0 {
		n := min(len(positions)/2, MaxPoints)
		for k := range n {
			p.X[k], p.Y[k], pressures[k] = positions[2*k], positions[2*k+1], float32(math.NaN())
			p.cells.First[k], p.cells.Along[alongT][k] = frame*f.strides[alongT], along
		}
		f.locatePlaces(&p, n)
		if f.HasPressure() {
			f.read(pressures[:], f.pressure(), &p, n, 1)
		}
		f.read(p.values[:], f.velocity(), &p, n, 2)
		for k := range n {
			row := (*[channels]float64)(values[channels*k:])
			row[channelU], row[channelV] = p.Velocity(k)
			row[channelP] = float64(pressures[k])
			if p.X[k] < open && f.Solid(p.X[k], p.Y[k]) {
				*row = [...]float64{math.NaN(), math.NaN(), math.NaN()}
			}
		}
		positions, values = positions[2*n:], values[channels*n:]
	}
}

// The axes of a field.
const (
	alongX = iota
	alongY
	alongT
)

// locate finds the cell of one point, and returns the indices of its first corner.
func (f *Flow) locate(cell *simd.Cell, x, y, t float64) (i, j, frame int) {
	i, cell.Along[alongX] = f.x.Locate(x)
	j, cell.Along[alongY] = f.y.Locate(y)
	frame, cell.Along[alongT] = f.locateTime(t)
	cell.First = frame*f.strides[alongT] + i*f.strides[alongX] + j
	return i, j, frame
}

// locateTime returns the frame before t and the fraction of the way to the next.
func (f *Flow) locateTime(t float64) (frame int, along float32) {
	if f.times == nil {
		return simd.LocateInPeriod(t, f.frequency, float64(f.frames-1))
	}
	if f.Periodic() {
		t -= math.Floor(t*f.frequency) * f.duration
	}
	return f.times.Locate(t)
}

// locateTimes sets the cells of the first n points to their times, at the first node.
func (f *Flow) locateTimes(p *Points, n int) {
	switch stride := f.strides[alongT]; {
	case f.times == nil:
		p.cells.StartInPeriod(n, &p.T, f.frequency, f.frames-1, stride)
	case !f.Periodic():
		clear(p.cells.First[:n])
		p.cells.Shift(n, alongT, &f.times.Axis, &p.T, stride)
	default:
		for k, t := range p.T[:n] {
			frame, along := f.locateTime(t)
			p.cells.First[k], p.cells.Along[alongT][k] = frame*stride, along
		}
	}
}

// locatePlaces moves the cells of the first n points from the first node to their places.
func (f *Flow) locatePlaces(p *Points, n int) {
	p.cells.Shift(n, alongX, &f.x.Axis, &p.X, f.strides[alongX])
	p.cells.Shift(n, alongY, &f.y.Axis, &p.Y, f.strides[alongY])
}

// read interpolates a field that has width values per sample, at the first n points.
func (f *Flow) read(values, field []float32, p *Points, n, width int) {
	simd.Trilinear(values, field, &p.cells, n, f.strides[alongX], f.strides[alongT], width)
}

// readOne is read for the first value at one cell.
func (f *Flow) readOne(field []float32, cell *simd.Cell, width int) float64 {
	return float64(simd.TrilinearAt(field, cell, f.strides[alongX], f.strides[alongT], width))
}
