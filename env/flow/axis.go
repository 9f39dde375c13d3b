package flow

import "github.com/wakegym/wakegym/internal/simd"

// An axis holds the nodes of a grid along x, y or t.
type axis struct {
	simd.Axis
	nodes       []float64 // at least two, strictly rising
	lo, hi      float64
	differences []difference // by node
}

// A difference names the nodes for a central difference at a node, which is one-sided at the ends, and holds the
// reciprocal of their distance.
type difference struct {
	below, above int
	perDistance  float32
}

func newAxis(nodes []float64) axis {
	cells := len(nodes) - 1
	a := axis{Axis: simd.NewAxis(nodes), nodes: nodes, lo: nodes[0], hi: nodes[cells]}
	a.differences = make([]difference, len(nodes))
	for node := range nodes {
		below, above := max(node-1, 0), min(node+1, cells)
		a.differences[node] = difference{below, above, float32(1 / (nodes[above] - nodes[below]))}
	}
	return a
}

func (a *axis) nearest(at float64) (node int) {
	cell, along := a.Locate(at)
	return cell + int(along+0.5)
}
