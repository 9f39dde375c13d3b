package render

import (
	"cmp"
	"image/color"
	"math"

	"github.com/wakegym/wakegym/env"
)

func solidInk() color.RGBA   { return color.RGBA{0x50, 0x50, 0x50, 0xff} }
func targetInk() color.RGBA  { return ink(2) }
func sourceInk() color.RGBA  { return ink(1) }
func flowInk() color.RGBA    { return ink(4) }
func headingInk() color.RGBA { return color.RGBA{0x8e, 0x24, 0xaa, 0xff} }
func sensorInk() color.RGBA  { return color.RGBA{0xff, 0xe0, 0x33, 0xff} }

func faint(ink color.RGBA, opacity uint8) color.Color {
	return color.NRGBA{ink.R, ink.G, ink.B, opacity}
}

const (
	// round is the number of corners of a glyph that passes for a disc.
	round = 16
	// The length, in units, of an arrow for the scene's usual speed: of those that
	// cover the field, of an agent's and of an actuator's.
	quiverArrow, agentArrow, actuatorArrow = 13, 34, 60
	sinkRadius                             = 4
	trailWidth                             = 2
	unnamedTrail                           = "path"
)

// isArea tells whether a mark is drawn under the trails.
func isArea(mark env.Mark) bool { return mark.Kind == env.MarkSolid || mark.Kind == env.MarkTarget }

func (v *view) mark(mark env.Mark) {
	at, isDisc := v.pixel(mark.X, mark.Y), mark.Region == nil
	keyByShape := func(disc, region kind) {
		if isDisc {
			region = disc
		}
		v.key(entry{kind: region})
	}
	switch mark.Kind {
	case env.MarkSolid:
		v.fill(solidInk(), v.outline(mark))
		keyByShape(kindRoundSolid, kindSolid)
		return
	case env.MarkTarget:
		v.target(v.outline(mark), isDisc)
		keyByShape(kindTarget, kindTargetRegion)
		return
	case env.MarkActuator:
		v.boldArrow(headingInk(), at, v.velocityArrow(mark.Heading[0], mark.Heading[1], actuatorArrow))
	case env.MarkAgent:
		if v.scene.Velocity != nil {
			v.boldArrow(flowInk(), at, v.flowAt(at, agentArrow))
			v.key(entry{kind: kindLocalFlow})
		}
		v.boldArrow(headingInk(), at, v.velocityArrow(mark.Heading[0], mark.Heading[1], agentArrow))
		v.key(entry{kind: kindHeading})
	}
	v.key(entry{kind: v.glyphOf(mark.Kind, at)})
}

// sinkRims draws the rims of all sinks before any sink, since they crowd and would hide each other.
func (v *view) sinkRims() {
	for _, mark := range v.scene.Marks {
		if mark.Kind == env.MarkSink {
			v.glyph(v.pixel(mark.X, mark.Y), sinkRadius, round, color.White, color.White)
			v.key(entry{kind: kindSink})
		}
	}
}

// glyphOf draws the glyph of a mark that is no area, and returns its kind.
func (v *view) glyphOf(mark env.MarkKind, at point) kind {
	switch mark {
	case env.MarkSource:
		v.glyph(at, 5, round, sourceInk(), ink(0))
		return kindSource
	case env.MarkSink:
		v.fill(ink(0), ellipse(at, point{1, 1}.times(sinkRadius*v.unit), round))
		return kindSink
	case env.MarkSensor:
		v.glyph(at, 3.6, 4, sensorInk(), ink(0))
		return kindSensor
	case env.MarkProbe:
		v.glyph(at, 1.6, round, sensorInk(), ink(0))
		return kindProbe
	case env.MarkActuator:
		v.glyph(at, 3.4, round, headingInk(), color.White)
		return kindActuator
	case env.MarkFailedSensor:
		v.cross(color.White, 3.2, at)
		v.cross(solidInk(), 1.5, at)
		return kindFailedSensor
	case env.MarkAgent:
		v.glyph(at, 4.2, round, ink(0), color.White)
	}
	return kindAgent
}

// target draws the edge of a target. Only a disc is tinted: that would falsify the field over a whole region.
func (v *view) target(edge []point, isDisc bool) {
	if isDisc {
		v.fill(faint(targetInk(), 0x30), edge)
	}
	v.line(targetInk(), 2.2, append(edge, edge[0])...)
}

// outline returns the edge of a mark, which is never too small to see.
func (v *view) outline(mark env.Mark) []point {
	if r := mark.Region; r != nil {
		return rectangle(v.pixel(r.X0, r.Y1), v.pixel(r.X1, r.Y0))
	}
	radii := point{max(mark.Radius*v.scale.x, 2*v.unit), max(-mark.Radius*v.scale.y, 2*v.unit)}
	return ellipse(v.pixel(mark.X, mark.Y), radii, 48)
}

func (v *view) cross(ink color.Color, width float64, at point) {
	arm := point{3 * v.unit, 3 * v.unit}
	v.line(ink, width, at.minus(arm), at.plus(arm))
	v.line(ink, width, at.minus(arm.perp()), at.plus(arm.perp()))
}

func (v *view) boldArrow(ink color.Color, from, delta point) {
	v.arrow(color.White, 2.2, 1, from, delta)
	v.arrow(ink, 2.2, 0, from, delta)
}

// velocityArrow returns the arrow for a velocity, which stops growing at twice the usual speed.
func (v *view) velocityArrow(alongX, alongY, usual float64) point {
	speed := math.Hypot(alongX, alongY)
	delta := point{alongX * v.scale.x, alongY * v.scale.y}
	if v.scene.Speed > 0 {
		usual *= min(speed/v.scene.Speed, 2)
	}
	return delta.times(usual * v.unit / delta.length())
}

func (v *view) flowAt(at point, usual float64) point {
	alongX, alongY := v.scene.Velocity(v.place(at))
	return v.velocityArrow(alongX, alongY, usual)
}

// quiver covers the field with faint arrows of the flow.
func (v *view) quiver() {
	if v.scene.Velocity == nil {
		return
	}
	const spacing = 28
	size := point{float64(v.Rect.Dx()), float64(v.Rect.Dy())}
	columns, rows := int(size.x/spacing/v.unit), int(size.y/spacing/v.unit)
	for i := range columns * rows {
		column, row := float64(i%columns)+0.5, float64(i/columns)+0.5
		at := point{size.x * column / float64(columns), size.y * row / float64(rows)}
		delta := v.flowAt(at, quiverArrow)
		v.faintArrow(at.minus(delta.times(0.5)), delta)
	}
	v.key(entry{kind: kindFlow})
}

func (v *view) faintArrow(from, delta point) { v.arrow(faint(ink(0), 0x48), 0.9, 0, from, delta) }

// trail draws a path in the ink with that index, with a ring at its start.
func (v *view) trail(trail Trail, index int) {
	places := trail.Points
	if len(places) == 0 {
		return
	}
	points := make([]point, len(places))
	for i, place := range places {
		points[i] = v.pixel(place[0], place[1])
	}
	for gap := 0.5; len(points) > trailPoints; gap *= 2 {
		points = thinned(points, gap)
	}
	if len(points) == 1 { // the agent covers its start
		return
	}
	v.line(ink(index), trailWidth, points...)
	v.key(entry{kindTrail, cmp.Or(trail.Name, unnamedTrail), index})
	v.start(points[0])
	v.key(entry{kind: kindStart})
}

// trailPoints bounds the corners of a trail, so that a late frame of a long episode is drawn as fast as an early one.
const trailPoints = 1024

// thinned drops, in place, each inner point that lies within the gap of the last one kept.
func thinned(points []point, gap float64) []point {
	kept := points[:1]
	for _, p := range points[1 : len(points)-1] {
		if delta := p.minus(kept[len(kept)-1]); delta.x*delta.x+delta.y*delta.y > gap*gap {
			kept = append(kept, p)
		}
	}
	return append(kept, points[len(points)-1])
}

func (v *view) start(at point) { v.glyph(at, 2.4, round, color.White, ink(0)) }
