package main

import "strings"

// panel is a strip of columns of the result. It is covered from top to bottom
// by tiles, each of which is summed in registers.
type panel struct {
	vectors int   // width
	masked  bool  // the last vector may be partly outside the matrix
	heights []int // of the tiles, tallest first, ending in 1
	maxRows int   // if not 0, taller results do not use this panel
}

// panels lists the shapes to try, widest first. A tile needs eight or more sums
// to hide the latency of multiply-adds, so narrow tiles are tall, and results
// of a row or two get a wide one.
func panels(t *Target) []panel {
	usual, tall := []int{6, 4, 2, 1}, []int{8, 4, 1}
	if t.Wide() {
		return []panel{
			{vectors: 8, heights: []int{1}, maxRows: 1},
			{vectors: 4, masked: true, heights: usual},
			{vectors: 3, masked: true, heights: usual},
			{vectors: 2, masked: true, heights: usual},
			{vectors: 1, masked: true, heights: tall},
		}
	}
	if t.NEON() {
		// Up to four multiply-adds start in a cycle, so sixteen sums are better.
		// A masked vector is moved a lane at a time.
		return []panel{
			{vectors: 16, heights: []int{1}, maxRows: 1},
			{vectors: 8, heights: []int{2, 1}, maxRows: 3},
			{vectors: 4, heights: usual},
			{vectors: 2, heights: tall},
			{vectors: 2, masked: true, heights: tall},
			{vectors: 1, heights: tall},
			{vectors: 1, masked: true, heights: tall},
		}
	}
	// Masks cost time on AVX2, so whole vectors have panels of their own.
	return []panel{
		{vectors: 8, heights: []int{1}, maxRows: 3},
		{vectors: 2, heights: usual},
		{vectors: 2, masked: true, heights: usual},
		{vectors: 1, heights: tall},
		{vectors: 1, masked: true, heights: tall},
	}
}

// gemm is the state of the routine. The inner loop needs nearly every general
// register, so the position in the result is kept on the stack.
type gemm struct {
	*Target
	row, col Mem // of the current tile's corner
}

// Gemm describes the kernel of gemm.go.
func (Families) Gemm(t *Target) {
	t.Types("product.go")
	t.Func("gemm", "func(p *product)")
	g := gemm{t, t.AllocLocal(8), t.AllocLocal(8)}
	next := t.NewLabel("panel")
	t.MOVQ(Imm(0), g.col)
	t.Mark(next)
	for _, shape := range panels(t) {
		unfit := t.NewLabel("unfit")
		mask := g.choose(shape, unfit)
		g.cover(shape, mask)
		t.ADDQ(Imm(shape.vectors*t.Lanes), g.col)
		t.JMP(next)
		t.Mark(unfit)
	}
	t.Return()
}

// product returns a function that finds the fields of the argument. A slice
// stands for its pointer, unless ".len" follows.
func (g gemm) product() func(path string) Mem {
	p := g.Param("p").Dereference(g.Int("p"))
	return func(path string) Mem {
		field := p
		for name := range strings.SplitSeq(path, ".") {
			if name == "len" {
				return Address(field.Len())
			}
			field = field.Field(name)
		}
		if base, err := field.Base().Resolve(); err == nil {
			return base.Addr
		}
		return Address(field)
	}
}

// choose jumps to unfit unless the panel suits the columns that are left, and
// returns the mask of its last vector.
func (g gemm) choose(shape panel, unfit Op) Mask {
	p := g.product()
	if shape.maxRows > 0 {
		g.CMPQ(p("rows.n"), Imm(shape.maxRows))
		g.JG(unfit)
	}
	inLast := g.Copy(p("cols"))
	g.SUBQ(g.col, inLast)
	g.SUBQ(Imm((shape.vectors-1)*g.Lanes), inLast)
	if !shape.masked {
		g.CMPQ(inLast, Imm(g.Lanes))
		g.JL(unfit)
		return nil
	}
	g.JLE(unfit)
	lanes := g.Copy(Imm(g.Lanes))
	g.CMPQ(inLast, lanes)
	g.CMOVQLT(inLast, lanes)
	return g.FirstLanes(lanes)
}

// cover computes a panel, with the tallest tile that fits at each row.
func (g gemm) cover(shape panel, mask Mask) {
	g.MOVQ(Imm(0), g.row)
	for _, height := range shape.heights {
		again, short := g.NewLabel("tile"), g.NewLabel("short")
		g.Mark(again)
		end := g.Copy(g.row)
		g.ADDQ(Imm(height), end)
		g.CMPQ(end, g.product()("rows.n"))
		g.JG(short)
		tile := newTile(g, height, shape.vectors, mask)
		tile.start()
		tile.sum()
		tile.finish()
		g.ADDQ(Imm(height), g.row)
		g.JMP(again)
		g.Mark(short)
	}
}
