package main

// Convert describes the kernels of convert.go.
func (Families) Convert(t *Target) {
	if t.NEON() {
		return
	}
	widen(t.Doubles())
	narrow(t.Doubles())
}

func widen(d Doubles) {
	d.Func("widen", "func(dst []float64, src []float32)")
	dst, src := d.Pointer("dst"), d.Pointer("src")
	d.EachWhole(d.Len("dst"), func(i Reg) {
		d.VMOVUPS(d.apply(d.VCVTPS2PD, Mem{Base: src, Index: i, Scale: 4}), Mem{Base: dst, Index: i, Scale: 8})
	})
	d.Return()
}

func narrow(d Doubles) {
	d.Func("narrow", "func(dst []float32, src []float64)")
	dst, src := d.Pointer("dst"), d.Pointer("src")
	d.EachWhole(d.Len("dst"), func(i Reg) {
		d.VMOVUPS(d.Narrow(d.Clone(Mem{Base: src, Index: i, Scale: 8})), Mem{Base: dst, Index: i, Scale: 4})
	})
	d.Return()
}
