package pirenc

import (
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/nn"
)

// A placeNet runs the network that reads positions. That gives their modes, or their features in a pooled model.
type placeNet struct {
	*Model
	net      *nn.Workspace
	capacity int // of net, in positions
	fourier  []float32
}

// at returns a row for each of the positions, given as x, y, x, y, ..., which lasts until the next call.
// It allocates only if it has to grow.
func (p *placeNet) at(positions []float32) []float32 {
	count := len(positions) / 2
	if count > p.capacity {
		which := modesNet
		if p.isPooled() {
			which = positionNet
		}
		p.capacity = count + count/4
		p.net = p.nets[which].NewWorkspace(p.capacity)
	}
	p.fourier = sensor.Resized(p.fourier, count*p.basis.size())
	p.basis.table(p.fourier, p.basis.size(), positions)
	return p.net.Forward(p.fourier, count)
}
