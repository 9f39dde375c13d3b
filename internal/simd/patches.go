package simd

import "math"

//go:generate go run -C gen . Patches

// Window describes a square window that slides over images without leaving
// them. Its last stride along an axis is cut short where that is needed to end
// on the edge. An image is stored by row, then column, then channel.
type Window struct {
	Height, Width, Channels int // of an image
	Size, Stride            int
}

// Positions returns the number of places that the window takes along each axis.
func (w Window) Positions() (down, across int) {
	return (w.Height-w.Size+w.Stride-1)/w.Stride + 1, (w.Width-w.Size+w.Stride-1)/w.Stride + 1
}

// Patches lets a product read a batch of images as a matrix, without copying
// them. The matrix has a row per image and position, and a column per value in
// the window, both in the order of storage. Patches never changes once made.
type Patches struct {
	corners     []int32 // offset of each row
	values      []int32 // offset of each column
	positions   int     // rows per image
	lines, line int     // a window is lines runs of line values
	lineStride  int
	imageStride int
	imageSize   int
}

// NewPatches prepares for up to maxImages images that start imageStride apart.
func NewPatches(w Window, imageStride, maxImages int) *Patches {
	if min(w.Channels, w.Size, w.Stride, maxImages) < 1 || w.Size > min(w.Height, w.Width) ||
		float64(w.Height)*float64(w.Width)*float64(w.Channels) > float64(imageStride) ||
		imageStride > math.MaxInt32/maxImages {
		panic("simd: impossible window or batch")
	}
	down, across := w.Positions()
	p := &Patches{
		positions: down * across, lines: w.Size, line: w.Size * w.Channels, lineStride: w.Width * w.Channels,
		imageStride: imageStride, imageSize: w.Height * w.Width * w.Channels,
	}
	for row := range maxImages * p.positions {
		y, x := min(row/across%down*w.Stride, w.Height-w.Size), min(row%across*w.Stride, w.Width-w.Size)
		p.corners = append(p.corners, int32(row/p.positions*imageStride+(y*w.Width+x)*w.Channels))
	}
	for col := range p.lines * p.line {
		p.values = append(p.values, int32(col/p.line*p.lineStride+col%p.line))
	}
	return p
}

// View returns the patches of the first n images in data.
func (p *Patches) View(data []float32, n int) View {
	if n < 0 || n > len(p.corners)/p.positions || n > 0 && (n-1)*p.imageStride+p.imageSize > len(data) {
		panic("simd: images do not fit their data or their patches")
	}
	rows := n * p.positions
	return View{data, axis{n: rows, table: p.corners[:rows]}, axis{n: len(p.values), table: p.values}}
}

// Scatter is the adjoint of View: it adds each element of the dense matrix src,
// row by row, to the place in the n images where View would read it.
func (p *Patches) Scatter(images, src []float32, n int) {
	rows := p.View(images, n).rows
	if rows.n > 0 {
		scatter(images, first(src, rows.n*len(p.values)), rows.table, p.lines, p.line, p.lineStride)
	}
}

func scatterGo(dst, src []float32, corners []int32, lines, line, lineStride int) {
	for _, corner := range corners {
		for y := range lines {
			axpyGo(dst[int(corner)+y*lineStride:], src[:line], 1)
			src = src[line:]
		}
	}
}
