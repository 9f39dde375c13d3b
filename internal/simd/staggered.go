package simd

//go:generate go run -C gen . Staggered

// Momentum does one Runge–Kutta stage of advection and diffusion, by central
// differences, for one row of the component q of the velocity (u, v). next
// receives the row; rate holds the last stage's rate of change and receives
// this one's. Both are one row long and overlap no field. The fields must
// reach one row beyond this one on either side.
func Momentum(next, rate, q, u, v []float32, row *MomentumRow) {
	n := len(next)
	if row.Back < 0 || row.Back > n || row.Start < n || row.Start+2*n > min(len(q), len(u), len(v)) ||
		min(len(rate), len(row.South), len(row.North), len(row.AlongY)) < n {
		panic("simd: Momentum reaches outside its arguments")
	}
	momentum(next, rate, q, u, v, row)
}

func momentumGo(next, rate, q, u, v []float32, row *MomentumRow) {
	n, back := len(next), row.Back
	for j := range next {
		at := row.Start + j
		here, west, east, south, north := q[at], q[at-n], q[at+n], q[at-1], q[at+1]
		fluxX := (u[at+n]+u[at+n-back])*(here+east) - (u[at]+u[at-back])*(here+west)
		fluxY := (v[at+1]+v[at+1-back])*(here+north) - (v[at]+v[at-back])*(here+south)
		change := row.West*(west-here) + row.East*(east-here) - row.AlongX*fluxX +
			row.South[j]*(south-here) + row.North[j]*(north-here) - row.AlongY[j]*fluxY
		next[j] = here + row.Now*change + row.Before*rate[j]
		rate[j] = change
	}
}

// AddDifference does dst += scale × weight × (a − b), element by element.
func AddDifference(dst, a, b, weight []float32, scale float32) {
	if min(len(a), len(b), len(weight)) < len(dst) {
		panic("simd: AddDifference has a source shorter than dst")
	}
	addDifference(dst, a, b, weight, scale)
}

func addDifferenceGo(dst, a, b, weight []float32, scale float32) {
	a, b, weight = a[:len(dst)], b[:len(dst)], weight[:len(dst)]
	for j := range dst {
		dst[j] += scale * weight[j] * (a[j] - b[j])
	}
}

// AddThenScale does dst = (dst + alpha × src) × weight, element by element.
func AddThenScale(dst, src, weight []float32, alpha float32) {
	if min(len(src), len(weight)) < len(dst) {
		panic("simd: AddThenScale has a source shorter than dst")
	}
	addThenScale(dst, src, weight, alpha)
}

func addThenScaleGo(dst, src, weight []float32, alpha float32) {
	src, weight = src[:len(dst)], weight[:len(dst)]
	for j := range dst {
		dst[j] = (dst[j] + alpha*src[j]) * weight[j]
	}
}
