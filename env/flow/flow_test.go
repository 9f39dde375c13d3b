package flow

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/wakegym/wakegym/cfd"
)

// known is a flow that two harmonics and linear interpolation in space hold exactly.
func known(x, y, t float64) (u, v, p, vorticity float64) {
	sin, cos := math.Sincos(2 * math.Pi * t / knownPeriod)
	return 1 + 0.3*y*sin, 0.2*x*cos + 0.1*y, 0.05 * x * y * sin * cos, 0.2*cos - 0.3*sin
}

const knownPeriod = 2.5

// knownModes holds known on an uneven grid.
func knownModes(tb testing.TB) *modes {
	m := &modes{
		header: header{Harmonics: 9, Reynolds: 50, Period: knownPeriod},
		xs:     []float64{-1, -0.5, 0.1, 2, 3},
		ys:     []float64{-2, 0, 0.4, 1},
	}
	err := m.analyse(0.7, func(t float64) (sample cfd.Sample, err error) {
		for _, x := range m.xs {
			for _, y := range m.ys {
				u, v, p, _ := known(x, y, t)
				for channel, value := range []float64{u, v, p} {
					sample[channel] = append(sample[channel], float32(value))
				}
			}
		}
		return sample, nil
	})
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

// all returns everything that a flow says about a point.
func all(f *Flow, x, y, t float64) [4]float64 {
	u, v := f.Velocity(x, y, t)
	return [4]float64{u, v, f.Pressure(x, y, t), f.Vorticity(x, y, t)}
}

func TestSamplingRecoversAKnownFlow(t *testing.T) {
	f, random := newFlow(knownModes(t)), rand.New(rand.NewPCG(7, 8))
	for range 2000 {
		x, y, time := between(random, -1, 3), between(random, -2, 1), between(random, -1e4, 1e4)
		u, v, p, vorticity := known(x, y, time)
		got := all(f, x, y, time)
		for k, want := range [4]float64{u, v, p, vorticity} {
			if !(math.Abs(got[k]-want) <= 1.5e-3) {
				t.Fatalf("value %d at (%v, %v, %v) is %v, want %v", k, x, y, time, got[k], want)
			}
		}
	}
}

func TestOddPlacesAndTimesAreBroughtIntoRange(t *testing.T) {
	f, inf := newFlow(knownModes(t)), math.Inf(1)
	for _, same := range [][2][3]float64{
		{{3.5, 0.2, 1}, {3, 0.2, 1}},
		{{0.3, -9, 1}, {0.3, -2, 1}},
		{{-inf, inf, 1}, {-1, 1, 1}},
		{{nan, nan, nan}, {-1, -2, 0}},
		{{1, 0.2, -1e-300}, {1, 0.2, 0}},
		{{1, 0.2, inf}, {1, 0.2, 0}},
		{{1, 0.2, 1e300}, {1, 0.2, 0}},
		{{1, 0.2, -1e300}, {1, 0.2, 0}},
		{{1, 0.2, -3 * knownPeriod}, {1, 0.2, 0}},
	} {
		odd, plain := same[0], same[1]
		if got, want := all(f, odd[0], odd[1], odd[2]), all(f, plain[0], plain[1], plain[2]); got != want {
			t.Errorf("at %v: %v, but at %v: %v", odd, got, plain, want)
		}
	}
}

func TestLocateOnWildlyUnevenAxes(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 200 {
		nodes := []float64{between(random, -10, 10)}
		for k := range 1 + random.IntN(30) {
			nodes = append(nodes, nodes[k]+math.Pow(10, between(random, -5, 1)))
		}
		a := newAxis(nodes)
		for k, node := range nodes {
			for _, at := range []float64{node, between(random, node, nodes[min(k+1, len(nodes)-1)])} {
				cell, along := a.Locate(at)
				width := nodes[cell+1] - nodes[cell]
				if !(along >= 0 && along <= 1 && math.Abs(nodes[cell]+float64(along)*width-at) <= 1e-6*width) {
					t.Fatalf("%v is not %v across cell %d of %v", at, along, cell, nodes)
				}
			}
		}
	}
}

func TestSamplingDoesNotAllocate(t *testing.T) {
	f := newFlow(knownModes(t))
	if allocations := testing.AllocsPerRun(100, func() { all(f, 1, 0.5, 3) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestFirstSamplesMayBeConcurrent(t *testing.T) {
	f, want := newFlow(knownModes(t)), all(newFlow(knownModes(t)), 1, 0.5, 3)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got := all(f, 1, 0.5, 3); got != want {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
	group.Wait()
}

func TestValuesOutOfRangeAreNotStored(t *testing.T) {
	for _, value := range []float32{5, float32(math.NaN())} {
		m := &modes{header: header{Harmonics: 1, Period: 1}, xs: []float64{0}, ys: []float64{0}}
		if m.analyse(0, func(float64) (cfd.Sample, error) { return cfd.Sample{{1}, {0}, {value}}, nil }) == nil {
			t.Errorf("%v was stored", value)
		}
	}
}

func TestSolveRefusesReynoldsNumbersOutOfRange(t *testing.T) {
	for _, reynolds := range []float64{-100, 0, 59, 501, math.NaN(), math.Inf(1)} {
		if _, _, err := Solve(t.Context(), reynolds, nil); err == nil || !strings.Contains(err.Error(), "60 to 500") {
			t.Errorf("Re %v gives %v", reynolds, err)
		}
	}
}

func TestSolveStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Solve(ctx, 100, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
