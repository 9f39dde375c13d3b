package simd

// Matrix is a row-major view: element (i, j) is Data[i×Stride + j].
type Matrix struct {
	Data               []float32
	Rows, Cols, Stride int
}

// Dense views data as a matrix whose rows follow one another without gaps.
func Dense(data []float32, rows, cols int) Matrix { return Matrix{data, rows, cols, cols} }

// Columns views n columns of m, starting at column from.
func (m Matrix) Columns(from, n int) Matrix {
	if from < 0 || n < 0 || from+n > m.Cols {
		panic("simd: columns outside the matrix")
	}
	return Matrix{m.Data[min(from, len(m.Data)):], m.Rows, n, m.Stride}
}

// Row returns row i.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// check panics unless every element lies in Data and rows do not overlap.
func (m *Matrix) check() {
	const limit = 1<<31 - 1 // keeps the product below from overflowing
	if uint(m.Rows) > limit || uint(m.Stride) > limit || uint(m.Cols) > uint(m.Stride) ||
		m.Rows > 0 && m.Cols > 0 && int64(m.Rows-1)*int64(m.Stride)+int64(m.Cols) > int64(len(m.Data)) {
		panic("simd: matrix does not fit its data")
	}
}

// View is the left factor of a product: a matrix, the patches of a batch of
// images, or the transpose of either, read in place. Every element of a View
// lies within its data.
type View struct {
	data       []float32
	rows, cols axis
}

// View returns m as a left factor.
func (m Matrix) View() View {
	m.check()
	return View{m.Data, axis{n: m.Rows, stride: m.Stride}, axis{n: m.Cols, stride: 1}}
}

// T returns the transpose of v.
func (v View) T() View { return View{v.data, v.cols, v.rows} }
