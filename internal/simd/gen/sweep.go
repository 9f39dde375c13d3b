package main

// Sweep describes the kernels of sweep.go.
func (Families) Sweep(t *Target) {
	describeSweepByRow(t)
	describeSweepByColumn(t)
}

// The order of a system's bands, as in sweep.go.
const (
	bandBefore = iota
	bandHere
	bandAfter
	bandLower
	bandUpper
	bandCount
)

// elimination holds what differs between the two sweeps. Each function is given
// the place in the current row; advance is told the direction, 1 or -1.
type elimination struct {
	input   func(at Cursor) Vec
	factors func(at Cursor, before, here, after Vec) (right, lower Vec)
	upper   func(at Cursor) Vec
	advance func(direction int)
}

// sweepStrip solves one vector of columns, down the rows and up again. From row
// to row it waits for one multiply-add, whose result stays in a register.
func sweepStrip(t *Target, strip Cursor, state, solution Reg, e elimination) {
	rows, cols := Address(t.Param("rows")), t.Int("cols")
	at := Cursor{t, t.Copy(strip.Index), strip.Mask}
	before, here, carried := t.Zero(), e.input(at), t.Zero()
	eliminate := func(after Vec) {
		right, lower := e.factors(at, before, here, after)
		t.VFNMADD213PS(right, lower, carried)
		at.Store(carried, solution)
	}

	above := t.Copy(rows)
	t.DECQ(above)
	t.Repeat(above, func() {
		next := t.Copy(at.Index)
		t.ADDQ(cols, next)
		after := e.input(Cursor{t, next, at.Mask})
		eliminate(after)
		t.VMOVAPS(here, before)
		t.VMOVAPS(after, here)
		t.MOVQ(next, at.Index)
		e.advance(1)
	})
	eliminate(t.Zero())

	carried, two := t.Zero(), t.Const(2)
	t.Repeat(rows, func() {
		t.VFNMADD213PS(at.Load(solution), e.upper(at), carried)
		at.Store(carried, solution)
		reflected := at.Load(state)
		t.VFMSUB231PS(two, carried, reflected)
		at.Store(reflected, state)
		t.SUBQ(cols, at.Index)
		e.advance(-1)
	})
}

// weigh returns a row of the right side, given the bands' values in that row.
func weigh(t *Target, band func(int) Vec, before, here, after Vec) Vec {
	sum := t.Mul(before, band(bandBefore))
	t.AddProduct(sum, here, band(bandHere))
	t.AddProduct(sum, after, band(bandAfter))
	return sum
}

func describeSweepByRow(t *Target) {
	t.Func("sweepByRow", "func(state, solution, load, bands []float32, rows, cols int)")
	state, solution, load := t.Pointer("state"), t.Pointer("solution"), t.Pointer("load")
	t.Each(t.Int("cols"), func(strip Cursor) {
		row := t.Pointer("bands")
		band := func(k int) Vec { return t.Broadcast(Mem{Base: row, Disp: 4 * k}) }
		sweepStrip(t, strip, state, solution, elimination{
			input: func(at Cursor) Vec { return t.Add(at.Load(state), at.Load(load)) },
			factors: func(_ Cursor, before, here, after Vec) (Vec, Vec) {
				return weigh(t, band, before, here, after), band(bandLower)
			},
			upper:   func(Cursor) Vec { return band(bandUpper) },
			advance: func(direction int) { t.ADDQ(Imm(4*bandCount*direction), row) },
		})
	})
	t.Return()
}

func describeSweepByColumn(t *Target) {
	t.Func("sweepByColumn", "func(state, solution, bands, scales []float32, rows, cols int)")
	state, solution, scales := t.Pointer("state"), t.Pointer("solution"), t.Pointer("scales")
	t.Each(t.Int("cols"), func(strip Cursor) {
		var bands [bandCount]Vec
		from := t.Pointer("bands")
		for k := range bands {
			bands[k] = strip.Load(from)
			t.Advance(from, t.Int("cols"))
		}
		band := func(k int) Vec { return bands[k] }
		sweepStrip(t, strip, state, solution, elimination{
			input: func(at Cursor) Vec { return at.Load(state) },
			factors: func(at Cursor, before, here, after Vec) (Vec, Vec) {
				scale := at.Load(scales)
				return t.Mul(scale, weigh(t, band, before, here, after)), t.Mul(scale, bands[bandLower])
			},
			upper:   func(at Cursor) Vec { return t.Mul(bands[bandUpper], at.Load(scales)) },
			advance: func(int) {},
		})
	})
	t.Return()
}
