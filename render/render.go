// Package render draws scenes and charts. Every picture of a scene comes from one function, whether it ends in
// a figure, a GIF or a reply on the wire, and its legend lists what that function has drawn.
package render

import (
	"image"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// headerHeight is the room for a figure's title.
const headerHeight = 26

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// ink returns the colour of the i-th line of a picture. The first four
// stand out against the field's red and blue.
func ink(i int) color.RGBA {
	inks := [...]color.RGBA{
		{0x11, 0x11, 0x11, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
		{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x88, 0x88, 0x88, 0xff},
	}
	return inks[i%len(inks)]
}

func newPlot(title string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.Title.TextStyle.Font = title, sans(10)
	p.Legend.TextStyle.Font, p.Legend.Padding = sans(9), 2
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = sans(10), sans(8)
	}
	return p
}

// figure lays out panels of the given size under a title.
func figure(title string, panels []*plot.Plot, columns int, width, height vg.Length) ([]byte, error) {
	rows := (len(panels) + columns - 1) / columns
	sheet := vgimg.NewWith(vgimg.UseWH(vg.Length(columns)*width, vg.Length(rows)*height+headerHeight), vgimg.UseDPI(110))
	canvas := draw.New(sheet)
	style := draw.TextStyle{
		Color: color.Black, Font: sans(11), XAlign: draw.XCenter, YAlign: draw.YCenter, Handler: plot.DefaultTextHandler,
	}
	canvas.FillText(style, vg.Point{X: canvas.Center().X, Y: canvas.Max.Y - headerHeight/2}, title)

	body := draw.Crop(canvas, 0, 0, 0, -headerHeight)
	tiles := draw.Tiles{Rows: rows, Cols: columns, PadX: 12, PadY: 8, PadLeft: 6, PadRight: 12, PadBottom: 6}
	for i, panel := range panels {
		panel.Draw(tiles.At(body, i%columns, i/columns))
	}
	return PNG(sheet.Image().(*image.RGBA))
}
