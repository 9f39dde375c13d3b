package flow

import "slices"

// A mask marks the solid nodes of a grid. Each stands for the points nearest to it.
type mask struct {
	x, y  *axis
	solid []byte // 1 or 0, by x and then y
}

// newMask returns nil if no node is solid.
func newMask(x, y *axis, solid []byte) *mask {
	if !slices.Contains(solid, 1) {
		return nil
	}
	return &mask{x, y, solid}
}

func (m *mask) has(i, j int) bool { return m.solid[i*len(m.y.nodes)+j] == 1 }

func (m *mask) covers(x, y float64) bool { return m.has(m.x.nearest(x), m.y.nearest(y)) }
