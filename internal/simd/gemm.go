package simd

//go:generate go run -C gen . Gemm

// Fused is the work that Gemm does along with the product.
type Fused struct {
	Bias       []float32 // each row starts from this, if not nil
	Accumulate bool      // each row starts from its contents; excludes Bias
	ReLU       bool      // negative results become zero
	Sparse     *Sparse   // if not nil, a's zeros are skipped where that pays
}

// Gemm does c = a × b. c must not overlap a or b.
//
// Each element is summed in order, from its starting value through the first
// term to the last. It therefore does not depend on the other rows and columns
// or on its place among them, and cutting a product into several along the
// inner dimension, with Accumulate, changes no bit.
func Gemm(c Matrix, a View, b Matrix, with Fused) {
	p := newProduct(&c, &a, &b, &with)
	switch {
	case c.Rows == 0 || c.Cols == 0:
	case b.Rows == 0:
		gemmGo(&p)
	case with.Sparse.suits(&p):
		with.Sparse.multiply(&p)
	default:
		multiply(&p)
	}
}

// newProduct checks Gemm's arguments.
func newProduct(c *Matrix, a *View, b *Matrix, with *Fused) (p product) {
	c.check()
	b.check()
	if a.rows.n != c.Rows || a.cols.n != b.Rows || b.Cols != c.Cols {
		panic("simd: Gemm's shapes do not match")
	}
	p.c, p.cStride, p.cols, p.relu = c.Data, c.Stride, c.Cols, with.ReLU
	p.a, p.rows, p.terms = a.data, a.rows, a.cols
	p.b, p.bStride = b.Data, b.Stride
	switch {
	case with.Bias != nil && with.Accumulate:
		panic("simd: Gemm cannot start from both a bias and its destination")
	case with.Bias != nil:
		p.start = first(with.Bias, c.Cols)
	case with.Accumulate:
		p.start, p.startStride = c.Data, c.Stride
	}
	return p
}

// ColumnSums sets dst to the sum of m's rows, added in order.
func ColumnSums(dst []float32, m Matrix) {
	ones := View{[]float32{1}, axis{n: 1}, axis{n: m.Rows}}
	Gemm(Dense(dst, 1, m.Cols), ones, m, Fused{})
}

func gemmGo(p *product) {
	for i := range p.rows.n {
		c, a := p.c[i*p.cStride:][:p.cols], p.rows.at(i)
		if len(p.start) == 0 {
			clear(c)
		} else {
			copy(c, p.start[i*p.startStride:])
		}
		term := func(k int) (float32, []float32) { return p.a[a+p.terms.at(k)], p.b[k*p.bStride:][:len(c)] }
		k := 0
		for ; k+4 <= p.terms.n; k += 4 {
			a0, b0 := term(k)
			a1, b1 := term(k + 1)
			a2, b2 := term(k + 2)
			a3, b3 := term(k + 3)
			for j := range c {
				c[j] = c[j] + a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
			}
		}
		for ; k < p.terms.n; k++ {
			a0, b0 := term(k)
			axpyGo(c, b0, a0)
		}
		if p.relu {
			reluGo(c)
		}
	}
}

func reluGo(x []float32) {
	for i, value := range x {
		x[i] = max(value, 0)
	}
}
