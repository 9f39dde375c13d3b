package neon

import (
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Native returns the arm64 instruction result = a OP b, for work that x86 does
// in another way altogether. Mnemonic and arrangement are Go's, as in VUZP1 and H8.
func Native(mnemonic, arrangement string, a, b, result reg.Register) *ir.Instruction {
	return &ir.Instruction{
		Opcode: "NATIVE", Suffixes: []string{mnemonic, arrangement},
		Operands: []operand.Op{b, a, result}, Inputs: []operand.Op{b, a}, Outputs: []operand.Op{result},
	}
}

// named are the operations on two vectors that Go's assembler knows, with their arrangements.
var named = map[string][2]string{
	"VANDPS": {"VAND", "B16"}, "VORPS": {"VORR", "B16"}, "VXORPS": {"VEOR", "B16"},
	"VPADDD": {"VADD", "S4"}, "VPSUBD": {"VSUB", "S4"},
	"VUNPCKLPS": {"VZIP1", "S4"}, "VUNPCKHPS": {"VZIP2", "S4"},
	"VUNPCKLPD": {"VZIP1", "D2"}, "VUNPCKHPD": {"VZIP2", "D2"},
}

// encoding is an instruction on four floats that Go's assembler lacks.
type encoding struct {
	name string
	bits int
}

var (
	fcmeq, fcmge, fcmgt = encoding{"fcmeq", 0x4e20e400}, encoding{"fcmge", 0x6e20e400}, encoding{"fcmgt", 0x6ea0e400}
	fneg, fsqrt         = encoding{"fneg", 0x6ea0f800}, encoding{"fsqrt", 0x6ea1f800}

	arithmetic = map[string]encoding{
		"VADDPS": {"fadd", 0x4e20d400}, "VSUBPS": {"fsub", 0x4ea0d400},
		"VMULPS": {"fmul", 0x6e20dc00}, "VDIVPS": {"fdiv", 0x6e20fc00},
	}
)

func (r *routine) unary(e encoding, a, result vec) {
	r.word(e.bits|int(a<<5|result), "%s v%d.4s, v%d.4s", e.name, result, a)
}

func (r *routine) binary(e encoding, a, b, result vec) {
	r.word(e.bits|int(b<<16|a<<5|result), "%s v%d.4s, v%d.4s, v%d.4s", e.name, result, a, b)
}

// value returns the register that op is, or else fetched, having loaded op there.
func (r *routine) value(op operand.Op) vec {
	if m, ok := op.(operand.Mem); ok {
		r.transferOne(load, m, fetched)
		return fetched
	}
	return r.vec(op)
}

// vector translates the instructions that compute with vectors. Their operands
// are in Go's order: b, a, result.
func (r *routine) vector(in *ir.Instruction) bool {
	ops := in.Operands
	if slices.ContainsFunc(ops, operand.IsK) {
		return false
	}
	switch name := in.OpcodeWithSuffixes(); {
	case in.Opcode == "NATIVE":
		r.named(in.Suffixes[0], in.Suffixes[1], ops)
	case name == "VXORPS" && ops[0] == ops[1]:
		r.emit("VMOVI", "$0", r.vec(ops[2]).as("B16"))
	case named[name][0] != "":
		r.named(named[name][0], named[name][1], ops)
	case arithmetic[name].bits != 0:
		r.binary(arithmetic[name], r.vec(ops[1]), r.value(ops[0]), r.vec(ops[2]))
	case name == "VSQRTPS":
		r.unary(fsqrt, r.value(ops[0]), r.vec(ops[1]))
	case name == "VMINPS" || name == "VMAXPS":
		r.extreme(name == "VMAXPS", r.vec(ops[1]), r.value(ops[0]), r.vec(ops[2]))
	case name == "VCMPPS":
		r.compare(ops[0], r.vec(ops[2]), r.value(ops[1]), r.vec(ops[3]))
	case name == "VBLENDVPS":
		mask := r.vec(ops[0]) // of which only the signs count
		r.word(0x4ea0a800|int(mask<<5|spare), "cmlt v%d.4s, v%d.4s, #0", spare, mask)
		r.choose(spare, r.value(ops[1]), r.vec(ops[2]), r.vec(ops[3]))
	case name == "VPSLLD":
		r.shift("VSHL", ops)
	case name == "VPSRLD":
		r.shift("VUSHR", ops)
	case name == "VMOVMSKPS":
		r.signs(r.vec(ops[0]), r.general(ops[1]))
	default:
		return r.multiplyAdd(in)
	}
	return true
}

func (r *routine) named(mnemonic, arrangement string, ops []operand.Op) {
	r.emit(mnemonic, r.value(ops[0]).as(arrangement), r.vec(ops[1]).as(arrangement), r.vec(ops[2]).as(arrangement))
}

func (r *routine) shift(mnemonic string, ops []operand.Op) {
	count, constant := constantValue(ops[0])
	if !constant || count < 1 || count > 31 {
		r.refuse("a shift needs a constant count from 1 to 31")
	}
	r.emit(mnemonic, immediate(count), r.value(ops[1]).as("S4"), r.vec(ops[2]).as("S4"))
}

// extreme compares and chooses, because x86 returns b for two zeros and for
// any NaN, and arm64's FMIN and FMAX do not.
func (r *routine) extreme(greatest bool, a, b, result vec) {
	mask := result
	if result == a || result == b {
		mask = spare
	}
	if greatest {
		r.binary(fcmgt, a, b, mask)
	} else {
		r.binary(fcmgt, b, a, mask)
	}
	r.choose(mask, a, b, result)
}

// choose takes the bits of yes where mask has ones, and of no elsewhere. It may
// change mask.
func (r *routine) choose(mask, yes, no, result vec) {
	switch result {
	case no:
		r.emit("VBIT", mask.as("B16"), yes.as("B16"), result.as("B16"))
	case yes:
		r.emit("VBIF", mask.as("B16"), no.as("B16"), result.as("B16"))
	default:
		r.emit("VBSL", no.as("B16"), yes.as("B16"), mask.as("B16"))
		r.copy(mask, result)
	}
}

func (r *routine) compare(predicate operand.Op, a, b, result vec) {
	const equal, less, lessOrEqual, unequal, signalling = 0, 1, 2, 4, 0x10
	switch value, _ := constantValue(predicate); value &^ signalling {
	case equal:
		r.binary(fcmeq, a, b, result)
	case less:
		r.binary(fcmgt, b, a, result)
	case lessOrEqual:
		r.binary(fcmge, b, a, result)
	case unequal:
		r.binary(fcmeq, a, b, result)
		r.word(0x6e205800|int(result<<5|result), "mvn v%d.16b, v%d.16b", result, result)
	default:
		r.refuse("its predicate is none of =, <, ≤ and ≠")
	}
}

// signs gathers the sign of each lane in the low bits of a general register.
func (r *routine) signs(v vec, result gp) {
	r.emit("VUSHR", "$31", v.as("S4"), spare.as("S4"))
	r.emit("VUSRA", "$31", spare.as("D2"), spare.as("D2")) // two signs in each half
	r.emit("VMOV", spare.as("S[0]"), result)
	r.emit("VMOV", spare.as("S[2]"), scratch)
	r.emit("ORR", scratch.String()+"<<2", result)
}
