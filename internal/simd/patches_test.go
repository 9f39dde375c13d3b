package simd

import "testing"

var windows = []Window{
	{Height: 8, Width: 8, Channels: 1, Size: 4, Stride: 4},
	{Height: 7, Width: 10, Channels: 3, Size: 3, Stride: 2},
	{Height: 5, Width: 4, Channels: 8, Size: 3, Stride: 1},
	{Height: 6, Width: 6, Channels: 2, Size: 1, Stride: 4},
	{Height: 2, Width: 2, Channels: 1, Size: 2, Stride: 1},
}

// patchIndices lists where each element of the matrix of patches lies.
func patchIndices(w Window, images Matrix) (indices []int) {
	for image := range images.Rows {
		for y := range w.Height - w.Size + 1 {
			for x := range w.Width - w.Size + 1 {
				if y%w.Stride != 0 && y+w.Size != w.Height || x%w.Stride != 0 && x+w.Size != w.Width {
					continue
				}
				for cell := range w.Size * w.Size {
					for channel := range w.Channels {
						pixel := (y+cell/w.Size)*w.Width + x + cell%w.Size
						indices = append(indices, image*images.Stride+pixel*w.Channels+channel)
					}
				}
			}
		}
	}
	return indices
}

func TestPatchesMultiplyLikeTheirCopy(t *testing.T) {
	for _, w := range windows {
		for _, cols := range []int{1, 8, 13, 16, 29, 40, 64, 130} {
			onEveryPath(t, cols, 0, func(a *arena) (got []float32, want []float64) {
				images := a.matrix(1+a.rng.IntN(3), w.Height*w.Width*w.Channels, 3)
				var values []float32
				for _, at := range patchIndices(w, images) {
					values = append(values, images.Data[at])
				}
				size := w.Size * w.Size * w.Channels
				copied := Dense(values, len(values)/size, size).View()
				inPlace := NewPatches(w, images.Stride, 4).View(images.Data, images.Rows)
				for range 2 {
					b, c := a.matrix(copied.cols.n, cols, 0), a.matrix(copied.rows.n, cols, 0)
					Gemm(c, inPlace, b, Fused{})
					got = append(got, c.Data...)
					Gemm(c, copied, b, Fused{})
					want = append(want, float64s(c.Data)...)
					copied, inPlace = copied.T(), inPlace.T()
				}
				return got, want
			})
		}
	}
}

func TestScatterAddsWhereViewReads(t *testing.T) {
	for i, w := range windows {
		onEveryPath(t, i, 0, func(a *arena) ([]float32, []float64) {
			images := a.matrix(3, w.Height*w.Width*w.Channels, 3)
			indices := patchIndices(w, images)
			src, want := a.slice(len(indices)), images
			want.Data = append([]float32(nil), images.Data...)
			for i, at := range indices {
				want.Data[at] += src[i]
			}
			NewPatches(w, images.Stride, 4).Scatter(images.Data, src, images.Rows)
			return elements(images), float64s(elements(want))
		})
	}
}
