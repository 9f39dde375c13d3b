package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var awkwardPlaces = []float64{0, math.Copysign(0, -1), -1e-20, 1e300, -1e300, math.Inf(1), math.Inf(-1), math.NaN()}

func TestShiftFindsWhatASearchDoes(t *testing.T) {
	subtestPerPath(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		for round := range 3000 {
			nodes := []float64{float64(random.IntN(3) - 1)}
			for range 1 + round%40 { // of widths so unequal that some bins hold many nodes
				nodes = append(nodes, nodes[len(nodes)-1]+math.Pow(1e-4, random.Float64()))
			}
			lo, hi := nodes[0], nodes[len(nodes)-1]
			var places [MaxCells]float64
			var cells Cells
			for i := range places {
				node := nodes[random.IntN(len(nodes))]
				places[i] = [...]float64{
					lo + (hi-lo)*random.Float64(), node, math.Nextafter(node, 100), node + 1e-3*random.NormFloat64(),
					awkwardPlaces[random.IntN(len(awkwardPlaces))],
				}[random.IntN(5)]
				cells.First[i] = i
			}
			n, which := random.IntN(MaxCells+1), round%3
			cells.Shift(n, which, new(NewAxis(nodes)), &places, 1000)
			for i, at := range places[:n] {
				if at = min(max(at, lo), hi); math.IsNaN(at) {
					at = lo
				}
				cell, _ := slices.BinarySearch(nodes[1:], at)
				along := float32((at - nodes[cell]) * (1 / (nodes[cell+1] - nodes[cell])))
				if cells.First[i] != i+1000*cell || cells.Along[which][i] != along {
					t.Fatalf("%v among %v is at %v, want cell %d and %v", places[i], nodes, cells.At(i), cell, along)
				}
			}
		}
	})
}

func TestStartInPeriodIsLocateInPeriod(t *testing.T) {
	subtestPerPath(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 3000 {
			var times [MaxCells]float64
			var cells Cells
			for i := range times {
				times[i] = [...]float64{100 * random.NormFloat64(), awkwardPlaces[i%len(awkwardPlaces)]}[random.IntN(2)]
			}
			n, frequency, count := random.IntN(MaxCells+1), random.Float64(), 1+random.IntN(300)
			cells.StartInPeriod(n, &times, frequency, count, 1<<20)
			for i, time := range times[:n] {
				cell, along := LocateInPeriod(time, frequency, float64(count))
				if cells.First[i] != cell<<20 || !identical(cells.Along[2][i:i+1], []float32{along}) {
					t.Fatalf("time %v is at %v, want cell %d and %v", time, cells.At(i), cell, along)
				}
			}
		}
	})
}
