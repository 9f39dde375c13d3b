package main

// Patches describes the kernel of patches.go.
func (Families) Patches(t *Target) {
	t.Func("scatter", "func(dst, src []float32, corners []int32, lines, line, lineStride int)")
	dst, src, corner := t.Pointer("dst"), t.Pointer("src"), t.Pointer("corners")
	lines, line, lineStride := t.Int("lines"), t.Int("line"), t.Int("lineStride")
	t.Repeat(t.Len("corners"), func() {
		to := t.GP64()
		t.MOVLQSX(Mem{Base: corner}, to)
		t.LEAQ(Mem{Base: dst, Index: to, Scale: 4}, to)
		t.Repeat(lines, func() {
			t.Each(line, func(at Cursor) {
				at.Store(t.Add(at.Load(to), at.Load(src)), to)
			})
			t.Advance(to, lineStride)
			t.Advance(src, line)
		})
		t.ADDQ(Imm(4), corner)
	})
	t.Return()
}
