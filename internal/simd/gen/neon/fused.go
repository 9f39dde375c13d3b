package neon

import (
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// fusions are keyed by the start of x86's mnemonic.
var fusions = map[string]struct {
	mnemonic string
	negated  bool // the addend
}{
	"VFMADD": {"VFMLA", false}, "VFNMADD": {"VFMLS", false},
	"VFMSUB": {"VFMLA", true}, "VFNMSUB": {"VFMLS", true},
}

// fusedOrders give the places of the two factors and the addend among the operands.
var fusedOrders = map[string][3]int{"132PS": {2, 0, 1}, "213PS": {1, 2, 0}, "231PS": {1, 0, 2}}

// multiplyAdd translates the fused instructions. arm64 has one order of their
// operands, in which the result replaces the addend.
func (r *routine) multiplyAdd(in *ir.Instruction) bool {
	name := in.OpcodeWithSuffixes()
	split := max(0, len(name)-len("231PS"))
	fusion, fused := fusions[name[:split]]
	order, ordered := fusedOrders[name[split:]]
	if !fused || !ordered {
		return false
	}
	if name == "VFMADD231PS" {
		r.addProducts(in)
		return true
	}
	values := [...]vec{r.value(in.Operands[0]), r.vec(in.Operands[1]), r.vec(in.Operands[2])}
	a, b, addend, result := values[order[0]], values[order[1]], values[order[2]], values[2]
	total := spare
	if register, ok := in.Operands[order[2]].(reg.Register); addend != a && addend != b &&
		(!ok || addend == result || !livesOn(in, register)) {
		total = addend
	}
	if fusion.negated {
		r.unary(fneg, addend, total)
	} else {
		r.copy(addend, total)
	}
	r.emit(fusion.mnemonic, b.as("S4"), a.as("S4"), total.as("S4"))
	r.copy(total, result)
	return true
}

// addProducts translates VFMADD231PS, and with it the next one if their factors
// lie side by side in memory.
func (r *routine) addProducts(in *ir.Instruction) {
	m, inMemory := in.Operands[0].(operand.Mem)
	if !inMemory || len(r.rest) == 1 || r.rest[1].OpcodeWithSuffixes() != in.Opcode ||
		len(r.rest[1].Operands) != len(in.Operands) || !adjacent(m, r.rest[1].Operands[0]) {
		r.addProduct(in, r.value(in.Operands[0]))
		return
	}
	r.transferPair(load, m, spare, fetched)
	r.addProduct(in, spare)
	r.rest = r.rest[1:]
	r.addProduct(r.rest[0], fetched)
}

func (r *routine) addProduct(in *ir.Instruction, b vec) {
	a, total := r.vec(in.Operands[1]), r.vec(in.Operands[2])
	if !r.firstLane[a] {
		r.emit("VFMLA", b.as("S4"), a.as("S4"), total.as("S4"))
		return
	}
	r.word(0x4f801000|int(a<<16|b<<5|total), "fmla v%d.4s, v%d.4s, v%d.s[0]", total, b, a)
	r.firstLane[a] = livesOn(in, in.Operands[1].(reg.Register))
}
