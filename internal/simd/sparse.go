package simd

import "math/bits"

//go:generate go run -C gen . Sparse

// sparseRows is the height of a block of a sparse product.
const sparseRows = 256

// Sparse is the workspace that Gemm needs to skip the zeros of its left factor,
// such as a ReLU leaves. The zero value is ready for one goroutine at a time.
//
// Skipping changes no result as long as the right factor is finite.
type Sparse struct {
	left  [sparseRows * sparseSide]float32 // a block, if its terms are not side by side
	right [sparseSide * sparseSide]float32 // a block without gaps, which stays in the first-level cache
	zeros [sparseSide]float32
	marks [sparseRows]uint64 // for each row, the terms that are not zero
}

// suits reports whether p has whole blocks, and enough rows to pay for copying them.
func (s *Sparse) suits(p *product) bool {
	const leastRows = 16
	if active == AVX512 && p.terms.stride != 1 && p.cols < 2*sparseSide {
		return false // transposing the left factor would cost more than skipping saves
	}
	return s != nil && p.cols >= sparseSide && p.terms.n >= sparseSide && p.rows.n >= leastRows && p.leftIsMatrix()
}

func (s *Sparse) multiply(p *product) {
	for i := 0; i < p.rows.n; i += sparseRows {
		for k := 0; k < p.terms.n; k += sparseSide {
			block := p.block(i, sparseRows, k, sparseSide)
			if block.terms.n == sparseSide && s.mark(&block) {
				for ; block.cols >= sparseSide; block.skipColumns(sparseSide) {
					s.multiplyMarked(block)
				}
			}
			if block.cols > 0 {
				gemm(&block)
			}
		}
	}
}

// mark finds a block's terms, and reports whether they are few. A marked term
// costs more than one of a dense product, whose tiles share the right factor.
func (s *Sparse) mark(block *product) bool {
	rows := block.rows.n
	if block.terms.stride != 1 {
		Transpose(Dense(s.left[:], rows, sparseSide), Matrix{block.a, sparseSide, rows, block.terms.stride})
		block.a, block.rows.stride, block.terms.stride = s.left[:], sparseSide, 1
	}
	markNonzero(s.marks[:rows], block.a, block.rows.stride)
	terms := 0
	for _, word := range s.marks[:rows] {
		terms += bits.OnesCount64(word)
	}
	return terms <= rows*sparseSide*11/16
}

// multiplyMarked computes the first sparseSide columns of a marked block.
func (s *Sparse) multiplyMarked(block product) {
	if block.bStride != sparseSide {
		for k := range sparseSide {
			copy(s.right[k*sparseSide:][:sparseSide], block.b[k*block.bStride:])
		}
		block.b = s.right[:]
	}
	if len(block.start) == 0 {
		block.start, block.startStride = s.zeros[:], 0
	}
	gemmMarked(&block, s.marks[:block.rows.n])
}

func markNonzeroGo(marks []uint64, a []float32, stride int) {
	for i := range marks {
		marks[i] = 0
		for k, x := range a[i*stride:][:sparseSide] {
			if x != 0 {
				marks[i] |= 1 << k
			}
		}
	}
}

// gemmMarkedGo is gemmGo for a right factor of sparseSide squared, without
// gaps, and with only the marked terms of each row.
func gemmMarkedGo(p *product, marks []uint64) {
	for i, word := range marks {
		c := p.c[i*p.cStride:][:sparseSide]
		copy(c, p.start[i*p.startStride:])
		for ; word != 0; word &= word - 1 {
			k := bits.TrailingZeros64(word)
			axpyGo(c, p.b[k*sparseSide:][:sparseSide], p.a[i*p.rows.stride+k])
		}
		if p.relu {
			reluGo(c)
		}
	}
}
