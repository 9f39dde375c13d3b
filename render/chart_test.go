package render

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestAnAxisSuitsItsValues(t *testing.T) {
	for _, c := range []struct {
		values []any
		label  string
		even   bool
	}{
		{[]any{1, 2, 4, 8}, "x (log scale)", true},
		{[]any{0.0, 1e-3, 1e-2, 1e-1}, "x (log scale, and 0)", true},
		{[]any{0, 4, 8, 12, 16, 20, 24, 28, 32}, "x", true},
		{[]any{100, 150, 400}, "x", false},
		{[]any{-1, 1, 10, 100}, "x", false},
		{[]any{"b", "a", "c"}, "x", true},
		{[]any{[]int{64}, []int{8, 8}, []int{1}}, "x", true},
	} {
		axis, places := AxisOf("x", c.values)
		even := math.Abs(unevenness(places)-float64(len(places)-1)) < 1e-9
		if axis.Label != c.label || even != c.even || !slices.IsSorted(places) {
			t.Errorf("%v lie at %v on %q", c.values, places, axis.Label)
		}
	}
}

func TestEachOf35LinesHasALookOfItsOwnInColourAndInGrey(t *testing.T) {
	colours, shapes := map[color.Color]bool{}, map[string]bool{}
	for style := range 35 {
		line := Line{Style: style, X: []float64{0, 1}, Y: []float64{0, 1}}
		svg, err := Figure{Charts: []Chart{{Lines: []Line{line}}}}.SVG()
		if err != nil {
			t.Fatal(err)
		}
		r, g, b, _ := line.colour().RGBA()
		colours[line.colour()] = true
		shapes[strings.ReplaceAll(string(svg), fmt.Sprintf("#%02X%02X%02X", r>>8, g>>8, b>>8), "ink")] = true
	}
	if len(colours) != 35 || len(shapes) != 35 {
		t.Errorf("there are %d colours, and %d looks without colour", len(colours), len(shapes))
	}
}

func TestALegendCoversNothingOfItsChart(t *testing.T) {
	draw := func(name string) (rows []string) {
		var chart Chart
		for style := range 20 {
			line := Line{Name: name, Style: style, X: []float64{0, 1}, Y: []float64{0, float64(style)}}
			chart.Lines = append(chart.Lines, line)
		}
		data, err := Figure{Charts: []Chart{chart}}.PNG(72)
		if err != nil {
			t.Fatal(err)
		}
		picture, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		for y := range chartHeight {
			var row []color.Color
			for x := range picture.Bounds().Dx() {
				row = append(row, picture.At(x, y))
			}
			rows = append(rows, fmt.Sprint(row))
		}
		return rows
	}
	if !slices.Equal(draw(strings.Repeat("a long name ", 9)), draw("b")) {
		t.Error("the names change the axes' part of the picture")
	}
}

func TestAFigureKeepsTextAsTextAndDrawsAnyNumbers(t *testing.T) {
	const name = `<text x="1"> & $\alpha$`
	nan, inf := math.NaN(), math.Inf(1)
	for _, y := range [][]float64{{0, 0}, {1e300, -1e300}, {1e-300, 2e-300}, {1, 1 + 1e-15}, {1, inf}, {nan, 5}} {
		x, places := AxisOf("x", []any{"a\x00b", strings.Repeat("long", 99)})
		line := Line{Name: name, X: places, Y: y, Low: []float64{nan, -inf}, High: []float64{nan, inf}}
		figure := Figure{Charts: []Chart{{X: x, Lines: []Line{line}}}}
		data, err := figure.SVG()
		var svg struct {
			Texts []string `xml:"g>text"`
		}
		if err == nil {
			err = xml.Unmarshal(data, &svg)
		}
		long := func(text string) bool { return len(text) > 24 }
		if err != nil || !slices.Contains(svg.Texts, name) || slices.ContainsFunc(svg.Texts, long) ||
			bytes.Contains(data, []byte("NaN")) {
			t.Errorf("%v gives the texts %q: %v", y, svg.Texts, err)
		}
	}
}
