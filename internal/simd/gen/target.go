package main

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/wakegym/wakegym/internal/simd/gen/neon"
)

// Short names for avo's operands.
type (
	Vec = reg.VecVirtual
	Reg = reg.Register
	Mem = operand.Mem
	Op  = operand.Op
)

// Target is an instruction set to emit for. Every avo instruction is one of its
// methods; the methods declared here and in vector.go hide the vector width.
type Target struct {
	*build.Context
	Name      string // ends the name of each routine
	Lanes     int    // float32 values in a vector
	Registers int    // vector registers; nothing is spilled

	kernels   []kernel
	types     *types.Package
	constants map[string]bool // data already in the file
	labels    int
}

func newAVX2() *Target   { return &Target{Name: "AVX2", Lanes: 8, Registers: 16} }
func newAVX512() *Target { return &Target{Name: "AVX512", Lanes: 16, Registers: 32} }
func newNEON() *Target   { return &Target{Name: "NEON", Lanes: 4, Registers: neon.Vectors} }

// Wide reports whether the target is AVX-512.
func (t *Target) Wide() bool { return t.Lanes == 16 }

// NEON reports whether the target is arm64.
func (t *Target) NEON() bool { return t.Lanes == 4 }

// Bytes is the size of a vector.
func (t *Target) Bytes() int { return 4 * t.Lanes }

// Types lets later signatures name the types declared in a file of package
// simd. The file must compile alone, without imports.
func (t *Target) Types(name string) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, filepath.Join(packageDir, name), nil, 0)
	must(err)
	t.types, err = new(types.Config).Check("simd", files, []*ast.File{file}, nil)
	must(err)
}

// Constant returns the value of a constant in the file given to Types.
func (t *Target) Constant(name string) float32 {
	value, _ := constant.Float32Val(t.types.Scope().Lookup(name).(*types.Const).Val())
	return value
}

// Constant64 is Constant for a float64.
func (t *Target) Constant64(name string) float64 {
	value, _ := constant.Float64Val(t.types.Scope().Lookup(name).(*types.Const).Val())
	return value
}

// Func starts the routine for a kernel. Package simd must declare name+"Go"
// with the same signature.
func (t *Target) Func(name, signature string) {
	value, err := types.Eval(token.NewFileSet(), t.types, token.NoPos, signature)
	must(err)
	parsed := value.Type.(*types.Signature)
	t.kernels = append(t.kernels, kernel{name, parsed})
	t.Function(name + t.Name)
	t.Attributes(attr.NOSPLIT)
	t.Signature(gotypes.NewSignature(t.types, parsed))
	t.labels = 0
}

// Return leaves the routine.
func (t *Target) Return() {
	if !t.NEON() {
		t.VZEROUPPER()
	}
	t.RET()
}

// Pointer loads the address of a slice parameter's first element.
func (t *Target) Pointer(name string) Reg { return t.Context.Load(t.Param(name).Base(), t.GP64()) }

// Len loads the length of a slice parameter.
func (t *Target) Len(name string) Reg { return t.Context.Load(t.Param(name).Len(), t.GP64()) }

// Int loads a parameter that is an int or a pointer.
func (t *Target) Int(name string) Reg { return t.Context.Load(t.Param(name), t.GP64()) }

// Float loads a float32 parameter into every lane.
func (t *Target) Float(name string) Vec { return t.Broadcast(Address(t.Param(name))) }

// Address is where a parameter, a result or a field of either lies.
func Address(c gotypes.Component) Mem {
	basic, err := c.Resolve()
	must(err)
	return basic.Addr
}

// Copy returns a new general register that holds x.
func (t *Target) Copy(x Op) Reg {
	r := t.GP64()
	t.MOVQ(x, r)
	return r
}

// Imm is an integer operand.
func Imm(n int) Op { return operand.I32(n) }

// Byte is an operand for shift counts and shuffle patterns.
func Byte(n int) Op { return operand.U8(n) }

// Advance moves a pointer forward by n float32 values.
func (t *Target) Advance(pointer, n Reg) { t.LEAQ(Mem{Base: pointer, Index: n, Scale: 4}, pointer) }

// NewLabel returns a label that is unique in the routine. Mark places it.
func (t *Target) NewLabel(name string) operand.LabelRef {
	t.labels++
	return operand.LabelRef(fmt.Sprint(name, t.labels))
}

// Mark places a label.
func (t *Target) Mark(label operand.LabelRef) { t.Label(string(label)) }

// Repeat runs body count times, which must be at least once. It leaves count
// as it is.
func (t *Target) Repeat(count Op, body func()) {
	left, loop := t.Copy(count), t.NewLabel("repeat")
	t.Mark(loop)
	body()
	t.DECQ(left)
	t.JNZ(loop)
}

// Cursor is the place that a loop made by Each has reached.
type Cursor struct {
	t     *Target
	Index Reg  // in elements
	Mask  Mask // nil but in the tail
}

// Mem is the vector at the cursor in the array that starts at base.
func (c Cursor) Mem(base Reg) Mem { return Mem{Base: base, Index: c.Index, Scale: 4} }

// Load reads the vector at the cursor. Lanes past the end are zero.
func (c Cursor) Load(base Reg) Vec { return c.t.Load(c.Mem(base), c.Mask) }

// Store writes the vector at the cursor.
func (c Cursor) Store(x Vec, base Reg) { c.t.Store(x, c.Mem(base), c.Mask) }

// Each covers n elements, which may be none, a vector at a time. It emits body
// twice: for whole vectors and for a masked tail.
func (t *Target) Each(n Reg, body func(at Cursor)) {
	loop, tail, done := t.NewLabel("loop"), t.NewLabel("tail"), t.NewLabel("done")
	index, left := t.Copy(Imm(0)), t.Copy(n)
	t.SUBQ(Imm(t.Lanes), left)
	t.JL(tail)
	t.Mark(loop)
	body(Cursor{t, index, nil})
	t.ADDQ(Imm(t.Lanes), index)
	t.SUBQ(Imm(t.Lanes), left)
	t.JGE(loop)
	t.Mark(tail)
	t.ADDQ(Imm(t.Lanes), left)
	t.JZ(done)
	body(Cursor{t, index, t.FirstLanes(left)})
	t.Mark(done)
}

// must stops the generator on a mistake in a kernel's description.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
