package render

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"sync"

	"golang.org/x/image/draw"
	"gonum.org/v1/plot/palette/moreland"

	"github.com/wakegym/wakegym/env"
)

// A Trail is the path of an agent, from its start.
type Trail struct {
	// Name, unless empty, stands for it in a legend.
	Name   string
	Points [][2]float64
}

// aspectOf returns height over width, within what a page can show.
func aspectOf(r env.Rect) float64 {
	if aspect := (r.Y1 - r.Y0) / (r.X1 - r.X0); aspect > 0.2 {
		return min(aspect, 2)
	}
	return 0.2
}

// Height returns the height of a frame of the bounds. It is even, as video codecs require.
func Height(bounds env.Rect, width int) int {
	return 2 * int(math.Round(float64(width)*aspectOf(bounds)/2))
}

// FrameBytes bounds the memory that drawing a frame, with or without its legend, and encoding it take.
func FrameBytes(bounds env.Rect, width int) int64 {
	// A pixel is in the image, in the rasteriser's two growing buffers, and in a
	// growing buffer of encoded bytes. The rest is mostly the PNG compressor.
	const perPixel, rest = 4 + 16 + 8, 2 << 20
	return perPixel*int64(width)*int64(Height(bounds, width)+LegendHeight(width)) + rest
}

// Frame draws a scene and the trails that led to it, from edge to edge.
func Frame(scene env.Scene, width int, trails ...Trail) *image.RGBA {
	frame := image.NewRGBA(image.Rect(0, 0, width, Height(scene.Bounds, width)))
	drawScene(frame, scene, unitOf(width), trails)
	return frame
}

// unitOf returns the size by which marks are measured in a picture of that width.
func unitOf(width int) float64 { return max(0.5, float64(width)/560) }

// drawScene fills an image that begins at the origin, and returns the legend of what has been drawn on it.
func drawScene(on *image.RGBA, scene env.Scene, unit float64, trails []Trail) legend {
	if scene.Image != nil {
		draw.Draw(on, on.Rect, image.White, image.Point{}, draw.Src)
		draw.ApproxBiLinear.Scale(on, on.Rect, scene.Image, scene.Image.Bounds(), draw.Over, nil)
		return nil
	}
	b := scene.Bounds
	scale := point{float64(on.Rect.Dx()) / (b.X1 - b.X0), float64(on.Rect.Dy()) / (b.Y0 - b.Y1)}
	v := &view{canvas: canvas{RGBA: on, unit: unit}, scene: scene, scale: scale}
	v.field()
	v.key(entry{kind: kindSolid})
	v.quiver()
	for _, mark := range scene.Marks {
		if isArea(mark) {
			v.mark(mark)
		}
	}
	for i, trail := range trails {
		v.trail(trail, i)
	}
	v.sinkRims()
	for _, mark := range scene.Marks {
		if !isArea(mark) {
			v.mark(mark)
		}
	}
	return v.legend
}

// A view is a canvas that shows a scene.
type view struct {
	canvas
	scene  env.Scene
	scale  point // pixels per length; y is negative
	legend legend
}

// key puts what has been drawn since the last call in the legend, unless none of it fell on the image.
func (v *view) key(e entry) {
	if v.painted {
		v.legend.add(e)
	}
	v.painted = false
}

func (v *view) pixel(x, y float64) point {
	return point{(x - v.scene.Bounds.X0) * v.scale.x, (y - v.scene.Bounds.Y1) * v.scale.y}
}

// place is the inverse of pixel, clamped to the bounds.
func (v *view) place(p point) (x, y float64) {
	b := v.scene.Bounds
	return max(b.X0, min(b.X0+p.x/v.scale.x, b.X1)), max(b.Y0, min(b.Y1+p.y/v.scale.y, b.Y1))
}

// shades returns a colour map from blue for -1 to red for 1.
func shades(count int) []color.RGBA {
	colours := make([]color.RGBA, count)
	for i, shade := range moreland.SmoothBlueRed().Palette(count).Colors() {
		colours[i] = color.RGBAModel.Convert(shade).(color.RGBA)
	}
	return colours
}

var fieldShades = sync.OnceValue(func() []color.RGBA { return shades(255) })

// field draws the scalar field, which counts as painted only where it is solid. It samples every other pixel of
// every other row, and interpolates the rest.
func (v *view) field() {
	colours, width := fieldShades(), v.Rect.Dx()
	xs := make([]float64, width/2+1)
	for i := range xs {
		xs[i], _ = v.place(point{x: float64(2*i) + 0.5})
	}
	sample := func(levels []float32, row int) {
		_, y := v.place(point{y: float64(row) + 0.5})
		for i, x := range xs {
			level := v.scene.Field(x, y)
			if level != 0 { // a field that is zero throughout has no scale
				level = max(-2, min(level/v.scene.Scale, 2))
			}
			levels[i] = float32(level)
		}
	}
	paint := func(row int, upper, lower []float32) {
		pixels := v.Pix[row*v.Stride:]
		for column := range width {
			left, right := column/2, (column+1)/2
			colour := solidInk()
			level := (upper[left] + upper[right] + lower[left] + lower[right]) / 4
			if math.IsNaN(float64(level)) {
				v.painted = true
			} else {
				colour = colours[max(0, min(int(127.5+127*level), 254))]
			}
			*(*[4]byte)(pixels[4*column:]) = [4]byte{colour.R, colour.G, colour.B, colour.A}
		}
	}
	above, below := make([]float32, width/2+1), make([]float32, width/2+1)
	sample(above, 0)
	for row := 0; row < v.Rect.Dy(); row += 2 {
		sample(below, row+2)
		paint(row, above, above)
		paint(row+1, above, below)
		above, below = below, above
	}
}

// RGB returns a frame's rows from the top, with three bytes for each pixel.
func RGB(frame *image.RGBA) []byte {
	rgb := make([]byte, len(frame.Pix)/4*3)
	for i := range len(frame.Pix) / 4 {
		*(*[3]byte)(rgb[3*i:]) = [3]byte(frame.Pix[4*i:])
	}
	return rgb
}

// PNG encodes a frame quickly.
func PNG(frame *image.RGBA) ([]byte, error) {
	var file bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&file, frame)
	return file.Bytes(), err
}
