package main

// Sparse describes the kernels of sparse.go.
func (Families) Sparse(t *Target) {
	t.Types("product.go")
	side := int(t.Constant("sparseSide"))
	markNonzero(t)
	gemmMarked(t, side)
}

func markNonzero(t *Target) {
	t.Func("markNonzero", "func(marks []uint64, a []float32, stride int)")
	marks, a, stride, zero := t.Pointer("marks"), t.Pointer("a"), t.Int("stride"), t.Zero()
	t.Repeat(t.Len("marks"), func() {
		t.MOVQ(t.DifferWord(zero, Mem{Base: a}), Mem{Base: marks})
		t.ADDQ(Imm(8), marks)
		t.Advance(a, stride)
	})
	t.Return()
}

// gemmMarked sums one row of the result at a time, since each has its own terms.
func gemmMarked(t *Target, side int) {
	t.Func("gemmMarked", "func(p *product, marks []uint64)")
	p := gemm{Target: t}.product()
	marks, a, b, c, start := t.Pointer("marks"), t.Copy(p("a")), t.Copy(p("b")), t.Copy(p("c")), t.Copy(p("start"))
	sums := make([]Vec, side/t.Lanes)
	t.Repeat(t.Len("marks"), func() {
		for j := range sums {
			sums[j] = t.Load(Mem{Base: start, Disp: j * t.Bytes()}, nil)
		}
		term, summed := t.NewLabel("term"), t.NewLabel("summed")
		left := t.Copy(Mem{Base: marks})
		t.TESTQ(left, left)
		t.JZ(summed)
		t.Mark(term)
		k, rest := t.GP64(), t.GP64()
		t.TZCNTQ(left, k)
		factor := t.Broadcast(Mem{Base: a, Index: k, Scale: 4})
		t.IMUL3Q(Imm(4*side), k, k)
		t.ADDQ(b, k)
		for j, sum := range sums {
			t.AddProduct(sum, factor, Mem{Base: k, Disp: j * t.Bytes()})
		}
		t.LEAQ(Mem{Base: left, Disp: -1}, rest)
		t.ANDQ(rest, left)
		t.JNZ(term)
		t.Mark(summed)

		rectify(t, p("relu"), sums)
		for j, sum := range sums {
			t.Store(sum, Mem{Base: c, Disp: j * t.Bytes()}, nil)
		}
		t.ADDQ(Imm(8), marks)
		t.Advance(a, t.Copy(p("rows.stride")))
		t.Advance(c, t.Copy(p("cStride")))
		t.Advance(start, t.Copy(p("startStride")))
	})
	t.Return()
}
