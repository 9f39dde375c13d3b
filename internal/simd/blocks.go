package simd

// The functions here cut a product into pieces that suit the kernel. Each
// element still gets its terms in order, so none of them changes a bit.

// Blocks of this size keep the left factor in the second-level cache and a
// panel of the right one in the first.
const blockRows, blockTerms = 120, 256

// multiply computes p, which has at least one term.
func multiply(p *product) {
	const cached = 1 << 15 // values of a left factor that needs no blocks
	switch {
	case p.cols <= narrowCols && p.rows.n >= narrowBlock/2 && p.terms.n >= narrowBlock/2 && p.leftIsMatrix():
		multiplyNarrow(p)
	case p.rows.n*p.terms.n <= cached:
		gemm(p)
	default:
		multiplyBlocks(p)
	}
}

// leftIsMatrix reports whether the left factor is a matrix or its transpose.
func (p *product) leftIsMatrix() bool { return p.rows.stride == 1 || p.terms.stride == 1 }

// cut returns up to n of an axis's offsets, and the data that they count from.
func (a axis) cut(data []float32, from, n int) (axis, []float32) {
	a.n = min(n, a.n-from)
	if a.table != nil {
		a.table = a.table[from:]
		return a, data
	}
	return a, data[from*a.stride:]
}

// partSize returns the size of equal parts that cover n, none much above size.
func partSize(n, size int) int {
	parts := max(1, (n+size/2)/size)
	return (n + parts - 1) / parts
}

// block returns the part of p with up to that many rows from row i, and terms
// from term k. It goes on from the sums that the terms before k left in c.
func (p *product) block(i, rows, k, terms int) product {
	block := *p
	block.rows, block.a = p.rows.cut(p.a, i, rows)
	block.terms, block.a = p.terms.cut(block.a, k, terms)
	block.b, block.c = p.b[k*p.bStride:], p.c[i*p.cStride:]
	block.relu = p.relu && k+terms >= p.terms.n
	if k > 0 {
		block.start, block.startStride = block.c, p.cStride
	} else if len(p.start) > 0 {
		block.start = p.start[i*p.startStride:]
	}
	return block
}

// skipColumns drops the first n columns of the result.
func (p *product) skipColumns(n int) {
	p.b, p.c, p.cols = p.b[n:], p.c[n:], p.cols-n
	if len(p.start) > 0 {
		p.start = p.start[n:]
	}
}

func multiplyBlocks(p *product) {
	terms := partSize(p.terms.n, blockTerms)
	for i := 0; i < p.rows.n; i += blockRows {
		for k := 0; k < p.terms.n; k += terms {
			block := p.block(i, blockRows, k, terms)
			gemm(&block)
		}
	}
}

// A result of up to narrowCols columns would leave most lanes idle. Its
// transpose is computed instead, narrowBlock rows and terms at a time.
const narrowCols, narrowBlock = 2, 64

func multiplyNarrow(p *product) {
	var sums [narrowCols * narrowBlock]float32
	var scratch []float32
	if p.rows.stride != 1 {
		var block [narrowBlock * narrowBlock]float32
		scratch = block[:]
	}
	for i := 0; i < p.rows.n; i += narrowBlock {
		rows, a := p.rows.cut(p.a, i, narrowBlock)
		if len(p.start) > 0 {
			transposeGo(sums[:], p.start[i*p.startStride:], narrowBlock, p.startStride, rows.n, p.cols)
		} else {
			clear(sums[:])
		}
		for k := 0; k < p.terms.n; k += narrowBlock {
			terms, a := p.terms.cut(a, k, narrowBlock)
			right := Matrix{a, terms.n, rows.n, terms.stride}
			if rows.stride != 1 {
				right = Matrix{scratch, terms.n, rows.n, narrowBlock}
				Transpose(right, Matrix{a, rows.n, terms.n, rows.stride})
			}
			gemm(&product{
				c: sums[:], cStride: narrowBlock, start: sums[:], startStride: narrowBlock,
				a: p.b[k*p.bStride:], rows: axis{n: p.cols, stride: 1}, terms: axis{n: terms.n, stride: p.bStride},
				b: right.Data, bStride: right.Stride, cols: rows.n, relu: p.relu && k+terms.n == p.terms.n,
			})
		}
		transposeGo(p.c[i*p.cStride:], sums[:], p.cStride, narrowBlock, p.cols, rows.n)
	}
}
