package main

// Sparse describes the kernels of sparse.go.
func (Families) Sparse(t *Target) {
	t.Types("product.go")
	side := int(t.Constant("sparseSide"))
	markNonzero(t, side)
	gemmMarked(t, side)
}

func markNonzero(t *Target, side int) {
	t.Func("markNonzero", "func(marks []uint64, a []float32, stride int)")
	marks, a, stride, zero := t.Pointer("marks"), t.Pointer("a"), t.Int("stride"), t.Zero()
	t.Repeat(t.Len("marks"), func() {
		word := t.Differ(zero, Mem{Base: a})
		for at := t.Lanes; at < side; at += t.Lanes {
			bits := t.Differ(zero, Mem{Base: a, Disp: 4 * at})
			t.SHLQ(Byte(at), bits)
			t.ORQ(bits, word)
		}
		t.MOVQ(word, Mem{Base: marks})
		t.ADDQ(Imm(8), marks)
		t.Advance(a, stride)
	})
	t.Return()
}

// Differ returns a word with a bit for each lane where a ≠ b, or either is NaN.
func (t *Target) Differ(a Vec, b Op) Reg {
	const notEqualOrUnordered = 0x04
	bits := t.GP64()
	if t.Wide() {
		mask := t.K()
		t.VCMPPS(Byte(notEqualOrUnordered), b, a, mask)
		t.KMOVW(mask, bits.As32())
	} else {
		t.VMOVMSKPS(t.apply(t.VCMPPS, Byte(notEqualOrUnordered), b, a), bits.As32())
	}
	return bits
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
		term, summed, linear := t.NewLabel("term"), t.NewLabel("summed"), t.NewLabel("linear")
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

		t.CMPB(p("relu"), Byte(0))
		t.JE(linear)
		zero := t.Zero()
		for _, sum := range sums {
			t.VMAXPS(sum, zero, sum)
		}
		t.Mark(linear)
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
