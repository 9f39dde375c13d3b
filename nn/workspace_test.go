package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/wakegym/wakegym/internal/simd"
)

// archs are small networks that between them reach every branch of a workspace.
var archs = map[string]Arch{
	"linear": {Inputs: 3, Outputs: 2, Activation: Tanh},
	"tanh":   {Inputs: 4, Hidden: []int{19, 8}, Outputs: 2, Activation: Tanh},
	"relu":   {Inputs: 5, Hidden: []int{33, 7}, Outputs: 1, Activation: ReLU},
	"image amid other inputs": {
		Inputs: 9*11 + 3, Hidden: []int{6}, Outputs: 2, Activation: Tanh,
		Image: &Image{Offset: 2, Height: 9, Width: 11, Convs: []Conv{{3, 3, 2}, {5, 2, 1}, {2, 2, 3}}},
	},
	"image alone": {
		Inputs: 8 * 8, Outputs: 3, Activation: ReLU,
		Image: &Image{Height: 8, Width: 8, Convs: []Conv{{8, 2, 2}, {4, 3, 1}}},
	},
}

func normals(rng *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(rng.NormFloat64())
	}
	return x
}

// randomNet returns an initialised network whose biases are not zero.
func randomNet(t testing.TB, arch Arch, rng *rand.Rand) *Net {
	t.Helper()
	net, err := New(arch)
	if err != nil {
		t.Fatal(err)
	}
	net.Init(rng, 1)
	simd.Axpy(net.Params(), normals(rng, len(net.Params())), 0.05)
	net.Changed()
	return net
}

// eachNet runs test for every architecture on every path.
func eachNet(t *testing.T, test func(t *testing.T, net *Net, rng *rand.Rand)) {
	for _, path := range simd.Paths() {
		for name, arch := range archs {
			t.Run(path.String()+"/"+name, func(t *testing.T) {
				defer simd.Use(path)()
				rng := rand.New(rand.NewPCG(1, 2))
				test(t, randomNet(t, arch, rng), rng)
			})
		}
	}
}

func checkClose(t *testing.T, what string, index int, got float32, want float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= 2e-5*(1+math.Abs(want))) {
		t.Fatalf("%s %d is %v, want %v", what, index, got, want)
	}
}

func TestForwardMatchesPlainLoops(t *testing.T) {
	eachNet(t, func(t *testing.T, net *Net, rng *rand.Rand) {
		const rows = 37
		x := normals(rng, rows*net.arch.Inputs)
		want := newReference(net).forward(widen(x))
		got := net.NewWorkspace(rows+3).Forward(x, rows)
		if len(got) != len(want) {
			t.Fatalf("got %d outputs, want %d", len(got), len(want))
		}
		for i := range got {
			checkClose(t, "output", i, got[i], want[i])
		}
	})
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	eachNet(t, func(t *testing.T, net *Net, rng *rand.Rand) {
		rows := 19 // more than a group of images
		if testing.Short() {
			rows = 2
		}
		arch := net.Arch()
		x, dy := normals(rng, rows*arch.Inputs), normals(rng, rows*arch.Outputs)
		workspace, grad := net.NewWorkspace(rows), normals(rng, len(net.Params()))
		workspace.Forward(x, rows)
		workspace.Backward(dy, grad)
		inputGrad := workspace.InputGrad(dy, arch.nonImageInputs())

		plain, inputs := newReference(net), widen(x)
		for i := range grad {
			checkClose(t, "gradient of parameter", i, grad[i], plain.slope(&plain.params[i], inputs, dy))
		}
		for i := range inputs {
			if !plain.inImage(i % arch.Inputs) {
				checkClose(t, "gradient of input", i, inputGrad[0], plain.slope(&inputs[i], inputs, dy))
				inputGrad = inputGrad[1:]
			}
		}
		if len(inputGrad) > 0 {
			t.Errorf("%d input gradients too many", len(inputGrad))
		}
	})
}

func TestRowsAreIndependent(t *testing.T) {
	eachNet(t, func(t *testing.T, net *Net, rng *rand.Rand) {
		const rows = 23
		in, out, nonImageInputs := net.arch.Inputs, net.arch.Outputs, net.arch.nonImageInputs()
		x, dy := normals(rng, rows*in), normals(rng, rows*out)
		whole, part := net.NewWorkspace(rows), net.NewWorkspace(rows)
		y, dx := whole.Forward(x, rows), whole.InputGrad(dy, nonImageInputs)
		for from := range rows {
			n := 1 + rng.IntN(rows-from)
			if !slices.Equal(part.Forward(x[from*in:], n), y[from*out:][:n*out]) ||
				!slices.Equal(part.InputGrad(dy[from*out:], nonImageInputs), dx[from*nonImageInputs:][:n*nonImageInputs]) {
				t.Fatalf("%d rows from row %d differ from the whole batch", n, from)
			}
		}
	})
}

func TestNoRowsGiveZeroGradient(t *testing.T) {
	eachNet(t, func(t *testing.T, net *Net, rng *rand.Rand) {
		workspace, grad := net.NewWorkspace(4), normals(rng, len(net.Params()))
		y := workspace.Forward(nil, 0)
		workspace.Backward(nil, grad)
		if len(y)+len(workspace.InputGrad(nil, net.arch.nonImageInputs())) > 0 || simd.SumSquares(grad) != 0 {
			t.Error("an empty batch has outputs or a gradient")
		}
	})
}

// gradient returns the parameters' gradient on a fixed batch.
func gradient(net *Net) []float32 {
	const rows = 9
	rng := rand.New(rand.NewPCG(3, 4))
	workspace, grad := net.NewWorkspace(rows), make([]float32, len(net.Params()))
	workspace.Forward(normals(rng, rows*net.arch.Inputs), rows)
	workspace.Backward(normals(rng, rows*net.arch.Outputs), grad)
	return grad
}

func TestGradientsFollowNewWeights(t *testing.T) {
	eachNet(t, func(t *testing.T, net *Net, rng *rand.Rand) {
		for name, write := range map[string]func(source *Net){
			"SoftUpdate": func(source *Net) { net.SoftUpdate(source, 1) },
			"Changed":    func(source *Net) { copy(net.Params(), source.Params()); net.Changed() },
			"Load":       func(source *Net) { _ = net.Load("", source.Tensors("")) },
		} {
			gradient(net)
			source := randomNet(t, net.Arch(), rng)
			write(source)
			if !slices.Equal(gradient(net), gradient(source)) {
				t.Errorf("the gradient is stale after %s", name)
			}
		}
	})
}

func TestWorkspacesShareANet(t *testing.T) {
	eachNet(t, func(t *testing.T, net *Net, _ *rand.Rand) {
		var grads [4][]float32
		var group sync.WaitGroup
		for i := range grads {
			group.Go(func() { grads[i] = gradient(net) })
		}
		group.Wait()
		for i, grad := range grads {
			if !slices.Equal(grad, gradient(net)) {
				t.Errorf("workspace %d got another gradient", i)
			}
		}
	})
}

func TestTrainingAllocatesNothing(t *testing.T) {
	eachNet(t, func(t *testing.T, net *Net, rng *rand.Rand) {
		const rows = 20
		x, dy := normals(rng, rows*net.arch.Inputs), normals(rng, rows*net.arch.Outputs)
		workspace, grad := net.NewWorkspace(rows), make([]float32, len(net.Params()))
		adam, target := NewAdam(len(grad)), randomNet(t, net.Arch(), rng)
		if n := testing.AllocsPerRun(3, func() {
			workspace.Forward(x, rows)
			workspace.Backward(dy, grad)
			workspace.InputGrad(dy, net.arch.nonImageInputs())
			adam.Step(net.Params(), grad, 1e-3, 1)
			net.Changed()
			target.SoftUpdate(net, 0.01)
		}); n != 0 {
			t.Errorf("%v allocations per update", n)
		}
	})
}

func TestVectorPathsTrainAlike(t *testing.T) {
	if len(simd.Paths()) < 3 {
		t.Skip("needs AVX2 and AVX-512")
	}
	train := func(arch Arch, path simd.Path) []float32 {
		defer simd.Use(path)()
		net := randomNet(t, arch, rand.New(rand.NewPCG(5, 6)))
		adam := NewAdam(len(net.Params()))
		for range 5 {
			grad := gradient(net)
			adam.Step(net.Params(), grad, 0.01, 1/simd.SumSquares(grad))
			net.Changed()
		}
		return net.Params()
	}
	for name, arch := range archs {
		if !slices.Equal(train(arch, simd.AVX2), train(arch, simd.AVX512)) {
			t.Errorf("%s: the weights differ", name)
		}
	}
}

func TestInputGradLeavesOutRowsWithoutChangingTheOthers(t *testing.T) {
	const rows, inputs, outputs = 40, 5, 2
	random := rand.New(rand.NewPCG(1, 2))
	for _, activation := range []Activation{ReLU, Tanh} {
		net, _ := New(Arch{Inputs: inputs, Hidden: []int{70, 64}, Outputs: outputs, Activation: activation})
		net.Init(random, 1)
		workspace, dy := net.NewWorkspace(rows), normals(random, rows*outputs)
		workspace.Forward(normals(random, rows*inputs), rows)
		workspace.InputGrad(dy, inputs) // so that there is something to overwrite
		for i := range dy {
			dy[i] *= float32(random.IntN(2))
		}
		got := slices.Clone(workspace.InputGrad(dy, inputs))
		if want := workspace.Chain(dy, make([]float32, len(net.params)), inputs); !slices.Equal(got, want) {
			t.Errorf("%v: got %v, want %v", activation, got, want)
		}
	}
}

func TestPartsCoverEachParameterOnceAndKeepTheTransposes(t *testing.T) {
	for _, parts := range []int{1, 2, 4, 8} {
		net, _ := New(Arch{Inputs: 5, Hidden: []int{64, 47, 100}, Outputs: 3, Activation: ReLU})
		net.prepareGrads()
		for part := range parts {
			net.ChangePart(part, parts, func(lo, hi int) {
				for i := lo; i < hi; i++ {
					net.params[i] += float32(i + 1)
				}
			})
		}
		for i, value := range net.params {
			if value != float32(i+1) {
				t.Fatalf("in %d parts, parameter %d is %v", parts, i, value)
			}
		}
		transposed := slices.Clone(net.transposed)
		if net.Changed(); !slices.Equal(transposed, net.transposed) {
			t.Errorf("in %d parts, the transposed weights are stale", parts)
		}
	}
}
