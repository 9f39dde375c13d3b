package render

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/image/draw"

	"github.com/wakegym/wakegym/env"
)

// A kind is a kind of thing in a picture. A legend lists them in this order.
type kind int

const (
	kindAgent kind = iota
	kindHeading
	kindLocalFlow
	kindStart
	kindTrail
	kindTarget
	kindTargetRegion
	kindSource
	kindSink
	kindActuator
	kindSensor
	kindFailedSensor
	kindProbe
	kindRoundSolid
	kindSolid
	kindFlow
	kindDot
)

// An entry is a thing that a legend explains. A trail has a name and an ink, and a dot has a name.
type entry struct {
	kind kind
	name string
	ink  int
}

// A swatch is how an entry appears: its label, its width in ems, and a function that draws it between two points.
type swatch struct {
	label string
	ems   float64
	draw  func(v *view, left, right point)
}

func (e entry) swatch() swatch {
	const narrow, wide = 0.9, 1.5
	middle := func(left, right point) point { return left.plus(right).times(0.5) }
	glyph := func(of env.MarkKind) swatch {
		return swatch{string(of), narrow, func(v *view, left, right point) { v.glyphOf(of, middle(left, right)) }}
	}
	arrow := func(label string, ink color.Color) swatch {
		return swatch{label, wide, func(v *view, left, right point) { v.boldArrow(ink, left, right.minus(left)) }}
	}
	area := func(label string, corners int, paint func(v *view, edge []point)) swatch {
		return swatch{label, narrow, func(v *view, left, right point) {
			centre, half := middle(left, right), point{1, 1}.times(0.42*(right.x-left.x))
			if corners == round {
				paint(v, ellipse(centre, half, 2*round))
			} else {
				paint(v, rectangle(centre.minus(half), centre.plus(half)))
			}
		}}
	}
	solid := func(v *view, edge []point) { v.fill(solidInk(), edge) }
	switch e.kind {
	case kindAgent:
		return glyph(env.MarkAgent)
	case kindHeading:
		return arrow("heading", headingInk())
	case kindLocalFlow:
		return arrow("local flow", flowInk())
	case kindStart:
		return swatch{"start", narrow, func(v *view, left, right point) { v.start(middle(left, right)) }}
	case kindTrail:
		return swatch{e.name, wide, func(v *view, left, right point) { v.line(ink(e.ink), trailWidth, left, right) }}
	case kindTarget:
		return area("target", round, func(v *view, edge []point) { v.target(edge, true) })
	case kindTargetRegion:
		return area("target region", 4, func(v *view, edge []point) { v.target(edge, false) })
	case kindSource:
		return glyph(env.MarkSource)
	case kindSink:
		return glyph(env.MarkSink)
	case kindActuator:
		return glyph(env.MarkActuator)
	case kindSensor:
		return glyph(env.MarkSensor)
	case kindFailedSensor:
		return glyph(env.MarkFailedSensor)
	case kindProbe:
		return glyph(env.MarkProbe)
	case kindRoundSolid:
		return area("solid", round, solid)
	case kindSolid:
		return area("solid", 4, solid)
	case kindFlow:
		return swatch{"flow", narrow, func(v *view, left, right point) { v.faintArrow(left, right.minus(left)) }}
	}
	return area(e.name, 4, func(v *view, edge []point) { v.fill(fieldShades()[len(fieldShades())-1], edge) })
}

// A legend is a set of entries, in order.
type legend []entry

func (l *legend) add(entries ...entry) {
	for _, e := range entries {
		if !slices.Contains(*l, e) {
			*l = append(*l, e)
			slices.SortStableFunc(*l, func(a, b entry) int { return int(a.kind - b.kind) })
		}
	}
}

// The gaps, in ems, between a swatch and its label, between entries, and at a picture's sides.
const labelGap, entryGap, sideMargin = 0.3, 0.9, 0.4

func (s swatch) width(t typesetter) float64 { return (s.ems+labelGap)*t.em + t.measure(s.label) }

// rows breaks the legend into rows that fit a picture's width.
func (l legend) rows(t typesetter, width int) (rows [][]swatch) {
	room, left := float64(width)-2*sideMargin*t.em, 0.0
	for _, e := range l {
		s := e.swatch()
		if lines := t.wrap(s.label, room-(s.ems+labelGap+1)*t.em); s.width(t) > room && lines != nil {
			s.label = lines[0] + "…"
		}
		if s.width(t) > left {
			rows, left = append(rows, nil), room
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], s)
		left -= s.width(t) + entryGap*t.em
	}
	return rows
}

// drawRows centres the rows of a legend across a picture, from a height down. Marks are measured in that unit.
func drawRows(on *image.RGBA, t typesetter, rows [][]swatch, top, unit float64) {
	v := &view{canvas: canvas{RGBA: on, unit: unit}}
	for i, row := range rows {
		width := -entryGap * t.em
		for _, s := range row {
			width += s.width(t) + entryGap*t.em
		}
		at := point{(float64(on.Rect.Dx()) - width) / 2, top + (float64(i)+0.5)*t.lineHeight()}
		for _, s := range row {
			s.draw(v, at, at.plus(point{x: s.ems * t.em}))
			t.write(on, s.label, at.plus(point{x: (s.ems + labelGap) * t.em}), flushLeft)
			at.x += s.width(t) + entryGap*t.em
		}
	}
}

// A colourScale says what a field's colours mean: they run from blue at centre − span to red at centre + span.
type colourScale struct {
	quantity     string
	centre, span float64
}

// drawn tells whether there is a scale to show. A field that is zero throughout has none.
func (s colourScale) drawn() bool { return s.span > 0 && !math.IsInf(s.span, 0) }

// colourBarLines is the height of a colour bar: a line for the quantity and the bar, and one for the values.
const colourBarLines = 2

// draw centres the bar between two columns, from a height down. The quantity's name stands before it, unless the
// room is so narrow that the bar needs all of it.
func (s colourScale) draw(on *image.RGBA, t typesetter, left, right, top float64) {
	const shortest, longest = 5, 16 // ems
	low, middle, high := s.label(-1), s.label(0), s.label(1)
	name, room := "", right-left
	if lines := t.wrap(s.quantity, room-(shortest+entryGap)*t.em); lines != nil && room > 2*shortest*t.em {
		name = lines[0]
		if len(lines) > 1 {
			name += "…"
		}
	}
	indent := t.measure(name) + min(t.measure(name), 0.5*t.em)
	length := min(room-indent, longest*t.em)
	from, y := left+(room-indent-length)/2+indent, top+t.lineHeight()/2
	t.write(on, name, point{from - indent, y}, flushLeft)

	colours := fieldShades()
	bar := image.Rect(int(from), int(y-0.35*t.em), int(from+length), int(y+0.35*t.em))
	for x := bar.Min.X; x < bar.Max.X; x++ {
		shade := colours[(x-bar.Min.X)*(len(colours)-1)/max(1, bar.Dx()-1)]
		draw.Draw(on, image.Rect(x, bar.Min.Y, x+1, bar.Max.Y), image.NewUniform(shade), image.Point{}, draw.Src)
	}
	y += 0.85 * t.lineHeight()
	if t.measure("≤ "+low+" "+middle+" ≥ "+high)+2*t.em < length { // the colours saturate
		low, high = "≤ "+low, "≥ "+high
	}
	t.write(on, low, point{from, y}, flushLeft)
	t.write(on, high, point{from + length, y}, flushRight)
	if t.measure(middle)/2+max(t.measure(low), t.measure(high))+t.em/2 < length/2 {
		t.write(on, middle, point{from + length/2, y}, centred)
	}
}

// label words the value at a share of the span from the centre, with the digits that show two of the span's.
func (s colourScale) label(share float64) string {
	lastPlace := math.Pow(10, math.Floor(math.Log10(s.span))-1)
	return number(math.Round((s.centre+share*s.span)/lastPlace) * lastPlace)
}

// number words a value that has been rounded to a few digits.
func number(value float64) string {
	return strings.ReplaceAll(strconv.FormatFloat(value+0, 'g', 6, 64), "-", "−") // the sum turns −0 into 0
}

func scaleOf(scene env.Scene) colourScale {
	if scene.Image != nil {
		return colourScale{}
	}
	return colourScale{quantity: scene.Quantity, span: scene.Scale}
}

// LegendHeight returns the height of the band that [WithLegend] adds. It is even, and has room for
// every kind of thing, so that all frames of an episode have one size.
func LegendHeight(width int) int {
	var all legend
	for k := range kindDot {
		all.add(entry{kind: k, name: unnamedTrail})
	}
	t := newTypesetter(width)
	return 2 * int(math.Ceil(float64(colourBarLines+len(all.rows(t, width)))*t.lineHeight()/2))
}

// WithLegend draws a [Frame] above a band with the scale of its colours, and a legend of what it shows.
// A simulator's own picture gets no band.
func WithLegend(scene env.Scene, width int, trails ...Trail) *image.RGBA {
	if scene.Image != nil {
		return Frame(scene, width)
	}
	height, band := Height(scene.Bounds, width), LegendHeight(width)
	picture := blank(width, height+band)
	frame := picture.SubImage(image.Rect(0, 0, width, height)).(*image.RGBA)
	t := newTypesetter(width)
	rows := drawScene(frame, scene, unitOf(width), trails).rows(t, width)
	top := float64(height) + max(0, min(0.3*t.em, float64(band)-float64(colourBarLines+len(rows))*t.lineHeight()))
	if scale := scaleOf(scene); scale.drawn() {
		scale.draw(picture, t, sideMargin*t.em, float64(width)-sideMargin*t.em, top)
		top += colourBarLines * t.lineHeight()
	}
	drawRows(picture, t, rows, top, unitOf(width))
	return picture
}

func blank(width, height int) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	return picture
}
