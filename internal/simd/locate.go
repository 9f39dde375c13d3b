package simd

import "math"

//go:generate go run -C gen . Locate

// binsPerCell makes bins so narrow that few of them hold a node.
const binsPerCell = 16

// NewAxis returns the axis of two or more strictly rising nodes.
func NewAxis(nodes []float64) Axis {
	cells := len(nodes) - 1
	a := Axis{lo: nodes[0], hi: nodes[cells], spans: make([]span, cells), perWidth: make([]float64, cells)}
	a.binsPerUnit = float64(binsPerCell*cells) / (a.hi - a.lo)
	for cell := range cells {
		a.spans[cell] = span{nodes[cell], nodes[cell+1], nodes[min(cell+2, cells)], int64(cell)}
		a.perWidth[cell] = 1 / (nodes[cell+1] - nodes[cell])
		for len(a.firstCell) <= a.bin(nodes[cell+1]) {
			a.firstCell = append(a.firstCell, int32(cell))
		}
	}
	return a
}

func (a *Axis) bin(at float64) int { return int((at - a.lo) * a.binsPerUnit) }

// Locate returns the cell that holds a coordinate and the fraction of the way
// across it. A coordinate outside the axis counts as the nearer end, and NaN as the lower.
func (a *Axis) Locate(at float64) (cell int, along float32) {
	if !(at > a.lo) {
		at = a.lo
	} else if at > a.hi {
		at = a.hi
	}
	cell = int(a.firstCell[a.bin(at)])
	for at > a.spans[cell].to {
		cell++
	}
	return cell, float32((at - a.spans[cell].from) * a.perWidth[cell])
}

// vectorsFrom is the fewest points for which a vector's latency is less than the time of the plain loop.
const vectorsFrom = 4

// Shift moves each of the first n cells to its coordinate on one of their axes, whose entries lie stride apart.
// It may change the other cells.
func (c *Cells) Shift(n, which int, axis *Axis, coordinates *[MaxCells]float64, stride int) {
	if n < vectorsFrom || stride != int(int32(stride)) {
		locateOnAxisGo(c.First[:], c.Along[which][:], coordinates[:n], axis, stride)
		return
	}
	_ = axis.firstCell[axis.bin(axis.hi)] // no bin is higher
	locateOnAxis(c.First[:], c.Along[which][:], coordinates[:n], axis, stride)
}

func locateOnAxisGo(first []int, along []float32, coordinates []float64, axis *Axis, stride int) {
	for i, at := range coordinates {
		var cell int
		cell, along[i] = axis.Locate(at)
		first[i] += cell * stride
	}
}

// LocateInPeriod is [Axis.Locate] for a time, on an axis of equal cells that repeats with that frequency.
func LocateInPeriod(t, frequency, cells float64) (cell int, along float32) {
	phase := float64(t * frequency) // fused with the subtraction, it could leave a negative place
	place := (phase - math.Floor(phase)) * cells
	if !(place < cells) { // rounded up to a whole period, or not finite
		place = 0
	}
	cell = int(place)
	return cell, float32(place - float64(cell))
}

// StartInPeriod puts each of the first n cells at its time, as [LocateInPeriod] finds it, on their last axis, and at
// the first entry of the other two. It may change the other cells.
func (c *Cells) StartInPeriod(n int, times *[MaxCells]float64, frequency float64, cells, stride int) {
	if n < vectorsFrom || max(cells, stride) > math.MaxInt32 {
		locateInPeriodGo(c.First[:], c.Along[2][:], times[:n], frequency, float64(cells), stride)
		return
	}
	locateInPeriod(c.First[:], c.Along[2][:], times[:n], frequency, float64(cells), stride)
}

func locateInPeriodGo(first []int, along []float32, times []float64, frequency, cells float64, stride int) {
	for i, t := range times {
		var cell int
		cell, along[i] = LocateInPeriod(t, frequency, cells)
		first[i] = cell * stride
	}
}
