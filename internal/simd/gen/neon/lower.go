// Package neon translates avo's x86 routines into Go assembly for arm64, one
// instruction at a time, after their registers have been allocated.
//
// Vectors are XMM registers. Every translation gives the bits that x86 gives,
// but for the sign and payload of a NaN that arithmetic returns. An instruction
// without such a translation is refused.
package neon

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
)

// allocate is avo's compilation without its care for x86's frame pointer. It
// ends by finding which physical registers are live.
var allocate = pass.Concat(
	pass.Verify,
	pass.FunctionPass(pass.PruneJumpToFollowingLabel),
	pass.FunctionPass(pass.PruneDanglingLabels),
	pass.FunctionPass(pass.LabelTarget),
	pass.FunctionPass(pass.CFG),
	pass.InstructionPass(pass.ZeroExtend32BitOutputs),
	pass.FunctionPass(pass.Liveness),
	pass.FunctionPass(pass.AllocateRegisters),
	pass.FunctionPass(pass.BindRegisters),
	pass.FunctionPass(pass.VerifyAllocation),
	pass.FunctionPass(pass.Liveness),
)

// Lower allocates the registers of a file's routines and returns their assembly.
func Lower(file *ir.File) ([]byte, error) {
	if err := allocate.Execute(file); err != nil {
		return nil, err
	}
	constants := newPool(file)
	text := []byte("#include \"textflag.h\"\n")
	for _, function := range file.Functions() {
		r := routine{pool: constants}
		if err := r.lower(function); err != nil {
			return nil, fmt.Errorf("%s: %w", function.Name, err)
		}
		text = append(text, r.text...)
	}
	return append(text, constants.text()...), nil
}

// routine is the state of one function's translation.
type routine struct {
	pool pool
	text []byte
	err  error

	// rest is the instruction in hand and those that follow it before the next
	// label. A translation that covers two of them drops the first.
	rest []*ir.Instruction
	known
}

// known is what holds at a place in the code. A label ends all of it.
type known struct {
	flags     flags
	addresses addressCache
	firstLane [Vectors]bool // stands for a broadcast of its first lane
}

func (r *routine) lower(function *ir.Function) error {
	r.text = fmt.Appendf(r.text, "\n// %s\nTEXT ·%s(SB), %s, $%d-%d\n",
		function.Stub(), function.Name, function.Attributes.Asm(), function.FrameBytes(), function.ArgumentBytes())
	if r.pool.usedBy(function) {
		r.emit("MOVD", "$"+poolSymbol+"(SB)", poolRegister)
	}
	for _, node := range function.Nodes {
		switch node := node.(type) {
		case *ir.Instruction:
			r.rest = append(r.rest, node)
		case ir.Label:
			if err := r.flush(); err != nil {
				return err
			}
			r.text = fmt.Appendf(r.text, "\n%s:\n", node)
		}
	}
	return r.flush()
}

// flush translates the instructions since the last label.
func (r *routine) flush() error {
	r.known = known{}
	for ; len(r.rest) > 0; r.rest = r.rest[1:] {
		in := r.rest[0]
		if !r.control(in) && !r.scalar(in) && !r.move(in) && !r.vector(in) {
			r.refuse("it has no translation")
		}
		if r.err != nil {
			return fmt.Errorf("cannot lower %q to NEON: %w", describe(in), r.err)
		}
		r.addresses.forget(in.OutputRegisters())
	}
	return nil
}

func describe(in *ir.Instruction) string {
	var operands []string
	for _, op := range in.Operands {
		operands = append(operands, op.Asm())
	}
	return strings.TrimSpace(in.OpcodeWithSuffixes() + " " + strings.Join(operands, ", "))
}

// refuse fails the instruction in hand. The first reason is the one reported.
func (r *routine) refuse(format string, arguments ...any) {
	r.err = cmp.Or(r.err, fmt.Errorf(format, arguments...))
}

func (r *routine) emit(mnemonic string, operands ...any) {
	line := fmt.Sprintf("%-7s", mnemonic)
	for _, op := range operands {
		line += fmt.Sprintf(" %v,", op)
	}
	r.text = fmt.Appendf(r.text, "\t%s\n", strings.TrimRight(line, " ,"))
}

// word emits an instruction that Go's assembler lacks, and names it in Arm's syntax.
func (r *routine) word(bits int, format string, arguments ...any) {
	r.emit("WORD", fmt.Sprintf("$0x%08x // ", bits)+fmt.Sprintf(format, arguments...))
}

// last is an instruction's final operand, which is where its result goes.
func last(in *ir.Instruction) operand.Op { return in.Operands[len(in.Operands)-1] }
