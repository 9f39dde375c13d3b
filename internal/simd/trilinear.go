package simd

//go:generate go run -C gen . Trilinear

// TrilinearSlack is how many values Trilinear may overwrite beyond its results.
const TrilinearSlack = 16

// Trilinear interpolates a table at each cell, first along the last axis, and
// writes a row of dst for each. An entry of the table, like a row of dst, has
// width values, from 1 to 4. Neighbours along the three axes lie outer, middle
// and 1 entries apart. Every path gives the same bits.
func Trilinear(dst, table []float32, cells []Cell, outer, middle, width int) {
	if width < 1 || width > 4 || outer < 0 || middle < 0 || len(dst) < len(cells)*width+TrilinearSlack {
		panic("simd: Trilinear's shapes do not match")
	}
	last := len(table)/width - outer - middle - 2
	for i := range cells {
		if cells[i].First < 0 || cells[i].First > last {
			panic("simd: Trilinear has a cell outside its table")
		}
	}
	if len(cells) > 0 {
		trilinear(dst, table, cells, outer, middle, width)
	}
}

func trilinearGo(dst, table []float32, cells []Cell, outer, middle, width int) {
	for i := range cells {
		for k := range width {
			dst[i*width+k] = TrilinearAt(table[k:], &cells[i], outer, middle, width)
		}
	}
}

// TrilinearAt returns the first value that Trilinear would for one cell.
func TrilinearAt(table []float32, c *Cell, outer, middle, width int) float32 {
	edge := func(entry int) float32 { return between(table[entry*width], table[entry*width+width], c.Along[2]) }
	low := between(edge(c.First), edge(c.First+middle), c.Along[1])
	high := between(edge(c.First+outer), edge(c.First+outer+middle), c.Along[1])
	return between(low, high, c.Along[0])
}

// TrilinearRows is Trilinear for cells whose corners have been gathered, and which
// share their fraction along the last axis. corners holds eight rows as long as
// dst, ordered by the last axis, then the outer and then the middle one.
func TrilinearRows(dst, corners, alongOuter, alongMiddle []float32, alongLast float32) {
	trilinearRows(dst, first(corners, 8*len(dst)), first(alongOuter, len(dst)), first(alongMiddle, len(dst)), alongLast)
}

func trilinearRowsGo(dst, corners, alongOuter, alongMiddle []float32, alongLast float32) {
	n := len(dst)
	for i := range dst {
		edge := func(row int) float32 { return between(corners[row*n+i], corners[(row+4)*n+i], alongLast) }
		dst[i] = between(between(edge(0), edge(1), alongMiddle[i]), between(edge(2), edge(3), alongMiddle[i]), alongOuter[i])
	}
}

// between rounds the product, so that no compiler fuses it with the sum.
func between(a, b, along float32) float32 { return a + float32(along*(b-a)) }
