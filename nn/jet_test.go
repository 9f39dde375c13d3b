package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// jetFixture returns a network of x, y and t, and the jet of its inputs at some points.
func jetFixture(t *testing.T, points int, hidden ...int) (*Net, []float32, *rand.Rand) {
	net, err := New(Arch{Inputs: 3, Hidden: hidden, Outputs: 2, Activation: Tanh})
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range net.Params() {
		net.Params()[i] = rng.Float32() - 0.5
	}
	jet := make([]float32, JetBlocks*points*3)
	for i := range 3 * points {
		jet[i], jet[(1+i%3)*3*points+i] = 2*rng.Float32()-1, 1
	}
	return net, jet, rng
}

func TestJetMatchesDifferences(t *testing.T) {
	const points, h = 7, 0.03
	net, input, _ := jetFixture(t, points, 19, 11)
	jet := net.NewJetWorkspace(points+2).Forward(input, points)
	shifted := func(axis int, by float32) []float32 {
		x := slices.Clone(input[:3*points])
		for point := range points {
			x[3*point+axis] += by
		}
		return net.NewWorkspace(points).Forward(x, points)
	}
	for i, value := range shifted(0, 0) {
		want := [JetBlocks]float32{value}
		for axis := range 3 {
			above, below := shifted(axis, h)[i], shifted(axis, -h)[i]
			want[1+axis] = (above - below) / (2 * h)
			if axis < 2 {
				want[4] += (above - 2*value + below) / (h * h)
			}
		}
		for block := range want {
			if got := jet[block*2*points+i]; math.Abs(float64(got-want[block])) > 1e-3 {
				t.Errorf("block %d of output %d is %v, want %v", block, i, got, want[block])
			}
		}
	}
}

func TestJetGradientMatchesDifferences(t *testing.T) {
	const points, h = 5, 0.01
	net, input, rng := jetFixture(t, points, 9, 6)
	workspace := net.NewJetWorkspace(points)
	dy, grad := make([]float32, JetBlocks*points*2), make([]float32, len(net.Params()))
	for i := range dy {
		dy[i] = rng.Float32() - 0.5
	}
	loss := func() (sum float64) {
		for i, y := range workspace.Forward(input, points) {
			sum += float64(dy[i]) * float64(y)
		}
		return sum
	}
	loss()
	workspace.Backward(dy, grad)
	for i, param := range net.Params() {
		net.Params()[i] = param + h
		above := loss()
		net.Params()[i] = param - h
		want := (above - loss()) / (2 * h)
		net.Params()[i] = param
		if math.Abs(float64(grad[i])-want) > 3e-4 {
			t.Errorf("gradient %d is %v, want %v", i, grad[i], want)
		}
	}
}

func TestChainIsBackwardAndInputGrad(t *testing.T) {
	for _, hidden := range [][]int{nil, {9, 6}} {
		net, x, _ := jetFixture(t, 4, hidden...)
		workspace, dy := net.NewWorkspace(4), x[:8]
		got, want := make([]float32, len(net.Params())), make([]float32, len(net.Params()))
		workspace.Forward(x, 4)
		workspace.Backward(dy, want)
		all := slices.Clone(workspace.InputGrad(dy, net.arch.Inputs))
		leading := workspace.Chain(dy, got, 2)
		if !slices.Equal(got, want) || !slices.Equal(leading[6:], all[9:11]) {
			t.Errorf("with hidden layers %v, Chain disagrees", hidden)
		}
	}
}

func TestASteadyJetSkipsOnlyZeros(t *testing.T) {
	const points = 6
	net, input, rng := jetFixture(t, points, 9, 17)
	dy := normals(rng, JetBlocks*points*2)
	pass := func(w *JetWorkspace) []float32 {
		jet, grad := w.Forward(input, points), make([]float32, len(net.Params()))
		w.Backward(dy, grad)
		return slices.Concat(jet, grad)
	}
	workspace := net.NewJetWorkspace(points)
	pass(workspace) // so that the block holds something
	clear(input[3*3*points:][:3*points])
	workspace.Steady = true
	if got, want := pass(workspace), pass(net.NewJetWorkspace(points)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
