package main

// Arith describes the kernels of arith.go.
func (Families) Arith(t *Target) {
	axpy(t)
	scale(t)
	lerp(t)
	addSquares(t)
	standardize(t)
}

func axpy(t *Target) {
	t.Func("axpy", "func(dst, src []float32, alpha float32)")
	dst, src, alpha := t.Pointer("dst"), t.Pointer("src"), t.Float("alpha")
	t.Each(t.Len("dst"), func(at Cursor) {
		sum := at.Load(dst)
		t.AddProduct(sum, alpha, at.Load(src))
		at.Store(sum, dst)
	})
	t.Return()
}

func scale(t *Target) {
	t.Func("scale", "func(dst, src []float32, alpha float32)")
	dst, src, alpha := t.Pointer("dst"), t.Pointer("src"), t.Float("alpha")
	t.Each(t.Len("dst"), func(at Cursor) {
		at.Store(t.Mul(alpha, at.Load(src)), dst)
	})
	t.Return()
}

func lerp(t *Target) {
	t.Func("lerp", "func(dst, src []float32, tau float32)")
	dst, src, tau := t.Pointer("dst"), t.Pointer("src"), t.Float("tau")
	t.Each(t.Len("dst"), func(at Cursor) {
		x := at.Load(dst)
		t.AddProduct(x, tau, t.Sub(at.Load(src), x))
		at.Store(x, dst)
	})
	t.Return()
}

// A long sum keeps the same number of partial sums on every target, so that all
// round alike. The number is that of arith.go.
const (
	log2Partials = 5
	partials     = 1 << log2Partials
)

func addSquares(t *Target) {
	t.Func("addSquares", "func(sums, x []float32)")
	out, x, blocks := t.Pointer("sums"), t.Pointer("x"), t.Len("x")
	t.SHRQ(Byte(log2Partials), blocks)
	sums := make([]Vec, partials/t.Lanes)
	for i := range sums {
		sums[i] = t.Clone(Mem{Base: out, Disp: i * t.Bytes()})
	}
	t.Repeat(blocks, func() {
		for i, sum := range sums {
			value := t.Clone(Mem{Base: x, Disp: i * t.Bytes()})
			t.AddProduct(sum, value, value)
		}
		t.ADDQ(Imm(4*partials), x)
	})
	for i, sum := range sums {
		t.Store(sum, Mem{Base: out, Disp: i * t.Bytes()}, nil)
	}
	t.Return()
}

func standardize(t *Target) {
	t.Func("standardize", "func(dst, src, mean, scale []float32, rows int, clip float32)")
	dst, src, mean, scale := t.Pointer("dst"), t.Pointer("src"), t.Pointer("mean"), t.Pointer("scale")
	width, high := t.Len("mean"), t.Float("clip")
	low := t.Sub(t.Zero(), high)
	t.Repeat(t.Int("rows"), func() {
		t.Each(width, func(at Cursor) {
			x := t.Mul(t.Sub(at.Load(src), at.Load(mean)), at.Load(scale))
			at.Store(t.Clamp(x, low, high), dst)
		})
		t.Advance(dst, width)
		t.Advance(src, width)
	})
	t.Return()
}
