package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"

	"github.com/wakegym/wakegym/internal/simd/gen/neon"
)

// The operations here give the same bits on every target. They return a new
// register and leave their arguments alone, unless they say otherwise. An
// argument of type Op may be a register or a whole vector in memory.

// Mask selects lanes: an opmask register on AVX-512, a vector on AVX2. On NEON,
// FirstLanes gives the first kind and a comparison the second, which loads and
// stores cannot take.
type Mask Reg

// Vec returns a new vector register with undefined contents.
func (t *Target) Vec() Vec {
	switch {
	case t.Wide():
		return t.ZMM()
	case t.NEON():
		return t.XMM()
	}
	return t.YMM()
}

// apply emits an instruction whose last operand is a new register.
func (t *Target) apply(instruction func(...Op), sources ...Op) Vec {
	result := t.Vec()
	instruction(append(sources, result)...)
	return result
}

// Table returns the address of read-only 32-bit words, stored once per name.
func (t *Target) Table(name string, words []uint32) Mem {
	if !t.constants[name] {
		t.constants[name] = true
		t.StaticGlobal(name)
		t.DataAttributes(attr.RODATA | attr.NOPTR)
		for _, word := range words {
			t.AppendDatum(operand.U32(word))
		}
	}
	return operand.NewDataAddr(operand.NewStaticSymbol(name), 0)
}

// Bits has the given bits in every lane.
func (t *Target) Bits(bits uint32) Vec {
	name := fmt.Sprintf("bits%08x", bits)
	if t.NEON() { // where a load is cheaper than a broadcast
		return t.Clone(t.Table(name, slices.Repeat([]uint32{bits}, t.Lanes)))
	}
	return t.Broadcast(t.Table(name, []uint32{bits}))
}

// Const has x in every lane.
func (t *Target) Const(x float32) Vec { return t.Bits(math.Float32bits(x)) }

// Zero has 0 in every lane.
func (t *Target) Zero() Vec {
	zero := t.Vec()
	t.VXORPS(zero, zero, zero)
	return zero
}

// Broadcast has the float32 at m in every lane.
func (t *Target) Broadcast(m Mem) Vec { return t.apply(t.VBROADCASTSS, m) }

// Clone is a copy of x.
func (t *Target) Clone(x Op) Vec { return t.apply(t.VMOVUPS, x) }

// FirstLanes selects the first n lanes, for n from 0 to Lanes.
func (t *Target) FirstLanes(n Reg) Mask {
	if t.NEON() {
		mask := t.K()
		t.Instruction(neon.FirstLanes(n, mask))
		return mask
	}
	if t.Wide() {
		bits, mask := t.Copy(Imm(-1)), t.K()
		t.BZHIQ(n, bits, bits)
		t.KMOVQ(bits, mask)
		return mask
	}
	words := make([]uint32, 2*t.Lanes)
	for i := range t.Lanes {
		words[i] = math.MaxUint32
	}
	table, back := t.GP64(), t.Copy(n)
	t.LEAQ(t.Table("firstLanes", words), table)
	t.NEGQ(back)
	return t.Clone(Mem{Base: table, Index: back, Scale: 4, Disp: t.Bytes()})
}

// Load reads the lanes in mask, or all if it is nil. The others are zero, and
// their memory is not touched.
func (t *Target) Load(m Mem, mask Mask) Vec {
	x := t.Vec()
	t.LoadInto(x, m, mask)
	return x
}

// LoadInto is Load into a given register.
func (t *Target) LoadInto(x Vec, m Mem, mask Mask) {
	switch {
	case mask == nil:
		t.VMOVUPS(m, x)
	case operand.IsK(mask):
		t.VMOVUPS_Z(m, mask, x)
	default:
		t.VMASKMOVPS(m, mask, x)
	}
}

// Store writes the lanes in mask, or all if it is nil.
func (t *Target) Store(x Vec, m Mem, mask Mask) {
	switch {
	case mask == nil:
		t.VMOVUPS(x, m)
	case operand.IsK(mask):
		t.VMOVUPS(x, mask, m)
	default:
		t.VMASKMOVPS(x, mask, m)
	}
}

// Add is a + b.
func (t *Target) Add(a Vec, b Op) Vec { return t.apply(t.VADDPS, b, a) }

// Sub is a − b.
func (t *Target) Sub(a Vec, b Op) Vec { return t.apply(t.VSUBPS, b, a) }

// Mul is a × b.
func (t *Target) Mul(a Vec, b Op) Vec { return t.apply(t.VMULPS, b, a) }

// Div is a / b.
func (t *Target) Div(a Vec, b Op) Vec { return t.apply(t.VDIVPS, b, a) }

// Sqrt is √a.
func (t *Target) Sqrt(a Op) Vec { return t.apply(t.VSQRTPS, a) }

// Min is a where a < b, and b elsewhere: b if either is NaN.
func (t *Target) Min(a Vec, b Op) Vec { return t.apply(t.VMINPS, b, a) }

// Max is a where a > b, and b elsewhere: b if either is NaN.
func (t *Target) Max(a Vec, b Op) Vec { return t.apply(t.VMAXPS, b, a) }

// And is the bitwise a & b.
func (t *Target) And(a Vec, b Op) Vec { return t.apply(t.VANDPS, b, a) }

// AddProduct does sum += a × b in place, with one rounding.
func (t *Target) AddProduct(sum, a Vec, b Op) { t.VFMADD231PS(b, a, sum) }

// MulAdd is a × b + c, with one rounding.
func (t *Target) MulAdd(a Vec, b, c Op) Vec {
	sum := t.Clone(c)
	t.AddProduct(sum, a, b)
	return sum
}

// MulAddOver is MulAdd for an a that is not needed again, whose register it may take.
func (t *Target) MulAddOver(a, b Vec, c Op) Vec {
	if t.NEON() { // where the result can only replace c
		return t.MulAdd(a, b, c)
	}
	t.VFMADD213PS(c, b, a)
	return a
}

// MulSub is c − a × b, with one rounding.
func (t *Target) MulSub(a Vec, b, c Op) Vec {
	rest := t.Clone(c)
	t.VFNMADD231PS(b, a, rest)
	return rest
}

// Less selects the lanes where a < b; neither is NaN there.
func (t *Target) Less(a Vec, b Op) Mask {
	const lessThanQuiet = 0x11
	var mask Mask = t.Vec()
	if t.Wide() {
		mask = t.K()
	}
	t.VCMPPS(operand.U8(lessThanQuiet), b, a, mask)
	return mask
}

// Select is yes in the lanes of mask and no in the others.
func (t *Target) Select(mask Mask, yes Op, no Vec) Vec {
	if t.Wide() {
		return t.apply(t.VBLENDMPS, yes, no, mask)
	}
	result := t.Vec()
	t.VBLENDVPS(t.asVector(mask), yes, no, result)
	return result
}

// Keep is x in the lanes of mask and zero in the others.
func (t *Target) Keep(mask Mask, x Op) Vec {
	if !t.Wide() {
		return t.apply(t.VANDPS, x, t.asVector(mask))
	}
	result := t.Vec()
	t.VMOVUPS_Z(x, mask, result)
	return result
}

// asVector returns a vector with every bit set in the lanes of mask.
func (t *Target) asVector(mask Mask) Reg {
	if !operand.IsK(mask) {
		return mask
	}
	return t.Load(t.Table("allLanes", slices.Repeat([]uint32{math.MaxUint32}, t.Lanes)), mask)
}

// Clamp is x held within [low, high]. NaN stays NaN.
func (t *Target) Clamp(x, low, high Vec) Vec { return t.Min(high, t.Max(low, x)) }
