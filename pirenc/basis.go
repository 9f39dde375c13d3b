package pirenc

import (
	"math"

	"github.com/wakegym/wakegym/env"
)

// A basis is the fixed functions through which the networks see a position: for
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
		a := axis{centre: (low + high) / 2, slope: 3 / (high - low), wavenumber: 2 * math.Pi / (basisPeriod * (high - low))}
		for k := range int(math.Ceil(float64(harmonics)*(high-low)/longer - 1e-9)) {
			a.amplitudes = append(a.amplitudes, 1/math.Sqrt(float64(k+1))) // smooth fields come first
		}
		return a
	}
	return basis{along(bounds.X0, bounds.X1), along(bounds.Y0, bounds.Y1)}
}

func (a *axis) size() int  { return 1 + 2*len(a.amplitudes) }
func (b *basis) size() int { return b[0].size() + b[1].size() }

// values writes the functions at a point.
func (b *basis) values(row []float32, x, y float64) {
	b[0].values(row, x)
	b[1].values(row[b[0].size():], y)
}

func (a *axis) values(row []float32, at float64) {
	row[0] = float32(a.slope * (at - a.centre))
	turnSin, turnCos := math.Sincos(a.wavenumber * (at - a.centre))
	sin, cos := turnSin, turnCos
	for k, amplitude := range a.amplitudes {
		row[1+2*k], row[2+2*k] = float32(amplitude*cos), float32(amplitude*sin)
		sin, cos = sin*turnCos+cos*turnSin, cos*turnCos-sin*turnSin
	}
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
		wavenumber, cos, sin := float32(float64(k+1)*a.wavenumber), values[1+2*k], values[2+2*k]
		first[1+2*k], first[2+2*k] = -wavenumber*sin, wavenumber*cos
		second[1+2*k], second[2+2*k] = -wavenumber*wavenumber*cos, -wavenumber*wavenumber*sin
	}
}
