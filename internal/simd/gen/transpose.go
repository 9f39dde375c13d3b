package main

// Transpose describes the kernel of transpose.go. It only moves data, so every
// target uses blocks of 8 × 8.
func (Families) Transpose(t *Target) {
	const size = 8
	// A column of a block fills one YMM register, or two XMM registers on NEON.
	register, parts := t.YMM, 1
	if t.NEON() {
		register, parts = t.XMM, 2
	}
	t.Func("transposeBlocks", "func(dst, src []float32, dstStride, srcStride, blocks int)")
	dst, src, dstStride, srcStride := t.Pointer("dst"), t.Pointer("src"), t.Int("dstStride"), t.Int("srcStride")
	t.Repeat(t.Int("blocks"), func() {
		// Register i gets half of row i and, if it has room, half of row i+4, so
		// that the rest is a 4 × 4 transpose within each 128-bit lane.
		halves := [2][]Vec{}
		for i := range size {
			for half := range halves {
				from := Mem{Base: src, Disp: 16 * half}
				if i < 4*parts {
					halves[half] = append(halves[half], register())
					t.VMOVUPS(from, halves[half][i].AsX())
				} else {
					t.VINSERTF128(Byte(1), from, halves[half][i-4], halves[half][i-4])
				}
			}
			t.Advance(src, srcStride)
		}
		// pairUp combines every two registers into one.
		pairUp := func(combine func(...Op), from []Vec) (combined []Vec) {
			for i := 0; i < len(from); i += 2 {
				combined = append(combined, register())
				combine(from[i+1], from[i], combined[i/2])
			}
			return combined
		}
		to := t.Copy(dst)
		for _, rows := range halves {
			for _, interleave := range []func(...Op){t.VUNPCKLPS, t.VUNPCKHPS} {
				pairs := pairUp(interleave, rows)
				for _, join := range []func(...Op){t.VUNPCKLPD, t.VUNPCKHPD} {
					for i, part := range pairUp(join, pairs) {
						t.VMOVUPS(part, Mem{Base: to, Disp: 16 * i})
					}
					t.Advance(to, dstStride)
				}
			}
		}
		t.ADDQ(Imm(4*size), dst)
	})
	t.Return()
}
