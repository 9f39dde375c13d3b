package simd

//go:generate go run -C gen . Transpose

// transposeBlock is the side of the squares that transposeBlocks moves.
const transposeBlock = 8

// Transpose sets dst to the transpose of src. They must not overlap.
func Transpose(dst, src Matrix) {
	dst.check()
	src.check()
	if dst.Rows != src.Cols || dst.Cols != src.Rows {
		panic("simd: Transpose's shapes do not match")
	}
	for j := 0; j < src.Cols && src.Rows > 0; j += transposeBlock {
		to, from := dst.Data[j*dst.Stride:], src.Data[j:]
		if cols := min(transposeBlock, src.Cols-j); min(cols, src.Rows) < transposeBlock {
			transposeGo(to, from, dst.Stride, src.Stride, src.Rows, cols)
			continue
		}
		transposeBlocks(to, from, dst.Stride, src.Stride, src.Rows/transposeBlock)
		if last := src.Rows - transposeBlock; last%transposeBlock != 0 { // this square overlaps the one before
			transposeBlocks(to[last:], from[last*src.Stride:], dst.Stride, src.Stride, 1)
		}
	}
}

// transposeBlocksGo moves a column of squares to a row of squares.
func transposeBlocksGo(dst, src []float32, dstStride, srcStride, blocks int) {
	transposeGo(dst, src, dstStride, srcStride, blocks*transposeBlock, transposeBlock)
}

func transposeGo(dst, src []float32, dstStride, srcStride, rows, cols int) {
	if rows < cols { // the inner loop takes the longer side
		for i := range rows {
			for j, value := range src[i*srcStride:][:cols] {
				dst[j*dstStride+i] = value
			}
		}
		return
	}
	for j := range cols {
		row := dst[j*dstStride:][:rows]
		for i := range row {
			row[i] = src[i*srcStride+j]
		}
	}
}
