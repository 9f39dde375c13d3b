package render

import (
	"image"
	"math"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
	plotfont "gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// emsAcross is the width of a picture in units of its text's size. Shown 390 pixels wide, the text is nearly 11 high.
const emsAcross = 36

// A typesetter measures and draws text of one size. It is not safe for concurrent use.
type typesetter struct {
	face font.Face
	// em is that size, in pixels.
	em float64
}

// newTypesetter returns the one for a picture of that width. In a small picture, text is larger than its share.
func newTypesetter(width int) typesetter {
	const smallest, pointsPerInch = 9, 72
	em := max(float64(width)/emsAcross, min(smallest, float64(width)/10))
	face := plotfont.DefaultCache.Lookup(sans(vg.Length(em)), vg.Length(em))
	return typesetter{face.FontFace(pointsPerInch), em}
}

func (t typesetter) lineHeight() float64 { return math.Ceil(1.3 * t.em) }

func (t typesetter) measure(text string) float64 {
	return float64(font.MeasureString(t.face, text)) / 64
}

// The shares of a text's width that lie to the left of the point at which it is written.
const flushLeft, centred, flushRight = 0, 0.5, 1

// write draws a line of text whose middle is at the height of a point.
func (t typesetter) write(on *image.RGBA, text string, at point, align float64) {
	dot := fixed.P(int(math.Round(at.x-align*t.measure(text))), int(math.Round(at.y+0.33*t.em)))
	(&font.Drawer{Dst: on, Src: image.NewUniform(ink(0)), Face: t.face, Dot: dot}).DrawString(text)
}

// wrap breaks text into lines that fit a width: at each line feed, between words, and within a word that is too long.
func (t typesetter) wrap(text string, width float64) (lines []string) {
	for paragraph := range strings.Lines(text) {
		lines = append(lines, t.wrapParagraph(paragraph, width)...)
	}
	return lines
}

func (t typesetter) wrapParagraph(text string, width float64) (lines []string) {
	for _, word := range strings.Fields(text) {
		last := len(lines) - 1
		if last >= 0 && t.measure(lines[last]+" "+word) <= width {
			lines[last] += " " + word
			continue
		}
		line := ""
		for _, letter := range word {
			if line != "" && t.measure(line+string(letter)) > width {
				lines, line = append(lines, line), ""
			}
			line += string(letter)
		}
		lines = append(lines, line)
	}
	return lines
}
