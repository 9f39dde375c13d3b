package render

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
)

func plain(marks ...env.Mark) env.Scene {
	scene := stage(marks...)
	scene.Quantity, scene.Field = "vorticity", func(_, y float64) float64 { return y - 2.5 }
	return scene
}

// crowded has every kind of thing in it.
func crowded() (env.Scene, Trail) {
	scene := stage(
		env.Mark{Kind: env.MarkSolid, X: 1, Y: 4, Radius: 0.5},
		env.Mark{Kind: env.MarkTarget, X: 3, Y: 4, Radius: 0.5},
		env.Mark{Kind: env.MarkTarget, Region: &env.Rect{X0: 8, Y0: 3, X1: 9, Y1: 4}},
		env.Mark{Kind: env.MarkAgent, X: 5, Y: 2, Heading: [2]float64{0, 1}})
	for i, kind := range []env.MarkKind{
		env.MarkSource, env.MarkSink, env.MarkSensor, env.MarkFailedSensor, env.MarkProbe, env.MarkActuator,
	} {
		scene.Marks = append(scene.Marks, env.Mark{Kind: kind, X: float64(1 + i), Y: 1})
	}
	scene.Quantity, scene.Speed = "vorticity", 1
	scene.Velocity = func(float64, float64) (u, v float64) { return 1, 0 }
	return scene, Trail{Points: [][2]float64{{3, 2}, {5, 2}}}
}

func labels(scene env.Scene, trails ...Trail) string {
	var names []string
	for _, e := range drawScene(image.NewRGBA(image.Rect(0, 0, 400, 200)), scene, 1, trails) {
		names = append(names, e.swatch().label)
	}
	return strings.Join(names, ", ")
}

func TestALegendListsJustWhatIsDrawn(t *testing.T) {
	agent := env.Mark{Kind: env.MarkAgent, X: 5, Y: 2}
	sensor := env.Mark{Kind: env.MarkSensor, X: 1, Y: 1}
	outside := env.Mark{Kind: env.MarkFailedSensor, X: 12, Y: 1}
	all, trail := crowded()
	for want, got := range map[string]string{
		"":              labels(plain(env.Mark{Kind: "unknown", X: 1, Y: 1})),
		"solid":         labels(stage()),
		"agent":         labels(plain(agent), Trail{Points: [][2]float64{{5, 2}}}),
		"sensor":        labels(plain(sensor, sensor, outside)),
		"target region": labels(plain(env.Mark{Kind: env.MarkTarget, Region: &env.Rect{X1: 1, Y1: 1}})),
		"start, a, b":   labels(plain(), Trail{"a", trail.Points}, Trail{"b", trail.Points}, Trail{Name: "no path"}),
		"agent, heading, local flow, start, path, target, target region, source, sink, actuator, sensor, " +
			"failed sensor, probe, solid, solid, flow": labels(all, trail),
	} {
		if got != want {
			t.Errorf("the legend is %q, want %q", got, want)
		}
	}
}

// inked counts the pixels of a rectangle that are not white.
func inked(picture image.Image, r image.Rectangle) (count int) {
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			if red, green, blue, _ := picture.At(x, y).RGBA(); red&green&blue != 0xffff {
				count++
			}
		}
	}
	return count
}

func TestALegendLiesBelowTheFrameAndKeepsItsSize(t *testing.T) {
	scene, trail := crowded()
	for _, width := range []int{64, 141, 390, 480} {
		frame, full, bare := Frame(scene, width, trail), WithLegend(scene, width, trail), WithLegend(plain(), width)
		height := full.Rect.Dy()
		if !bytes.HasPrefix(full.Pix, frame.Pix) || full.Rect != bare.Rect || height%2 != 0 ||
			height != frame.Rect.Dy()+LegendHeight(width) {
			t.Errorf("the pictures are %v and %v, or cover their frame of %v", full.Rect, bare.Rect, frame.Rect)
		}
		band := image.Rect(0, frame.Rect.Dy(), width, height)
		if inked(full, band) != inked(full, band.Inset(1)) || inked(full, band) <= inked(bare, band) {
			t.Errorf("at width %d the legend is missing, or touches the edge", width)
		}
	}
	own := env.ImageScene(image.NewRGBA(image.Rect(0, 0, 4, 2)))
	if got := WithLegend(own, 100).Rect.Dy(); got != 50 {
		t.Errorf("a simulator's own picture is %d high", got)
	}
}

func TestAColourScaleRunsFromBlueToRedAndNamesItsValues(t *testing.T) {
	picture, typesetter := blank(480, 40), newTypesetter(480)
	colourScale{"u", 1, 0.5}.draw(picture, typesetter, 0, 480, 0)
	var places []int
	for x := range 480 {
		shade := picture.RGBAAt(x, int(typesetter.lineHeight()/2))
		if place := slices.Index(fieldShades(), shade); place >= 0 && (place == 0 || places != nil) {
			places = append(places, place)
		}
	}
	if len(places) < 100 || !slices.IsSorted(places) || places[len(places)-1] != len(fieldShades())-1 {
		t.Errorf("the bar has the shades %v", places)
	}
	for want, scale := range map[string]colourScale{
		"−4 0 4":             {span: 4},
		"−0.031 0 0.031":     {span: 0.03142},
		"100.77 101 101.23":  {centre: 101.001, span: 0.2299},
		"−2.5e−07 0 2.5e−07": {span: 2.5e-7},
		"−12000 −1000 10000": {centre: -1234, span: 11111},
	} {
		if got := scale.label(-1) + " " + scale.label(0) + " " + scale.label(1); got != want {
			t.Errorf("%+v is labelled %s, want %s", scale, got, want)
		}
	}
}

func TestNoTextOfASheetIsCutOffOrTooSmall(t *testing.T) {
	scene, trail := crowded()
	trail.Name = strings.Repeat("a long name ", 20)
	long := strings.Repeat("word ", 30) + strings.Repeat("x", 200)
	wide, tall := plain(), plain()
	wide.Bounds, tall.Bounds = env.Rect{X0: -1e5, Y0: -0.001, X1: 1e5, Y1: 0.001}, env.Rect{Y0: -123456, X1: 1, Y1: 1}
	wide.Scale, tall.Quantity = math.NaN(), long
	var tiles []tile
	for _, scene := range []env.Scene{scene, wide, tall} {
		tiles = append(tiles, tile{title: long[120:190], scene: scene, trails: []Trail{trail}, scale: scaleOf(scene)})
	}
	for columns := 1; columns <= len(tiles); columns++ {
		file, err := drawSheet(long, tiles[:columns], columns)
		if err != nil {
			t.Fatal(err)
		}
		picture, err := png.Decode(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		all := picture.Bounds()
		if inked(picture, all) != inked(picture, all.Inset(1)) {
			t.Errorf("with %d columns, something touches the edge", columns)
		}
		if shown := newTypesetter(all.Dx()).em * 390 / float64(all.Dx()); shown < 10 {
			t.Errorf("on a phone the text is %.1f pixels high", shown)
		}
	}
}
