package simd

import "testing"

func TestTrilinear(t *testing.T) {
	const nx, ny, nz = 3, 4, 5
	for round := range 4 * (MaxCells + 1) {
		n := round / 4
		strides := [3]int{ny, 1, nx * ny}
		onEveryPath(t, round, 1e-6, func(a *arena) ([]float32, []float64) {
			width, cells := 1+round%2, new(Cells)
			table, dst, want := a.slice(nx*ny*nz*width), a.slice(n*width+TrilinearSlack), make([]float64, n*width)
			for i := range n {
				var c Cell
				c.First = a.rng.IntN(nx-1)*strides[0] + a.rng.IntN(ny-1)*strides[1] + a.rng.IntN(nz-1)*strides[2]
				c.Along = [3]float32{a.rng.Float32(), a.rng.Float32(), a.rng.Float32()}
				cells.First[i] = c.First
				for axis, along := range c.Along {
					cells.Along[axis][i] = along
				}
				for corner := range 8 {
					at, weight := c.First, 1.0
					for axis, stride := range strides {
						along := float64(c.Along[axis])
						if corner>>axis&1 == 1 {
							at, weight = at+stride, weight*along
						} else {
							weight *= 1 - along
						}
					}
					for k := range width {
						want[i*width+k] += weight * float64(table[at*width+k])
					}
				}
			}
			Trilinear(dst, table, cells, n, strides[0], strides[2], width)
			return dst[:n*width], want
		})
	}
}

func TestTrilinearRows(t *testing.T) {
	for n := range 50 {
		onEveryPath(t, n, 1e-5, func(a *arena) ([]float32, []float64) {
			dst, corners, outer, middle, want := a.slice(n), a.slice(8*n), a.slice(n), a.slice(n), make([]float64, n)
			for i, value := range corners {
				weight := float64(value)
				for axis, along := range float64s([]float32{middle[i%n], outer[i%n], 0.25}) {
					weight *= [...]float64{1 - along, along}[i/n>>axis&1]
				}
				want[i%n] += weight
			}
			TrilinearRows(dst, corners, outer, middle, 0.25)
			return dst, want
		})
	}
}

func TestTrilinearRefusesACellOutsideItsTable(t *testing.T) {
	// The table holds one cell.
	read := func(first int) func() {
		return func() {
			Trilinear(make([]float32, 32), make([]float32, 16), &Cells{First: [MaxCells]int{first}}, 1, 2, 4, 2)
		}
	}
	read(0)()
	wantPanics(t, map[string]func(){"before": read(-1), "after": read(1)})
}
