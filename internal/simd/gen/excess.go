package main

// Excess describes the kernel of excess.go.
func (Families) Excess(t *Target) {
	t.Func("addExcess", "func(sums, a, b []float32)")
	out, a, b, blocks := t.Pointer("sums"), t.Pointer("a"), t.Pointer("b"), t.Len("a")
	t.SHRQ(Byte(log2Partials), blocks)
	zero, index := t.Zero(), t.Copy(Imm(0))
	var sums []Vec
	for range partials / t.Lanes {
		sums = append(sums, t.Zero())
	}
	t.Repeat(blocks, func() {
		for i, sum := range sums {
			at := func(base Reg) Mem { return Mem{Base: base, Index: index, Scale: 4, Disp: i * t.Bytes()} }
			excess := t.Max(zero, t.Add(t.Clone(at(a)), at(b)))
			t.AddProduct(sum, excess, excess)
		}
		t.ADDQ(Imm(partials), index)
	})
	for i, sum := range sums {
		t.VMOVUPS(sum, Mem{Base: out, Disp: i * t.Bytes()})
	}
	t.Return()
}
