package neon

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
)

const poolSymbol = "constants<>"

// pool joins a file's constants in one symbol. A routine finds its address
// once, and then each constant is a single load.
type pool struct {
	globals []*ir.Global
	offsets map[operand.Symbol]int
	size    int
}

func newPool(file *ir.File) pool {
	p := pool{offsets: map[operand.Symbol]int{}}
	for _, section := range file.Sections {
		if global, ok := section.(*ir.Global); ok {
			p.globals = append(p.globals, global)
			p.offsets[global.Symbol] = p.size
			p.size += (global.Size + vectorBytes - 1) / vectorBytes * vectorBytes
		}
	}
	return p
}

func (p pool) usedBy(function *ir.Function) bool {
	return slices.ContainsFunc(function.Instructions(), func(in *ir.Instruction) bool {
		return slices.ContainsFunc(in.Operands, func(op operand.Op) bool {
			m, _ := op.(operand.Mem)
			_, ours := p.offsets[m.Symbol]
			return ours
		})
	})
}

func (p pool) text() (text []byte) {
	if p.size == 0 {
		return nil
	}
	for _, global := range p.globals {
		text = fmt.Appendf(text, "\n// %s\n", global.Symbol.Name)
		for _, datum := range global.Data {
			at := p.offsets[global.Symbol] + datum.Offset
			text = fmt.Appendf(text, "DATA %s+%d(SB)/%d, %s\n", poolSymbol, at, datum.Value.Bytes(), datum.Value.Asm())
		}
	}
	return fmt.Appendf(text, "\nGLOBL %s(SB), RODATA|NOPTR, $%d\n", poolSymbol, p.size)
}
