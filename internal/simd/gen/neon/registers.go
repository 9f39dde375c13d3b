package neon

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Vectors is the number of vector registers that a routine may use.
const Vectors = 30

// x86's general registers become R0 to R15, and its vectors V0 to V29. The
// others have the uses below, or are Go's: R18 and R27 to R30.
const (
	scratch, otherScratch gp = 16, 17 // hold nothing from one x86 instruction to the next
	poolRegister          gp = 26
	stackPointer          gp = 31

	spare, fetched vec = 30, 31 // likewise; fetched takes operands that are in memory
)

var (
	maskRegisters    = [...]gp{19, 20, 21} // for K1 onwards
	addressRegisters = [...]gp{22, 23, 24, 25}
)

// gp is the number of a general register.
type gp int

func (g gp) String() string {
	if g == stackPointer {
		return "RSP"
	}
	return fmt.Sprint("R", int(g))
}

// vec is the number of a vector register.
type vec int

// as names the register with an arrangement, such as S4.
func (v vec) as(arrangement string) string { return fmt.Sprintf("V%d.%s", v, arrangement) }

// f names the register as loads and stores do.
func (v vec) f() string { return fmt.Sprintf("F%d", v) }

// number returns the index of op, which must be a register of that kind.
func (r *routine) number(op operand.Op, kind reg.Kind) int {
	register, ok := op.(reg.Register)
	if !ok || register.Kind() != kind {
		r.refuse("%s is the wrong kind of operand", op.Asm())
		return 0
	}
	return int(register.ID().Index())
}

func (r *routine) general(op operand.Op) gp {
	if register, ok := op.(reg.Register); ok && register.Size() < 4 {
		r.refuse("%s is part of a register", op.Asm())
	}
	return gp(r.number(op, reg.KindGP))
}

func (r *routine) vec(op operand.Op) vec {
	n := r.number(op, reg.KindVector)
	switch {
	case !operand.IsXMM(op):
		r.refuse("%s is not a vector of four lanes", op.Asm())
	case n >= Vectors:
		r.refuse("the routine needs more than %d vector registers", Vectors)
	default:
		return vec(n)
	}
	return 0
}

func (r *routine) mask(op operand.Op) gp {
	n := r.number(op, reg.KindOpmask)
	if n < 1 || n > len(maskRegisters) {
		r.refuse("the routine needs more than %d masks", len(maskRegisters))
		return 0
	}
	return maskRegisters[n-1]
}
