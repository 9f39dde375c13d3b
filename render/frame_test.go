package render

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"math"
	"runtime"
	"testing"

	"github.com/wakegym/wakegym/env"
)

// stage has 100 pixels to a length at a width of 1000, with y = 0 in row 500.
func stage(marks ...env.Mark) env.Scene {
	return env.Scene{
		Bounds: env.Rect{X1: 10, Y1: 5}, Scale: 1, Marks: marks,
		Field: func(x, y float64) float64 {
			if x > 9 && y < 1 {
				return math.NaN()
			}
			return y - 2.5
		},
	}
}

func TestAFrameShowsEachThingInItsPlace(t *testing.T) {
	scene := stage(
		env.Mark{Kind: env.MarkSolid, X: 1, Y: 4, Radius: 0.5},
		env.Mark{Kind: env.MarkTarget, Region: &env.Rect{X0: 8, Y0: 3, X1: 9, Y1: 4}},
		env.Mark{Kind: env.MarkSource, X: 2, Y: 1},
		env.Mark{Kind: env.MarkSensor, X: 3, Y: 1},
		env.Mark{Kind: env.MarkFailedSensor, X: 4, Y: 1},
		env.Mark{Kind: env.MarkAgent, X: 5, Y: 2, Heading: [2]float64{0, 1}},
	)
	trail := Trail{Points: [][2]float64{{3, 2}, {5, 2}}}
	still := Frame(scene, 1000, trail)
	scene.Velocity, scene.Speed = func(float64, float64) (u, v float64) { return 1, 0 }, 1
	flowing, field := Frame(scene, 1000, trail), shades(255)
	for what, c := range map[string]struct{ got, want color.RGBA }{
		"a positive field, at the top": {still.RGBAAt(500, 10), field[254]},
		"a negative field":             {still.RGBAAt(500, 490), field[0]},
		"no field":                     {still.RGBAAt(950, 450), solidInk()},
		"a solid":                      {still.RGBAAt(140, 100), solidInk()},
		"a target's edge":              {still.RGBAAt(800, 150), targetInk()},
		"a source":                     {still.RGBAAt(200, 400), sourceInk()},
		"a sensor":                     {still.RGBAAt(300, 400), sensorInk()},
		"a failed sensor":              {still.RGBAAt(400, 400), solidInk()},
		"the trail":                    {still.RGBAAt(400, 300), ink(0)},
		"the heading, upwards":         {flowing.RGBAAt(500, 270), headingInk()},
		"the flow, to the right":       {flowing.RGBAAt(530, 300), flowInk()},
	} {
		if c.got != c.want {
			t.Errorf("%s is %v, want %v", what, c.got, c.want)
		}
	}
}

func TestASimulatorsOwnPictureFillsTheFrame(t *testing.T) {
	own := image.NewRGBA(image.Rect(10, 10, 50, 30))
	green := color.RGBA{0, 0xc0, 0, 0xff}
	draw.Draw(own, image.Rect(10, 10, 30, 20), image.NewUniform(green), image.Point{}, draw.Src)
	frame := Frame(env.ImageScene(own), 200, Trail{Points: [][2]float64{{0, 0}, {40, 20}}})
	white := color.RGBA{0xff, 0xff, 0xff, 0xff}
	if frame.Rect.Dy() != 100 || frame.RGBAAt(90, 40) != green || frame.RGBAAt(150, 25) != white {
		t.Errorf("the frame is %v, with %v where the picture is green and %v where it is clear",
			frame.Rect, frame.RGBAAt(90, 40), frame.RGBAAt(150, 25))
	}
}

func TestWildScenesAreDrawnWithinTheirMemory(t *testing.T) {
	for _, x := range []float64{math.NaN(), math.Inf(1), -1e30, 0, 5} {
		scene := stage(
			env.Mark{Kind: env.MarkTarget, X: 5, Radius: x},
			env.Mark{Kind: env.MarkAgent, X: x, Y: x, Heading: [2]float64{x, 1}})
		scene.Velocity, scene.Speed, scene.Scale = func(float64, float64) (u, v float64) { return x, x }, x, x
		for _, width := range []int{65, 700} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			frame := Frame(scene, width, Trail{Points: [][2]float64{{0, 0}, {10, 5}, {x, 1}}})
			_, err := PNG(frame)
			runtime.ReadMemStats(&after)
			used := int64(after.TotalAlloc - before.TotalAlloc)
			if err != nil || !frame.Opaque() || used > FrameBytes(scene.Bounds, width) {
				t.Errorf("with %v, a frame of width %d takes %d bytes, or has holes: %v", x, width, used, err)
			}
		}
	}
}

func TestAVeryLongTrailKeepsItsShape(t *testing.T) {
	circle := func(points int) *image.RGBA {
		trail := Trail{Points: make([][2]float64, points)}
		for i := range trail.Points {
			sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(points-1))
			trail.Points[i] = [2]float64{5 + 2*cos, 2.5 + 2*sin}
		}
		return Frame(stage(), 1000, trail)
	}
	short, long, inked, missed := circle(trailPoints), circle(100_000), 0, 0
	for i := 0; i < len(short.Pix); i += 4 {
		if short.Pix[i] == ink(0).R {
			inked++
			if long.Pix[i] > 0x60 {
				missed++
			}
		}
	}
	if inked < 1000 || missed > 0 {
		t.Errorf("the long trail misses %d of the short one's %d pixels", missed, inked)
	}
}

func TestAFilmKeepsItsFramesAndRestsOnTheLast(t *testing.T) {
	var file bytes.Buffer
	film := NewFilm(&file)
	for x := range 3 {
		frame := Frame(stage(env.Mark{Kind: env.MarkSource, X: float64(1 + x), Y: 1}), 1000)
		if err := film.Add(RGB(frame), 1000, 500); err != nil {
			t.Fatal(err)
		}
	}
	if file.Len() == 0 {
		t.Error("the frames are kept in memory")
	}
	if err := film.Close(); err != nil {
		t.Fatal(err)
	}
	decoded, err := gif.DecodeAll(&file)
	if err != nil || len(decoded.Image) != 3 || decoded.Delay[2] <= decoded.Delay[1] || decoded.LoopCount != 0 {
		t.Fatalf("got %+v, %v", decoded, err)
	}
	for x, frame := range decoded.Image {
		if got := frame.At(100*(1+x), 400); got != sourceInk() {
			t.Errorf("the source of frame %d is %v", x, got)
		}
	}
}
