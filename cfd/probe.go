package cfd

import (
	"fmt"
	"slices"
)

// Quantity is something that a probe reads.
type Quantity int

// The quantities. Pressure is in units of ρU², and vorticity is ∂v/∂x − ∂u/∂y.
const (
	U Quantity = iota
	V
	Pressure
	Vorticity
)

// Point is a place in the domain.
type Point struct{ X, Y float64 }

// At returns a quantity at a point, without allocating. A point outside the
// domain or inside a cylinder reads the nearest point of the fluid.
func (s *Simulation) At(q Quantity, x, y float64) float64 {
	var parts [2]reading
	var sum float32
	for k := range s.plan.locate(&parts, q, x, y) {
		sum += parts[k].from(s)
	}
	return float64(sum)
}

// Probes reads a quantity at fixed points, as [Simulation.At] does but in a
// fraction of the time. It is read-only, and serves any simulation of its plan.
type Probes struct {
	plan     *Plan
	perPoint int
	readings []reading
}

// NewProbes returns probes that read a quantity at some points.
func (p *Plan) NewProbes(q Quantity, points []Point) *Probes {
	probes := &Probes{plan: p}
	for _, point := range points {
		var parts [2]reading
		probes.perPoint = p.locate(&parts, q, point.X, point.Y)
		probes.readings = append(probes.readings, parts[:probes.perPoint]...)
	}
	probes.readings = slices.Clip(probes.readings)
	return probes
}

// Read writes the probes' values to the start of dst, in the order of their points.
func (p *Probes) Read(s *Simulation, dst []float32) {
	if s.plan.identity != p.plan.identity {
		panic("cfd: the probes belong to another config")
	}
	for k := range p.readings {
		if k%p.perPoint == 0 {
			dst[k/p.perPoint] = 0
		}
		dst[k/p.perPoint] += p.readings[k].from(s)
	}
}

// locate fills in the readings whose sum is a quantity at a point, and returns their number.
func (p *Plan) locate(parts *[2]reading, q Quantity, x, y float64) int {
	bounds := p.Bounds()
	x, y = min(max(x, bounds.X0), bounds.X1), min(max(y, bounds.Y0), bounds.Y1)
	for _, body := range p.config.Cylinders {
		if body.contains(x, y) {
			x, y = body.nearest(x, y)
		}
	}
	switch q {
	case U, V, Pressure:
		p.weigh(&parts[0], q, x, y, operator{value: 1})
		return 1
	case Vorticity:
		p.weigh(&parts[0], V, x, y, operator{alongX: 1})
		p.weigh(&parts[1], U, x, y, operator{alongY: -1})
		return 2
	}
	panic(fmt.Sprintf("cfd: %d is no quantity", q))
}

// operator weighs a field's value and its derivatives along x and y.
type operator struct{ value, alongX, alongY float64 }

// reading is a weighted sum over a square of nodes of one field, and over the
// actuation of one cylinder.
type reading struct {
	field       Quantity
	first, side int // the index of the square's lower left node, and its nodes along each axis
	weights     [fitSide * fitSide]float32

	cylinder     int // or −1
	perActuation Actuation
}

// from returns the reading's value in a simulation.
func (r *reading) from(s *Simulation) (sum float32) {
	field := s.pressure
	if r.field != Pressure {
		field = s.components()[r.field].value
	}
	for i := range r.side {
		values := field[r.first+i*s.plan.y.cells():][:r.side]
		var row float32
		for j, weight := range r.weights[i*r.side:][:r.side] {
			row += weight * values[j]
		}
		sum += row
	}
	if r.cylinder >= 0 {
		sum += float32(s.bodies[r.cylinder].Actuation.dot(r.perActuation))
	}
	return sum
}

// weigh sets r to an operator on a field at a point of the fluid. It interpolates
// by cubics along each axis, unless they would reach into a cylinder.
func (p *Plan) weigh(r *reading, field Quantity, x, y float64, op operator) {
	xs, ys := p.x.nodes(field == U), p.y.nodes(field == V)
	alongX, alongY := newCubic(xs, x), newCubic(ys, y)
	*r = reading{field: field, first: p.index(alongX.first, alongY.first), side: cubicSide, cylinder: -1}
	var slopesX, slopesY [cubicSide]float32
	if op.alongX != 0 || op.alongY != 0 { // they take longer than all the rest
		slopesX, slopesY = alongX.slopes(xs, x), alongY.slopes(ys, y)
	}
	for i, weightX := range alongX.weights {
		for j, weightY := range alongY.weights {
			if k := p.cylinderAround(xs[alongX.first+i], ys[alongY.first+j]); k >= 0 {
				p.fit(r, k, x, y, op)
				return
			}
			r.weights[i*cubicSide+j] = float32(op.value)*weightX*weightY +
				float32(op.alongX)*slopesX[i]*weightY + float32(op.alongY)*weightX*slopesY[j]
		}
	}
}
