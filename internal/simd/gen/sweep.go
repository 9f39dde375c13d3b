package main

// Sweep describes the kernels of sweep.go.
func (Families) Sweep(t *Target) {
	sweepByRow(t)
	sweepByColumn(t)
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

// A strip is a few vectors of columns, side by side, in one row.
type strip struct {
	Cursor
	vectors int
}

func (s strip) mem(base Reg, v int) Mem { return s.Mem(base).Offset(v * s.t.Bytes()) }

// operand is vector v of the strip, left in memory unless it needs a mask.
func (s strip) operand(base Reg, v int) Op {
	if s.Mask == nil {
		return s.mem(base, v)
	}
	return s.load(base, v)
}

func (s strip) load(base Reg, v int) Vec     { return s.t.Load(s.mem(base, v), s.Mask) }
func (s strip) store(x Vec, base Reg, v int) { s.t.Store(x, s.mem(base, v), s.Mask) }

// from returns a strip like s that starts at another index.
func (s strip) from(index Reg) strip { return strip{Cursor{s.t, index, s.Mask}, s.vectors} }

// eachStrip covers the columns. A row waits for a multiply-add in the row before,
// so 16 columns or more at a time, in at least two vectors, keep the processor busy.
func eachStrip(t *Target, body func(top strip)) {
	vectors := max(2, 16/t.Lanes)
	loop, rest := t.NewLabel("pairs"), t.NewLabel("rest")
	done, left := t.Copy(Imm(0)), t.Int("cols")
	t.Mark(loop)
	t.CMPQ(left, Imm(vectors*t.Lanes))
	t.JL(rest)
	body(strip{Cursor{t, done, nil}, vectors})
	t.ADDQ(Imm(vectors*t.Lanes), done)
	t.SUBQ(Imm(vectors*t.Lanes), left)
	t.JMP(loop)
	t.Mark(rest)
	t.Each(left, func(at Cursor) {
		t.ADDQ(done, at.Index)
		body(strip{at, 1})
		t.SUBQ(done, at.Index)
	})
}

// elimination holds what differs between the two sweeps.
type elimination struct {
	input func(at strip, v int) Vec
	// band returns band k, unscaled, for each vector of the current row.
	band func(k int) func(v int) Op
	// scaled applies the scale of the current row to an operand.
	scaled func(at strip, v int, x Op) Op
	// advance is told of each move to the row below, 1, or the row above, -1.
	advance func(direction int)
}

// sweepStrip solves a strip of columns, down the rows and up again.
func sweepStrip(t *Target, top strip, state, solution Reg, e elimination) {
	rows, cols := Address(t.Param("rows")), Address(t.Param("cols"))
	at := top.from(t.Copy(top.Index))
	each := func(value func(v int) Vec) (all []Vec) {
		for v := range at.vectors {
			all = append(all, value(v))
		}
		return all
	}
	zero := func(int) Vec { return t.Zero() }

	before, here, carried := each(zero), each(func(v int) Vec { return e.input(at, v) }), each(zero)
	eliminate := func(input func(v int) Vec) {
		ofBefore, ofHere, ofAfter, lower := e.band(bandBefore), e.band(bandHere), e.band(bandAfter), e.band(bandLower)
		for v := range at.vectors {
			after, right := input(v), t.Mul(before[v], ofBefore(v))
			t.AddProduct(right, here[v], ofHere(v))
			t.AddProduct(right, after, ofAfter(v))
			t.VFNMADD132PS(e.scaled(at, v, lower(v)), e.scaled(at, v, right), carried[v])
			at.store(carried[v], solution, v)
			t.VMOVAPS(here[v], before[v])
			t.VMOVAPS(after, here[v])
		}
	}
	above := t.Copy(rows)
	t.DECQ(above)
	t.Repeat(above, func() {
		next := at.from(t.Copy(at.Index))
		t.ADDQ(cols, next.Index)
		eliminate(func(v int) Vec { return e.input(next, v) })
		t.MOVQ(next.Index, at.Index)
		e.advance(1)
	})
	eliminate(zero)

	carried = each(zero)
	two := t.Const(2)
	t.Repeat(rows, func() {
		upper := e.band(bandUpper)
		for v, x := range carried {
			t.VFNMADD132PS(e.scaled(at, v, upper(v)), at.load(solution, v), x)
			at.store(x, solution, v)
			reflected := at.load(state, v)
			t.VFMSUB231PS(two, x, reflected)
			at.store(reflected, state, v)
		}
		t.SUBQ(cols, at.Index)
		e.advance(-1)
	})
}

func sweepByRow(t *Target) {
	t.Func("sweepByRow", "func(state, solution, load, bands []float32, rows, cols int)")
	state, solution, load := t.Pointer("state"), t.Pointer("solution"), t.Pointer("load")
	eachStrip(t, func(top strip) {
		row := t.Pointer("bands")
		sweepStrip(t, top, state, solution, elimination{
			input: func(at strip, v int) Vec { return t.Add(at.load(state, v), at.operand(load, v)) },
			band: func(k int) func(int) Op {
				value := t.Broadcast(Mem{Base: row, Disp: 4 * k})
				return func(int) Op { return value }
			},
			scaled:  func(_ strip, _ int, x Op) Op { return x },
			advance: func(direction int) { t.ADDQ(Imm(4*bandCount*direction), row) },
		})
	})
	t.Return()
}

func sweepByColumn(t *Target) {
	t.Func("sweepByColumn", "func(state, solution, bands, scales []float32, rows, cols int)")
	state, solution, scales := t.Pointer("state"), t.Pointer("solution"), t.Pointer("scales")
	eachStrip(t, func(top strip) {
		// Registers hold the bands of the right side; the others stay in memory.
		var held [bandCount][]Vec
		from := t.Pointer("bands")
		for k := range bandLower {
			for v := range top.vectors {
				held[k] = append(held[k], top.load(from, v))
			}
			t.Advance(from, t.Int("cols"))
		}
		stored := [bandCount]Reg{bandLower: from, bandUpper: t.Copy(from)}
		t.Advance(stored[bandUpper], t.Int("cols"))
		sweepStrip(t, top, state, solution, elimination{
			input: func(at strip, v int) Vec { return at.load(state, v) },
			band: func(k int) func(int) Op {
				return func(v int) Op {
					if k < bandLower {
						return held[k][v]
					}
					return top.operand(stored[k], v)
				}
			},
			scaled:  func(at strip, v int, x Op) Op { return t.Mul(at.load(scales, v), x) },
			advance: func(int) {},
		})
	})
	t.Return()
}
