package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/operand"
)

// Doubles has the operations of vector.go for lanes of float64, on x86 alone. Go fuses multiply-adds on arm64, so a
// kernel there would not give the bits of the plain code. A family that uses them describes nothing for NEON.
type Doubles struct {
	*Target
	Lanes int // float64 values in a vector
}

// Doubles returns the target's operations on float64.
func (t *Target) Doubles() Doubles { return Doubles{t, t.Lanes / 2} }

// Half returns a new register of half the size, which holds a 32-bit value for each lane.
func (d Doubles) Half() Vec {
	if d.Wide() {
		return d.YMM()
	}
	return d.XMM()
}

// Broadcast has the 64 bits at m in every lane.
func (d Doubles) Broadcast(m Mem) Vec { return d.apply(d.VBROADCASTSD, m) }

// Bits has the given bits in every lane.
func (d Doubles) Bits(bits uint64) Vec {
	return d.Broadcast(d.Table(fmt.Sprintf("bits%016x", bits), []uint32{uint32(bits), uint32(bits >> 32)}))
}

// Const has x in every lane.
func (d Doubles) Const(x float64) Vec { return d.Bits(math.Float64bits(x)) }

// Param has a parameter of 64 bits in every lane.
func (d Doubles) Param(name string) Vec { return d.Broadcast(Address(d.Target.Param(name))) }

// Add is a + b.
func (d Doubles) Add(a Vec, b Op) Vec { return d.apply(d.VADDPD, b, a) }

// Sub is a − b.
func (d Doubles) Sub(a Vec, b Op) Vec { return d.apply(d.VSUBPD, b, a) }

// Mul is a × b.
func (d Doubles) Mul(a Vec, b Op) Vec { return d.apply(d.VMULPD, b, a) }

// Div is a / b.
func (d Doubles) Div(a Vec, b Op) Vec { return d.apply(d.VDIVPD, b, a) }

// Min is a where a < b, and b elsewhere: b if either is NaN.
func (d Doubles) Min(a Vec, b Op) Vec { return d.apply(d.VMINPD, b, a) }

// Max is a where a > b, and b elsewhere: b if either is NaN.
func (d Doubles) Max(a Vec, b Op) Vec { return d.apply(d.VMAXPD, b, a) }

// Xor is the bitwise a ^ b.
func (d Doubles) Xor(a Vec, b Op) Vec { return d.apply(d.VXORPD, b, a) }

// Floor is the greatest whole number that is not above x.
func (d Doubles) Floor(x Vec) Vec {
	const downQuietly = 0x09
	result := d.Vec()
	if d.Wide() {
		d.VRNDSCALEPD(Byte(downQuietly), x, result)
	} else {
		d.VROUNDPD(Byte(downQuietly), x, result)
	}
	return result
}

// Less has every bit set in the lanes where a < b, and none in the others.
func (d Doubles) Less(a, b Vec) Vec {
	const lessThanQuiet = 0x11
	if !d.Wide() {
		return d.apply(d.VCMPPD, Byte(lessThanQuiet), b, a)
	}
	mask, result := d.K(), d.Vec()
	d.VCMPPD(Byte(lessThanQuiet), b, a, mask)
	d.VPMOVM2Q(mask, result)
	return result
}

// JumpIfLess jumps if a < b in any lane.
func (d Doubles) JumpIfLess(a, b Vec, to operand.LabelRef) {
	if less := d.Less(a, b); d.Wide() {
		mask := d.K()
		d.VPMOVQ2M(less, mask)
		d.KORTESTB(mask, mask)
	} else {
		d.VTESTPD(less, less)
	}
	d.JNZ(to)
}

// Select is yes in the lanes in which every bit of where is set, and no in those in which none is.
func (d Doubles) Select(where, yes, no Vec) Vec { return d.Xor(no, d.And(d.Xor(yes, no), where)) }

// Truncate is x as 32-bit integers.
func (d Doubles) Truncate(x Vec) Vec {
	whole := d.Half()
	if d.Wide() {
		d.VCVTTPD2DQ(x, whole)
	} else {
		d.VCVTTPD2DQY(x, whole)
	}
	return whole
}

// Extend is 32-bit integers as 64-bit ones.
func (d Doubles) Extend(half Vec) Vec { return d.apply(d.VPMOVSXDQ, half) }

// Narrow is x as float32.
func (d Doubles) Narrow(x Vec) Vec {
	narrow := d.Half()
	if d.Wide() {
		d.VCVTPD2PS(x, narrow)
	} else {
		d.VCVTPD2PSY(x, narrow)
	}
	return narrow
}

// LoadRecords returns a vector for each field of a table whose records have four fields of 64 bits. Each lane reads
// the record whose index is its 64-bit word at indices.
func (d Doubles) LoadRecords(table Reg, indices Mem) (fields [4]Vec) {
	var pairs [2][2]Vec // by half of a record, and then for the even and for the odd lanes
	offset := d.GP64()
	for lane := range d.Lanes {
		d.MOVQ(indices.Offset(8*lane), offset)
		d.SHLQ(Byte(5), offset)
		for half := range pairs {
			pair, at := &pairs[half][lane%2], Mem{Base: table, Index: offset, Scale: 1, Disp: 16 * half}
			switch {
			case lane < 2 && d.Wide():
				*pair = d.apply(d.VBROADCASTF32X4, at)
			case lane < 2:
				*pair = d.Vec()
				d.VBROADCASTF128(at, *pair)
			case d.Wide():
				d.VINSERTF32X4(Byte(lane/2), at, *pair, *pair)
			default:
				d.VINSERTF128(Byte(lane/2), at, *pair, *pair)
			}
		}
	}
	for half, pair := range pairs {
		fields[2*half], fields[2*half+1] = d.apply(d.VUNPCKLPD, pair[1], pair[0]), d.apply(d.VUNPCKHPD, pair[1], pair[0])
	}
	return fields
}

// EachWhole covers n elements, at least one, with whole vectors, and gives body the index of the first of each.
func (d Doubles) EachWhole(n Op, body func(index Reg)) {
	index, loop := d.Copy(Imm(0)), d.NewLabel("vector")
	d.Mark(loop)
	body(index)
	d.ADDQ(Imm(d.Lanes), index)
	d.CMPQ(index, n)
	d.JL(loop)
}
