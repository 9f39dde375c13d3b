package main

// Arith describes the kernels of arith.go.
func (Families) Arith(t *Target) {
	t.Func("axpy", "func(dst, src []float32, alpha float32)")
	dst, src, alpha := t.Pointer("dst"), t.Pointer("src"), t.Float("alpha")
	t.Each(t.Len("dst"), func(at Cursor) {
		sum := at.Load(dst)
		t.AddProduct(sum, alpha, at.Load(src))
		at.Store(sum, dst)
	})
	t.Return()
}
