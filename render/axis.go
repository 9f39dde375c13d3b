package render

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/wakegym/wakegym/env"
)

// An Axis is linear and fits its data, unless [AxisOf] has made it.
type Axis struct {
	Label string
	// Include holds values that the axis shows beside its own data, so that several charts can share a range.
	Include []float64

	ticks       []plot.Tick
	categorical bool
}

// AxisOf returns an axis with a tick for each of some distinct values, and their places on it. Numbers lie on a
// linear or a logarithmic scale, whichever spaces them more evenly. Any other values are categories, in their order.
func AxisOf(label string, values []any) (Axis, []float64) {
	axis := Axis{Label: label}
	places := make([]float64, len(values))
	for i, value := range values {
		var isNumber bool
		places[i], isNumber = env.Number(value)
		axis.categorical = axis.categorical || !isNumber
	}
	if axis.categorical {
		for i := range places {
			places[i] = float64(i)
		}
		axis.Include = []float64{-0.4, float64(len(values)) - 0.6}
	} else if logs := logPlaces(places); logs != nil && 1.5*unevenness(logs) < unevenness(places) {
		scale := " (log scale)"
		if slices.Contains(places, 0) {
			scale = " (log scale, and 0)"
		}
		axis.Label, places = axis.Label+scale, logs
	}
	for i, value := range values {
		axis.ticks = append(axis.ticks, plot.Tick{Value: places[i], Label: env.Format(value)})
	}
	slices.SortFunc(axis.ticks, func(a, b plot.Tick) int { return cmp.Compare(a.Value, b.Value) })
	axis.Include = append(axis.Include, places...)
	return axis, places
}

// logPlaces returns the logarithms of numbers, with 0 a mean step below the others.
// It returns nil unless they span a factor of 8, and at least three are positive and none negative.
func logPlaces(numbers []float64) (places []float64) {
	positive := slices.DeleteFunc(slices.Clone(numbers), func(x float64) bool { return x == 0 })
	if len(positive) < 3 || slices.Min(positive) < 0 || slices.Max(positive) < 8*slices.Min(positive) {
		return nil
	}
	low, high := math.Log(slices.Min(positive)), math.Log(slices.Max(positive))
	for _, x := range numbers {
		places = append(places, max(math.Log(x), low-(high-low)/float64(len(positive)-1)))
	}
	return places
}

// unevenness returns the ratio of the range of some places to the narrowest gap between them.
func unevenness(places []float64) float64 {
	sorted, narrowest := slices.Sorted(slices.Values(places)), math.Inf(1)
	for i := range sorted[1:] {
		narrowest = min(narrowest, sorted[i+1]-sorted[i])
	}
	return (sorted[len(sorted)-1] - sorted[0]) / narrowest
}

// configure sets a plot's axis to show the data, with a margin.
func (a Axis) configure(axis *plot.Axis, data []float64) {
	low, high := 0.0, 1.0
	data = chartFinite(slices.Concat(data, a.Include))
	if len(data) > 0 {
		low, high = slices.Min(data), slices.Max(data)
	}
	margin := 0.04 * (high - low)
	if margin <= 1e-9*math.Abs(high) {
		margin = max(1, 0.01*math.Abs(high))
	}
	axis.Min, axis.Max, axis.Padding = low-margin, high+margin, 0
	axis.Label.TextStyle.Font, axis.Tick.Label.Font, axis.Tick.Length = sans(9), sans(8), 4
	axis.Label.Text, axis.Label.Padding = strings.Join(chartWrap(a.Label, 9, chartHeight), "\n"), 3
	axis.Tick.Marker = plot.TickerFunc(roundTicks)
}

// roundTicks returns three to seven ticks, at multiples of 1, 2 or 5 times a power of ten.
func roundTicks(low, high float64) (ticks []plot.Tick) {
	power := math.Floor(math.Log10((high - low) / 7))
	step := math.Pow(10, power)
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step >= 7 {
			step *= factor
		}
	}
	decimals := max(0, -int(math.Floor(math.Log10(step*1.01))))
	for k := math.Ceil(low / step); k*step <= high; k++ {
		value := k * step
		if k == 0 {
			value = 0 // not -0
		}
		label := strconv.FormatFloat(value, 'f', decimals, 64)
		if step < 1e-6 || step > 1e6 {
			label = strconv.FormatFloat(value, 'g', 12, 64)
		}
		ticks = append(ticks, plot.Tick{Value: value, Label: label})
	}
	return ticks
}

// fitLabels gives a configured horizontal axis its own ticks, without labels that would overlap.
// Categories are slanted first, since each needs its name.
func (a Axis) fitLabels(axis *plot.Axis) {
	const length = chartInnerWidth - 40 // the vertical axis takes the rest
	axis.Label.Text = strings.Join(chartWrap(a.Label, 9, length), "\n")
	if a.ticks == nil {
		return
	}
	style := &axis.Tick.Label
	spaced := func(widthOf func(string) vg.Length) (ticks []plot.Tick, complete bool) {
		end, complete := vg.Length(math.Inf(-1)), true
		for _, tick := range a.ticks {
			tick.Label = shortened(tick.Label)
			centre, half := length*vg.Length(axis.Norm(tick.Value)), widthOf(tick.Label)/2+1.5
			if centre-half < end {
				tick.Label, complete = "", false
			} else {
				end = centre + half
			}
			ticks = append(ticks, tick)
		}
		return ticks, complete
	}
	ticks, complete := spaced(style.Width)
	if !complete && a.categorical {
		ticks, _ = spaced(func(string) vg.Length { return 8 })
		style.Rotation, style.XAlign, style.YAlign = math.Pi/4, draw.XRight, draw.YCenter
	}
	axis.Tick.Marker = plot.ConstantTicks(ticks)
}

// shortened returns a tick's label on one row, without its middle if it is long.
func shortened(label string) string {
	runes := []rune(strings.Join(chartWrap(label, 8, math.MaxFloat32), ""))
	if len(runes) > 24 {
		return string(runes[:11]) + "..." + string(runes[len(runes)-10:])
	}
	return string(runes)
}
