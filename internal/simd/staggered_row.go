package simd

// MomentumRow holds the coefficients with which [Momentum] advances one row of
// a velocity component on a staggered grid. Rows lie one after another in
// memory; west and east are the previous and the next row, and south and north
// the previous and the next element.
type MomentumRow struct {
	// Start is the index of the row's first element in the fields.
	Start int
	// Back is the distance in memory between the two pressure cells that the
	// component's node separates: a row for u, and 1 for v.
	Back int

	// West, East, South and North weigh the differences to the neighbours:
	// viscosity / (distance × width of the control volume).
	West, East   float32
	South, North []float32
	// AlongX and AlongY weigh the fluxes: 1 / (4 × width of the control volume).
	AlongX float32
	AlongY []float32

	// Now and Before weigh this stage's rate of change and the last stage's.
	Now, Before float32
}
