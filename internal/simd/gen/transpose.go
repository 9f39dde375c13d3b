package main

// Transpose describes the kernel of transpose.go. It only moves data, so both
// targets use blocks of 8 × 8.
func (Families) Transpose(t *Target) {
	const size = 8
	t.Func("transposeBlocks", "func(dst, src []float32, dstStride, srcStride, blocks int)")
	dst, src, dstStride, srcStride := t.Pointer("dst"), t.Pointer("src"), t.Int("dstStride"), t.Int("srcStride")
	t.Repeat(t.Int("blocks"), func() {
		// Register i gets half of row i and half of row i+4, so that the rest is
		// a 4 × 4 transpose within each 128-bit lane.
		var left, right [4]Vec
		for i := range size {
			for half, quad := range []*[4]Vec{&left, &right} {
				from := Mem{Base: src, Disp: 16 * half}
				if i < 4 {
					quad[i] = t.YMM()
					t.VMOVUPS(from, quad[i].AsX())
				} else {
					t.VINSERTF128(Byte(1), from, quad[i-4], quad[i-4])
				}
			}
			t.Advance(src, srcStride)
		}
		to := t.Copy(dst)
		for _, quad := range [][4]Vec{left, right} {
			for _, interleave := range []func(...Op){t.VUNPCKLPS, t.VUNPCKHPS} {
				upper, lower := t.YMM(), t.YMM()
				interleave(quad[1], quad[0], upper)
				interleave(quad[3], quad[2], lower)
				for _, join := range []func(...Op){t.VUNPCKLPD, t.VUNPCKHPD} {
					column := t.YMM()
					join(lower, upper, column)
					t.VMOVUPS(column, Mem{Base: to})
					t.Advance(to, dstStride)
				}
			}
		}
		t.ADDQ(Imm(4*size), dst)
	})
	t.Return()
}
