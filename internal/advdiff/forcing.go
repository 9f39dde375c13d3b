package advdiff

import (
	"math"

	"github.com/wakegym/wakegym/internal/simd"
)

// A Forcing is a right side f(x, y) = Σ X(x) Y(y), summed over a few terms. Each
// factor is a sum of peaks. None of its methods allocates.
type Forcing struct {
	scheme *Scheme
	// Each has a row per term and the solver's nodes as columns. alongX includes
	// the duration of half a sub-step.
	alongX, alongY simd.Matrix
}

// A Peak is the function Height × exp(−|s − Centre| / Width). It may be far
// narrower than a cell.
type Peak struct{ Centre, Width, Height float64 }

// At returns the peak's value.
func (p Peak) At(s float64) float64 { return p.Height * math.Exp(-math.Abs(s-p.Centre)/p.Width) }

// NewForcing returns a forcing with that many terms, all zero.
func (s *Scheme) NewForcing(terms int) *Forcing {
	factors := func() simd.Matrix { return simd.Dense(make([]float32, terms*s.cells), terms, s.cells) }
	return &Forcing{s, factors(), factors()}
}

// Clear sets every factor to zero.
func (f *Forcing) Clear() {
	clear(f.alongX.Data)
	clear(f.alongY.Data)
}

// AddAlongX adds a peak, whose centre lies in [0, 1], to X of a term.
func (f *Forcing) AddAlongX(term int, p Peak) { p.spread(f.alongX.Row(term), f.scheme.halfStep) }

// AddAlongY adds a peak, whose centre lies in [0, 1], to Y of a term.
func (f *Forcing) AddAlongY(term int, p Peak) {
	nodes := f.alongY.Row(term)
	p.spread(nodes, 1)
	nodes[len(nodes)-1] = 0 // the wall at y = 1
}

// negligible is the fraction of a peak's height at which its tails are cut off.
const negligible = 1e-9

// spread adds the peak, times scale, to the nodes. Each node gets the mean under
// its hat function, which keeps the peak's mass and centre however narrow it is,
// less a twelfth of the means' second difference, which undoes the hats' blur.
func (p Peak) spread(nodes []float32, scale float64) {
	n := len(nodes)
	var means [MaxCells + 2]float64
	p.hatMeans(means[:n+1])
	means[n+1] = means[n-1] // mirrored at the open end
	for k := range nodes {
		nodes[k] += float32(scale * p.Height * (14*means[k+1] - means[k] - means[k+2]) / 12)
	}
}

// hatMeans sets the mean of the peak, at unit height, under the hat of each node
// but the first. A mean is a second difference of the second antiderivative.
func (p Peak) hatMeans(means []float64) {
	n := len(means) - 1
	centre, width := p.Centre*float64(n), p.Width*float64(n) // in cells
	cell, decay := min(int(centre), n-1), math.Exp(-1/width)
	along := centre - float64(cell)

	var values [MaxCells + 1]float64
	for k, value := cell, math.Exp(-along/width); k >= 0 && value > negligible; k-- {
		values[k], value = value, value*decay
	}
	for k, value := cell+1, math.Exp((along-1)/width); k <= n && value > negligible; k++ {
		values[k], value = value, value*decay
	}

	// The antiderivative is width² × value + width × |k − centre|. Its second
	// part shares the peak's mass between the two nearest nodes.
	for k := 1; k < n; k++ {
		means[k] = width * width * (values[k-1] - 2*values[k] + values[k+1])
	}
	means[n] = width * (width*(values[n-1]-values[n]) - values[n])
	means[cell] += 2 * width * (1 - along)
	means[cell+1] += 2 * width * along
	means[0], means[n] = 0, 2*means[n] // the last hat is half a hat
}
