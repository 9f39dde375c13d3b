package simd

//go:generate go run -C gen . Jet

// JetBlocks is the number of equal blocks in a jet: values, their derivatives
// along x, y and t, and their Laplacians in x and y.
const JetBlocks = 5

// TanhJet sets out to the jet of tanh of the jet in. They must not overlap.
func TanhJet(out, in []float32) {
	n := len(out) / JetBlocks
	Tanh(out[:n], first(in, len(out)))
	tanhJet(out, in, n)
}

func tanhJetGo(out, in []float32, n int) {
	for i, y := range out[:n] {
		slope, alongX, alongY := 1-y*y, in[n+i], in[2*n+i]
		out[n+i], out[2*n+i], out[3*n+i] = slope*alongX, slope*alongY, slope*in[3*n+i]
		out[4*n+i] = slope * (in[4*n+i] - 2*y*(alongX*alongX+alongY*alongY))
	}
}

// TanhJetGrad carries a gradient back through TanhJet(out, in), in place.
func TanhJetGrad(grad, out, in []float32) {
	tanhJetGrad(grad, first(out, len(grad)), first(in, len(grad)), len(grad)/JetBlocks)
}

func tanhJetGradGo(grad, out, in []float32, n int) {
	for i, y := range out[:n] {
		slope, alongX, alongY := 1-y*y, in[n+i], in[2*n+i]
		gradX, gradY, gradT, gradLaplacian := grad[n+i], grad[2*n+i], grad[3*n+i], grad[4*n+i]
		sum := gradX*alongX + gradY*alongY + gradT*in[3*n+i] + gradLaplacian*in[4*n+i]
		grad[i] = slope * (grad[i] - 2*y*sum - 2*(1-3*y*y)*(alongX*alongX+alongY*alongY)*gradLaplacian)
		grad[n+i] = slope * (gradX - 4*y*gradLaplacian*alongX)
		grad[2*n+i] = slope * (gradY - 4*y*gradLaplacian*alongY)
		grad[3*n+i], grad[4*n+i] = slope*gradT, slope*gradLaplacian
	}
}
