package main

import "slices"

// tile is a block of a product's result, held in registers.
type tile struct {
	gemm
	sums  [][]Vec // by row, then by vector
	masks []Mask  // by vector
}

func newTile(g gemm, height, vectors int, last Mask) tile {
	t := tile{g, make([][]Vec, height), make([]Mask, vectors)}
	t.masks[vectors-1] = last
	for i := range t.sums {
		for range vectors {
			t.sums[i] = append(t.sums[i], g.Vec())
		}
	}
	return t
}

// either emits both branches, and runs the first if the word at flag is zero.
func (t tile) either(flag Mem, zero, other func()) {
	second, done := t.NewLabel("else"), t.NewLabel("end")
	t.CMPQ(flag, Imm(0))
	t.JNE(second)
	zero()
	t.JMP(done)
	t.Mark(second)
	other()
	t.Mark(done)
}

// eachSum visits the sums with their places in a matrix.
func (t tile) eachSum(data, stride Mem, visit func(sum Vec, at Mem, mask Mask)) {
	pointer, step, corner := t.Copy(data), t.Copy(stride), t.Copy(t.row)
	t.IMULQ(step, corner)
	t.ADDQ(t.col, corner)
	t.Advance(pointer, corner)
	for i, row := range t.sums {
		if i > 0 {
			t.Advance(pointer, step)
		}
		for j, sum := range row {
			visit(sum, Mem{Base: pointer, Disp: j * t.Bytes()}, t.masks[j])
		}
	}
}

// start gives the sums their first values.
func (t tile) start() {
	p := t.product()
	t.either(p("start.len"), func() {
		for _, row := range t.sums {
			for _, sum := range row {
				t.VXORPS(sum, sum, sum)
			}
		}
	}, func() {
		t.eachSum(p("start"), p("startStride"), t.LoadInto)
	})
}

// rowPointers returns the address of each of the tile's rows in the left factor.
func (t tile) rowPointers() []Reg {
	p := t.product()
	rows := make([]Reg, len(t.sums))
	for i := range rows {
		rows[i] = t.GP64()
	}
	a, index := t.Copy(p("a")), t.Copy(t.row)
	t.either(p("rows.table.len"), func() {
		stride := t.Copy(p("rows.stride"))
		t.IMULQ(stride, index)
		t.LEAQ(Mem{Base: a, Index: index, Scale: 4}, rows[0])
		for i, row := range rows[1:] {
			t.LEAQ(Mem{Base: rows[i], Index: stride, Scale: 4}, row)
		}
	}, func() {
		table := t.Copy(p("rows.table"))
		for i, row := range rows {
			t.MOVLQSX(Mem{Base: table, Index: index, Scale: 4, Disp: 4 * i}, row)
			t.LEAQ(Mem{Base: a, Index: row, Scale: 4}, row)
		}
	})
	return rows
}

// sum adds every term, in order.
func (t tile) sum() {
	rows := t.rowPointers()
	p := t.product()
	b, bStride := t.Copy(p("b")), t.Copy(p("bStride"))
	t.Advance(b, t.Copy(t.col))
	t.either(p("terms.table.len"), func() {
		offset, stride := t.Copy(Imm(0)), t.Copy(p("terms.stride"))
		t.Repeat(p("terms.n"), func() {
			t.addTerm(rows, offset, b)
			t.ADDQ(stride, offset)
			t.Advance(b, bStride)
		})
	}, func() {
		offset, table := t.GP64(), t.Copy(p("terms.table"))
		t.Repeat(p("terms.n"), func() {
			t.MOVLQSX(Mem{Base: table}, offset)
			t.addTerm(rows, offset, b)
			t.ADDQ(Imm(4), table)
			t.Advance(b, bStride)
		})
	})
}

// addTerm adds the outer product of a column of the left factor and a row of
// the right one.
func (t tile) addTerm(rows []Reg, offset, b Reg) {
	right := make([]Op, len(t.masks))
	for j, mask := range t.masks {
		at := Mem{Base: b, Disp: j * t.Bytes()}
		if len(rows) == 1 && mask == nil {
			right[j] = at // used once, so it needs no register
		} else {
			right[j] = t.Load(at, mask)
		}
	}
	for i, row := range rows {
		left := t.Broadcast(Mem{Base: row, Index: offset, Scale: 4})
		for j, sum := range t.sums[i] {
			t.AddProduct(sum, left, right[j])
		}
	}
}

// finish applies the ReLU, if asked, and stores the sums.
func (t tile) finish() {
	p := t.product()
	rectify(t.Target, p("relu"), slices.Concat(t.sums...))
	t.eachSum(p("c"), p("cStride"), t.Store)
}

// rectify applies the ReLU to the sums, in place, if the bool at flag is true.
func rectify(t *Target, flag Mem, sums []Vec) {
	linear := t.NewLabel("linear")
	t.CMPB(flag, Byte(0))
	t.JE(linear)
	zero := t.Zero()
	for _, sum := range sums {
		t.VMAXPS(sum, zero, sum)
	}
	t.Mark(linear)
}
