package main

import "math"

// Activation describes the kernels of activation.go.
func (Families) Activation(t *Target) {
	t.Types("constants.go")
	tanh(t)
	exp(t)
	tanhGrad(t)
	reluGrad(t)
}

// horner evaluates the polynomial with the given coefficients, highest first.
func horner(t *Target, x Vec, coefficients ...Op) Vec {
	y := t.Clone(coefficients[0])
	for _, c := range coefficients[1:] {
		y = t.MulAddOver(y, x, c)
	}
	return y
}

func tanh(t *Target) {
	t.Func("tanh", "func(dst, src []float32)")
	dst, src := t.Pointer("dst"), t.Pointer("src")
	limit := t.Constant("tanhLimit")
	low, high, minusOne, one := t.Const(-limit), t.Const(limit), t.Const(-1), t.Const(1)
	var numerator, denominator []Op
	for _, power := range []string{"8", "6", "4", "2"} {
		numerator = append(numerator, t.Const(t.Constant("tanhP"+power)))
		denominator = append(denominator, t.Const(t.Constant("tanhQ"+power)))
	}
	t.Each(t.Len("dst"), func(at Cursor) {
		x := t.Clamp(at.Load(src), low, high)
		square := t.Mul(x, x)
		p := t.Mul(x, horner(t, square, append(numerator, one)...))
		q := horner(t, square, append(denominator, one)...)
		at.Store(t.Clamp(t.Div(p, q), minusOne, one), dst)
	})
	t.Return()
}

// exp splits x into n ln 2 + r, with |r| at most ½ ln 2, sums the Taylor series
// of exp r, and adds n to the result's exponent.
func exp(t *Target) {
	const (
		rounder = 3 << 22        // adding it leaves a rounded integer in the low bits
		ln2High = 22713. / 32768 // has so few bits that n × ln2High is exact
	)
	t.Func("exp", "func(dst, src []float32)")
	dst, src := t.Pointer("dst"), t.Pointer("src")
	var taylor []Op
	for _, factorial := range []float32{5040, 720, 120, 24, 6, 2, 1, 1} {
		taylor = append(taylor, t.Const(1/factorial))
	}
	low := t.Const(t.Constant("expLow"))
	t.Each(t.Len("dst"), func(at Cursor) {
		x := at.Load(src)
		shifted := t.MulAdd(x, t.Const(math.Log2E), t.Const(rounder))
		n := t.Sub(shifted, t.Const(rounder))
		r := t.MulSub(n, t.Const(ln2High), x)
		r = t.MulSub(n, t.Const(math.Ln2-ln2High), r)
		y := horner(t, r, taylor...)
		t.VPSLLD(Byte(23), shifted, shifted)
		t.VPADDD(shifted, y, y)
		y = t.Select(t.Less(x, low), t.Zero(), y)
		beyond := t.Add(x, t.Const(float32(math.Inf(1)))) // NaN if x is
		at.Store(t.Select(t.Less(x, t.Const(t.Constant("expHigh"))), y, beyond), dst)
	})
	t.Return()
}

func tanhGrad(t *Target) {
	t.Func("tanhGrad", "func(grad, y []float32)")
	grad, y, one := t.Pointer("grad"), t.Pointer("y"), t.Const(1)
	t.Each(t.Len("grad"), func(at Cursor) {
		out := at.Load(y)
		at.Store(t.Mul(t.MulSub(out, out, one), at.Load(grad)), grad)
	})
	t.Return()
}

func reluGrad(t *Target) {
	t.Func("reluGrad", "func(grad, y []float32)")
	grad, y, zero := t.Pointer("grad"), t.Pointer("y"), t.Zero()
	t.Each(t.Len("grad"), func(at Cursor) {
		at.Store(t.Keep(t.Less(zero, at.Load(y)), at.Load(grad)), grad)
	})
	t.Return()
}
