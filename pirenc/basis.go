package pirenc

import (
	"math"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/internal/simd"
)

// A basis holds the Fourier features through which the networks see a position: for
// each axis, the coordinate and the cosine and sine of some harmonics.
type basis [2]axis

// An axis is the part of a basis that depends on one coordinate.
type axis struct {
	centre, slope float64
	wavenumber    float64   // of the first harmonic
	amplitudes    []float64 // of each
}

// basisPeriod is the first harmonic's wavelength over the field's extent. It is
// above 1 so that opposite edges differ.
const basisPeriod = 1.25

// newBasis gives the longer side that many harmonics, and the other as many as
// reach the same wavelength.
func newBasis(bounds env.Rect, harmonics int) basis {
	longer := max(bounds.X1-bounds.X0, bounds.Y1-bounds.Y0)
	along := func(low, high float64) axis {
		a := axis{
			centre:     (low + high) / 2,
			slope:      3 / (high - low),
			wavenumber: 2 * math.Pi / (basisPeriod * (high - low)),
		}
		for k := range int(math.Ceil(float64(harmonics)*(high-low)/longer - 1e-9)) {
			a.amplitudes = append(a.amplitudes, 1/math.Sqrt(float64(k+1))) // favours smooth fields
		}
		return a
	}
	return basis{along(bounds.X0, bounds.X1), along(bounds.Y0, bounds.Y1)}
}

func (a *axis) size() int  { return 1 + 2*len(a.amplitudes) }
func (b *basis) size() int { return b[0].size() + b[1].size() }

// values writes the functions at a point.
func (b *basis) values(row []float32, x, y float64) { evaluate(b[:], row, len(row), []float64{x, y}) }

// pointsAtOnce is how many points are evaluated side by side.
const pointsAtOnce = 16

// table writes the functions at positions, given as x, y, x, y, ..., in rows
// that begin stride values apart.
func (b *basis) table(rows []float32, stride int, positions []float32) {
	var wide [2 * pointsAtOnce]float64
	for first := 0; first < len(positions)/2; first += pointsAtOnce {
		points := wide[:min(len(positions)-2*first, len(wide))]
		simd.Widen(points, positions[2*first:])
		evaluate(b[:], rows[first*stride:], stride, points)
	}
}

// evaluate writes a row of the functions of one or two axes for each of up to pointsAtOnce points.
// A point is given as its coordinate on each axis.
func evaluate(axes []axis, rows []float32, stride int, points []float64) {
	const usualSize = 48
	var room [usualSize * pointsAtOnce]float32
	var sines, cosines [2 * pointsAtOnce]float64 // of the first harmonic, for each axis in turn
	n, firstRows := len(points)/len(axes), [3]int{}
	for k := range axes {
		firstRows[k+1] = firstRows[k] + axes[k].size()
	}
	size := firstRows[len(axes)]
	byFunction := sensor.Resized(room[:], size*n)
	for k, a := range axes {
		linear, angles := env.Row(byFunction, firstRows[k], n), env.Row(sines[:], k, n)
		for i := range linear {
			offset := points[i*len(axes)+k] - a.centre
			linear[i], angles[i] = float32(a.slope*offset), a.wavenumber*offset
		}
	}
	simd.Sincos(sines[:len(points)], cosines[:])
	for k := range axes {
		simd.Harmonics(byFunction[(firstRows[k]+1)*n:], env.Row(sines[:], k, n), cosines[k*n:], axes[k].amplitudes)
	}
	simd.Transpose(simd.Matrix{Data: rows, Rows: n, Cols: size, Stride: stride}, simd.Dense(byFunction, size, n))
}

// derivatives writes, given the values at a point, those derivatives there that
// are not zero.
func (b *basis) derivatives(values, alongX, alongY, laplacian []float32) {
	n := b[0].size()
	b[0].derivatives(values, alongX, laplacian)
	b[1].derivatives(values[n:], alongY[n:], laplacian[n:])
}

func (a *axis) derivatives(values, first, second []float32) {
	first[0] = float32(a.slope)
	for k := range a.amplitudes {
		wavenumber := float32(float64(k+1) * a.wavenumber)
		cos, sin := values[1+2*k], values[2+2*k]
		first[1+2*k], first[2+2*k] = -wavenumber*sin, wavenumber*cos
		second[1+2*k], second[2+2*k] = -wavenumber*wavenumber*cos, -wavenumber*wavenumber*sin
	}
}
