package main

// Jet describes the kernels of jet.go.
func (Families) Jet(t *Target) {
	tanhJet(t)
	tanhJetGrad(t)
}

// derivativeBlocks returns the addresses of the four blocks of n values that
// follow the one at base.
func derivativeBlocks(t *Target, base, n Reg) (blocks [4]Reg) {
	for i := range blocks {
		base = t.Copy(base)
		t.Advance(base, n)
		blocks[i] = base
	}
	return blocks
}

func tanhJet(t *Target) {
	t.Func("tanhJet", "func(out, in []float32, n int)")
	n, values := t.Int("n"), t.Pointer("out")
	in := derivativeBlocks(t, t.Pointer("in"), n)
	out := derivativeBlocks(t, values, n)
	one := t.Const(1)
	t.Each(n, func(at Cursor) {
		y := at.Load(values)
		slope := t.MulSub(y, y, one)
		alongX, alongY := at.Load(in[0]), at.Load(in[1])
		squares := t.MulAdd(alongX, alongX, t.Mul(alongY, alongY))
		at.Store(t.Mul(slope, alongX), out[0])
		at.Store(t.Mul(slope, alongY), out[1])
		at.Store(t.Mul(slope, at.Load(in[2])), out[2])
		at.Store(t.Mul(slope, t.MulSub(t.Add(y, y), squares, at.Load(in[3]))), out[3])
	})
	t.Return()
}

func tanhJetGrad(t *Target) {
	t.Func("tanhJetGrad", "func(grad, out, in []float32, n int)")
	n := t.Int("n")
	in := derivativeBlocks(t, t.Pointer("in"), n)
	valueGrad := t.Pointer("grad")
	grad := derivativeBlocks(t, valueGrad, n)
	values := t.Pointer("out")
	one, three := t.Const(1), t.Const(3)
	t.Each(n, func(at Cursor) {
		y := at.Load(values)
		slope, twiceY := t.MulSub(y, y, one), t.Add(y, y)
		laplacianGrad := at.Load(grad[3])
		twiceLaplacianGrad := t.Add(laplacianGrad, laplacianGrad)
		bend := t.Mul(twiceY, twiceLaplacianGrad)
		sum, squares := t.Mul(laplacianGrad, at.Load(in[3])), t.Zero()
		at.Store(t.Mul(slope, laplacianGrad), grad[3])
		for i := range 3 {
			g, a := at.Load(grad[i]), at.Load(in[i])
			t.AddProduct(sum, g, a)
			if i < 2 {
				t.AddProduct(squares, a, a)
				g = t.MulSub(bend, a, g)
			}
			at.Store(t.Mul(slope, g), grad[i])
		}
		g := t.MulSub(twiceY, sum, at.Load(valueGrad))
		g = t.MulSub(t.MulSub(t.Mul(y, three), y, one), t.Mul(squares, twiceLaplacianGrad), g)
		at.Store(t.Mul(slope, g), valueGrad)
	})
	t.Return()
}
