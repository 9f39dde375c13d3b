package simd

// The generator reads this file for the layout of product. It must compile alone.

// product is a checked matrix product. The assembly needs at least one term in
//
//	c[i, j] = start[i, j] + Σₖ a[rows.at(i) + terms.at(k)] × b[k, j]
//
// The terms are added in order of k. Strides count elements.
type product struct {
	c, start, a, b                []float32 // an empty start stands for zeros
	cStride, startStride, bStride int
	rows, terms                   axis
	cols                          int
	relu                          bool
}

// axis gives the offsets of n rows or columns: from a table if it has one, and
// otherwise evenly spaced.
type axis struct {
	n, stride int
	table     []int32
}

func (a *axis) at(i int) int {
	if a.table != nil {
		return int(a.table[i])
	}
	return i * a.stride
}

// sparseSide is the number of terms and of columns in a block of a sparse product.
const sparseSide = 64
