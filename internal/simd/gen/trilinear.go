package main

// Trilinear describes the kernels of trilinear.go.
func (Families) Trilinear(t *Target) {
	trilinearCells(t)
	trilinearRows(t)
}

func interpolate(t *Target, a, b, along Vec) Vec { return t.Add(a, t.Mul(along, t.Sub(b, a))) }

// beyond returns a new pointer, n values past at.
func beyond(t *Target, at, n Reg) Reg {
	next := t.GP64()
	t.LEAQ(Mem{Base: at, Index: n, Scale: 4}, next)
	return next
}

// trilinearCells keeps an entry's values in one vector. It stores the whole
// vector, because a masked store is slow.
func trilinearCells(t *Target) {
	const alongOffset, cellBytes = 8, 24 // the layout of Cell
	t.Types("cell.go")
	t.Func("trilinear", "func(dst, table []float32, cells []Cell, outer, middle, width int)")
	dst, table, cell := t.Pointer("dst"), t.Pointer("table"), t.Pointer("cells")
	outer, middle, width := t.Int("outer"), t.Int("middle"), t.Int("width")
	t.IMULQ(width, outer)
	t.IMULQ(width, middle)
	entry := t.FirstLanes(width)
	t.Repeat(t.Len("cells"), func() {
		var along [3]Vec
		for axis := range along {
			along[axis] = t.Broadcast(Mem{Base: cell, Disp: alongOffset + 4*axis})
		}
		lerp := func(a, b Vec, axis int) Vec { return interpolate(t, a, b, along[axis]) }
		edge := func(at Reg) Vec {
			return lerp(t.Load(Mem{Base: at}, entry), t.Load(Mem{Base: at, Index: width, Scale: 4}, entry), 2)
		}
		face := func(at Reg) Vec { return lerp(edge(at), edge(beyond(t, at, middle)), 1) }
		offset := t.Copy(Mem{Base: cell})
		t.IMULQ(width, offset)
		first := beyond(t, table, offset)
		t.Store(lerp(face(first), face(beyond(t, first, outer)), 0), Mem{Base: dst}, nil)
		t.Advance(dst, width)
		t.ADDQ(Imm(cellBytes), cell)
	})
	t.Return()
}

func trilinearRows(t *Target) {
	t.Func("trilinearRows", "func(dst, corners, alongOuter, alongMiddle []float32, alongLast float32)")
	dst, corners, n := t.Pointer("dst"), t.Pointer("corners"), t.Len("dst")
	alongOuter, alongMiddle, last := t.Pointer("alongOuter"), t.Pointer("alongMiddle"), t.Float("alongLast")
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
		middle := at.Load(alongMiddle)
		low, high := interpolate(t, edges[0], edges[1], middle), interpolate(t, edges[2], edges[3], middle)
		at.Store(interpolate(t, low, high, at.Load(alongOuter)), dst)
	})
	t.Return()
}
