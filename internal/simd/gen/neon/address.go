package neon

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sum is base + index × scale. A nil base is zero.
type sum struct {
	base, index reg.Register
	scale       uint8
}

// addressCache says what the addressRegisters hold. x86 adds a base, a scaled
// index and a displacement in one access, and arm64 only two of them, so partial
// sums are kept for the accesses that follow.
type addressCache struct {
	sums [len(addressRegisters)]sum
	next int // the one to replace
}

// forget drops the sums that involve registers which have changed.
func (c *addressCache) forget(changed []reg.Register) {
	for i, s := range c.sums {
		if slices.ContainsFunc(changed, func(r reg.Register) bool { return same(r, s.base) || same(r, s.index) }) {
			c.sums[i] = sum{}
		}
	}
}

func same(a, b reg.Register) bool { return a != nil && b != nil && a.ID() == b.ID() }

// cached returns a register that holds s, computing it if none does.
func (r *routine) cached(s sum) gp {
	c := &r.addresses
	if i := slices.Index(c.sums[:], s); i >= 0 {
		return addressRegisters[i]
	}
	register := addressRegisters[c.next]
	c.sums[c.next], c.next = s, (c.next+1)%len(c.sums)
	if s.base == nil {
		r.emit("LSL", immediate(bits.TrailingZeros8(s.scale)), r.general(s.index), register)
	} else {
		r.emit("ADD", r.scaled(s.index, s.scale), r.general(s.base), register)
	}
	return register
}

// scaled is the operand index × scale.
func (r *routine) scaled(index reg.Register, scale uint8) string {
	if scale == 1 {
		return r.general(index).String()
	}
	return fmt.Sprintf("%s<<%d", r.general(index), bits.TrailingZeros8(scale))
}

// place returns m as a register and a displacement from it.
func (r *routine) place(m operand.Mem) (base gp, displacement int) {
	offset, constant := r.pool.offsets[m.Symbol]
	switch {
	case m.Base.Kind() == reg.KindGP && m.Index != nil:
		return r.cached(sum{m.Base, m.Index, m.Scale}), m.Disp
	case m.Base.Kind() == reg.KindGP:
		return r.general(m.Base), m.Disp
	case m.Index != nil:
		r.refuse("an index needs a general register as its base")
	case constant:
		return poolRegister, offset + m.Disp
	case m.Base == reg.StackPointer:
		return stackPointer, m.Disp + 8 // the link register is saved below the locals
	default:
		r.refuse("%s is not an address that the routine can compute", m.Asm())
	}
	return 0, 0
}

// address returns the operand of a load or store of size bytes.
func (r *routine) address(m operand.Mem, size int) string {
	switch {
	case m.Base == reg.FramePointer && m.Index == nil:
		return m.Asm()
	case m.Index != nil && m.Disp == 0 && int(m.Scale) == size:
		return fmt.Sprintf("(%s)(%s)", r.general(m.Base), r.scaled(m.Index, m.Scale))
	}
	base, displacement := r.place(m)
	if displacement == 0 {
		return fmt.Sprintf("(%s)", base)
	}
	return fmt.Sprintf("%d(%s)", displacement, base)
}

// pointTo puts the address m in a register.
func (r *routine) pointTo(m operand.Mem, register gp) {
	var base gp
	displacement := m.Disp
	if m.Index != nil {
		r.emit("ADD", r.scaled(m.Index, m.Scale), r.general(m.Base), register)
		base = register
	} else {
		base, displacement = r.place(m)
	}
	switch {
	case displacement > 0:
		r.emit("ADD", immediate(displacement), base, register)
	case displacement < 0:
		r.emit("SUB", immediate(-displacement), base, register)
	case base != register:
		r.emit("MOVD", base, register)
	}
}

func immediate(n int) string { return fmt.Sprint("$", n) }
