package simd

//go:generate go run -C gen . Trilinear

// TrilinearSlack is how many values Trilinear may overwrite beyond its results.
const TrilinearSlack = 3

// Trilinear interpolates a table at the first n cells, and writes a row of dst for each. An entry of the table, like a
// row of dst, has width values: 1 or 2. Neighbours along the three axes lie stride0, 1 and stride2 entries apart. It
// interpolates along axis 2 first and along axis 0 last, and every path gives the same bits.
func Trilinear(dst, table []float32, cells *Cells, n, stride0, stride2, width int) {
	if width < 1 || width > 2 || stride0 < 0 || stride2 < 0 || len(dst) < n*width+TrilinearSlack {
		panic("simd: Trilinear's shapes do not match")
	}
	last, outside := len(table)>>(width-1)-stride0-stride2-2, 0
	for _, first := range cells.First[:n] {
		outside |= first | (last - first)
	}
	switch {
	case outside < 0:
		panic("simd: Trilinear has a cell outside its table")
	case n == 0:
	case width == 1:
		trilinear1(dst, table, cells, n, stride0, stride2)
	default:
		trilinear2(dst, table, cells, n, stride0, stride2)
	}
}

// At returns one of the cells.
func (c *Cells) At(i int) Cell {
	return Cell{c.First[i], [...]float32{c.Along[0][i], c.Along[1][i], c.Along[2][i]}}
}

func trilinear1Go(dst, table []float32, cells *Cells, n, stride0, stride2 int) {
	for i := range n {
		dst[i] = TrilinearAt(table, new(cells.At(i)), stride0, stride2, 1)
	}
}

func trilinear2Go(dst, table []float32, cells *Cells, n, stride0, stride2 int) {
	for i := range 2 * n {
		dst[i] = TrilinearAt(table[i%2:], new(cells.At(i/2)), stride0, stride2, 2)
	}
}

// TrilinearAt returns the first value that Trilinear would for one cell.
func TrilinearAt(table []float32, c *Cell, stride0, stride2, width int) float32 {
	edge := func(at int) float32 { return interpolate(table[at*width], table[(at+stride2)*width], c.Along[2]) }
	low := interpolate(edge(c.First), edge(c.First+1), c.Along[1])
	high := interpolate(edge(c.First+stride0), edge(c.First+stride0+1), c.Along[1])
	return interpolate(low, high, c.Along[0])
}

// TrilinearRows is Trilinear for cells whose corners have been gathered, and which share their fraction along
// axis 2. corners holds eight rows as long as dst, ordered by axis 2, then axis 0 and then axis 1.
func TrilinearRows(dst, corners, along0, along1 []float32, along2 float32) {
	trilinearRows(dst, first(corners, 8*len(dst)), first(along0, len(dst)), first(along1, len(dst)), along2)
}

func trilinearRowsGo(dst, corners, along0, along1 []float32, along2 float32) {
	n := len(dst)
	for i := range dst {
		edge := func(row int) float32 { return interpolate(corners[row*n+i], corners[(row+4)*n+i], along2) }
		dst[i] = interpolate(interpolate(edge(0), edge(1), along1[i]), interpolate(edge(2), edge(3), along1[i]), along0[i])
	}
}

// interpolate interpolates linearly. It rounds the product, so that no compiler fuses it with the sum.
func interpolate(a, b, along float32) float32 { return a + float32(along*(b-a)) }
