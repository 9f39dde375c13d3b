// Package render draws scenes and charts. Every picture of a scene comes from one function, whether it ends in
// a figure, a GIF or a reply on the wire, and its legend lists what that function has drawn.
package render

import (
	"image/color"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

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
