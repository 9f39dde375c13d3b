package main

import "math"

// Sincos describes the kernels of sincos.go.
func (Families) Sincos(t *Target) {
	if t.NEON() {
		return
	}
	t.Types("constants.go")
	sincos(t.Doubles())
	harmonics(t.Doubles())
}

// sincos rounds each product and each sum, as its plain twin does.
func sincos(d Doubles) {
	const signBit = 1 << 63
	d.Func("sincos", "func(angles, cosines []float64)")
	angles, cosines, halves := d.Pointer("angles"), d.Pointer("cosines"), d.Len("angles")
	d.ADDQ(halves, halves) // a cursor counts 32-bit values
	constant := func(name string) Vec { return d.Const(d.Constant64(name)) }
	polynomial := func(name string, x Vec) Vec {
		y := constant(name + "5")
		for _, power := range "43210" {
			y = d.Add(d.Mul(y, x), constant(name+string(power)))
		}
		return y
	}
	shifted := func(x Vec, by int) Vec { return d.apply(d.VPSLLQ, Byte(by), x) }
	d.Each(halves, func(at Cursor) {
		angle := at.Load(angles)
		size := d.And(angle, d.Bits(signBit-1))
		nearest := d.Floor(d.Mul(d.Add(d.Floor(d.Mul(size, d.Const(4/math.Pi))), d.Const(1)), d.Const(0.5)))
		eighths, r := d.Add(nearest, nearest), size
		for _, part := range []string{"High", "Middle", "Low"} {
			r = d.Sub(r, d.Mul(eighths, constant("eighthTurn"+part)))
		}
		s := d.Mul(r, r)
		sin := d.Add(r, d.Mul(d.Mul(r, s), polynomial("sin", s)))
		cos := d.Add(d.Sub(d.Const(1), d.Mul(s, d.Const(0.5))), d.Mul(d.Mul(s, s), polynomial("cos", s)))

		turns, one := d.Add(nearest, d.Const(1<<52)), d.Bits(1) // its low bits count them
		odd := d.apply(d.VPSUBQ, d.And(turns, one), d.Zero())
		sin, cos = d.Select(odd, cos, sin), d.Select(odd, sin, cos)
		sign := d.Bits(signBit)
		at.Store(d.Xor(sin, d.And(d.Xor(shifted(turns, 62), angle), sign)), angles)
		at.Store(d.Xor(cos, d.And(shifted(d.apply(d.VPADDQ, one, turns), 62), sign)), cosines)
	})
	d.Return()
}

func harmonics(d Doubles) {
	d.Func("harmonics", "func(dst []float32, sines, cosines, amplitudes []float64)")
	dst, sines, cosines, n := d.Pointer("dst"), d.Pointer("sines"), d.Pointer("cosines"), d.Len("sines")
	d.EachWhole(n, func(i Reg) {
		turnSin, turnCos := d.Clone(Mem{Base: sines, Index: i, Scale: 8}), d.Clone(Mem{Base: cosines, Index: i, Scale: 8})
		sin, cos, row, amplitude := d.Clone(turnSin), d.Clone(turnCos), d.Copy(dst), d.Pointer("amplitudes")
		d.Repeat(d.Len("amplitudes"), func() {
			scale := d.Broadcast(Mem{Base: amplitude})
			for _, value := range []Vec{cos, sin} {
				d.VMOVUPS(d.Narrow(d.Mul(scale, value)), Mem{Base: row, Index: i, Scale: 4})
				d.Advance(row, n)
			}
			crossSin, crossCos := d.Mul(cos, turnSin), d.Mul(sin, turnSin)
			d.VADDPD(crossSin, d.Mul(sin, turnCos), sin)
			d.VSUBPD(crossCos, d.Mul(cos, turnCos), cos)
			d.ADDQ(Imm(8), amplitude)
		})
	})
	d.Return()
}
