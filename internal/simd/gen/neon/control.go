package neon

import (
	"strings"

	"github.com/mmcloughlin/avo/ir"
)

// flags says which conditions have the same answer as on x86. Each level
// includes those before it.
type flags int

const (
	noFlags     flags = iota
	zeroFlags         // zero and negative
	signedFlags       // order of signed numbers
	allFlags          // order of unsigned numbers
)

// condition is arm64's name for a test of the flags, and the flags that it needs.
type condition struct {
	name  string
	needs flags
}

// conditions are keyed by what follows J or CMOVQ in x86's mnemonic.
var conditions = map[string]condition{
	"E": {"EQ", zeroFlags}, "EQ": {"EQ", zeroFlags}, "Z": {"EQ", zeroFlags},
	"NE": {"NE", zeroFlags}, "NZ": {"NE", zeroFlags},
	"S": {"MI", zeroFlags}, "MI": {"MI", zeroFlags}, "NS": {"PL", zeroFlags}, "PL": {"PL", zeroFlags},
	"L": {"LT", signedFlags}, "LT": {"LT", signedFlags}, "LE": {"LE", signedFlags},
	"G": {"GT", signedFlags}, "GT": {"GT", signedFlags}, "GE": {"GE", signedFlags},
	"B": {"LO", allFlags}, "CS": {"LO", allFlags}, "BE": {"LS", allFlags}, "LS": {"LS", allFlags},
	"A": {"HI", allFlags}, "HI": {"HI", allFlags}, "AE": {"HS", allFlags}, "CC": {"HS", allFlags},
}

func conditionOf(in *ir.Instruction) (c condition, ok bool) {
	for _, prefix := range []string{"J", "CMOVQ"} {
		if name, found := strings.CutPrefix(in.Opcode, prefix); found {
			c, ok = conditions[name]
		}
	}
	return c, ok
}

// control translates jumps and conditional moves.
func (r *routine) control(in *ir.Instruction) bool {
	c, conditional := conditionOf(in)
	switch {
	case in.Opcode == "RET":
		r.emit("RET")
	case in.Opcode == "JMP":
		r.emit("B", last(in).Asm())
	case !conditional:
		return false
	case r.flags < c.needs:
		r.refuse("no instruction since the last label has set the flags that it tests as x86 would")
	case in.IsBranch:
		r.emit("B"+c.name, last(in).Asm())
	default:
		to := r.general(last(in))
		r.emit("CSEL", c.name, r.inRegister(in.Operands[0], scratch), to, to)
	}
	return true
}

// flagsWanted reports whether anything tests the flags of the instruction in hand.
func (r *routine) flagsWanted() bool {
	for _, in := range r.rest[1:] {
		if _, conditional := conditionOf(in); conditional {
			return true
		}
		if _, sets := integerOperations[in.Opcode]; sets || in.Opcode == "CMPQ" || in.Opcode == "TESTQ" {
			break
		}
	}
	return false
}
