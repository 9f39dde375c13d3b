package main

import "fmt"

// Trilinear describes the kernels of trilinear.go.
func (Families) Trilinear(t *Target) {
	t.Types("cell.go")
	trilinearCells(t, 1)
	trilinearCells(t, 2)
	trilinearRows(t)
}

func interpolate(t *Target, a, b, along Vec) Vec { return t.Add(a, t.Mul(along, t.Sub(b, a))) }

// trilinearCells describes the kernel for entries of one or two values. It uses vectors of four lanes on every
// target: two neighbours along axis 1, each in one half. It stores a whole vector, because a masked store is slow.
func trilinearCells(t *Target, width int) {
	t.Func(fmt.Sprint("trilinear", width), "func(dst, table []float32, cells *Cells, n, stride0, stride2 int)")
	dst, table, cell := t.Pointer("dst"), t.Pointer("table"), t.Int("cells")
	fraction := t.Copy(cell) // the two move through the arrays of Cells, whose elements differ in size
	fractions := t.Param("cells").Dereference(fraction).Field("Along")
	stride0, stride2, entryBytes := t.Int("stride0"), t.Int("stride2"), uint8(4*width)
	apply := func(instruction func(...Op), sources ...Op) Vec {
		result := t.XMM()
		instruction(append(sources, result)...)
		return result
	}
	skip := func(at, entries Reg) Reg {
		next := t.GP64()
		t.LEAQ(Mem{Base: at, Index: entries, Scale: entryBytes}, next)
		return next
	}
	neighbours := func(at Mem) Vec {
		if width == 2 {
			return apply(t.VMOVUPS, at)
		}
		return apply(t.VUNPCKLPD, apply(t.VBROADCASTSS, at.Offset(4)), apply(t.VBROADCASTSS, at))
	}
	t.Repeat(t.Int("n"), func() {
		var along [3]Vec
		for axis := range along {
			along[axis] = apply(t.VBROADCASTSS, Address(fractions.Index(axis).Index(0)))
		}
		lerp := func(a, b Vec, axis int) Vec {
			return apply(t.VADDPS, apply(t.VMULPS, apply(t.VSUBPS, a, b), along[axis]), a)
		}
		edges := func(at Reg) Vec {
			return lerp(neighbours(Mem{Base: at}), neighbours(Mem{Base: at, Index: stride2, Scale: entryBytes}), 2)
		}
		first := skip(table, t.Copy(Mem{Base: cell}))
		low, high := edges(first), edges(skip(first, stride0))
		faces := lerp(apply(t.VUNPCKLPD, high, low), apply(t.VUNPCKHPD, high, low), 1)
		t.VMOVUPS(lerp(faces, apply(t.VUNPCKHPD, faces, faces), 0), Mem{Base: dst})
		t.ADDQ(Imm(4*width), dst)
		t.ADDQ(Imm(8), cell)
		t.ADDQ(Imm(4), fraction)
	})
	t.Return()
}

func trilinearRows(t *Target) {
	t.Func("trilinearRows", "func(dst, corners, along0, along1 []float32, along2 float32)")
	dst, corners, n := t.Pointer("dst"), t.Pointer("corners"), t.Len("dst")
	along0, along1, last := t.Pointer("along0"), t.Pointer("along1"), t.Float("along2")
	t.Each(n, func(at Cursor) {
		var edges [4]Vec
		row := t.Copy(corners)
		for i := range 2 * len(edges) {
			if i < len(edges) {
				edges[i] = at.Load(row)
			} else {
				edges[i-len(edges)] = interpolate(t, edges[i-len(edges)], at.Load(row), last)
			}
			t.Advance(row, n)
		}
		middle := at.Load(along1)
		low, high := interpolate(t, edges[0], edges[1], middle), interpolate(t, edges[2], edges[3], middle)
		at.Store(interpolate(t, low, high, at.Load(along0)), dst)
	})
	t.Return()
}
