package pirenc

import (
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
)

// This file encodes for a group of tasks at a time, so that their rows share each matrix product.
// They have one model, but their sensors may differ.

// scratch is the memory for one group. It has one of the two encoders.
type scratch struct {
	pooled  *pooledEncoder
	encoder *modeEncoder
	places  placeNet
	decoder decoder

	windows [env.MaxGroup]*sensor.Window
	modes   [][]float32 // of each block of the encoder's batch
	foci    [2 * env.MaxGroup]float32
}

func (m *Model) newScratch() *scratch {
	work := &scratch{places: placeNet{Model: m}, decoder: m.newDecoder(env.MaxGroup, env.MaxGroup)}
	if m.isPooled() {
		work.pooled = m.newPooledEncoder(env.MaxGroup, max(env.MaxGroup, m.Window))
	} else {
		work.encoder = m.newModeEncoder(env.MaxGroup)
	}
	return work
}

// encodeGroup sets z and the estimate of tasks whose windows have moved on by a step, or of one whose window is new.
func (m *Model) encodeGroup(turns []env.Turn, stepped bool) {
	work := m.scratches.Get().(*scratch)
	defer m.scratches.Put(work)
	switch {
	case !m.isPooled():
		m.store(work, turns, work.solve(turns, stepped))
	case stepped:
		m.store(work, turns, work.pooled.advance(turns))
	default:
		t := turns[0].Task.(*task)
		copy(t.kept, work.pooled.summarise(&t.sensors.Window, t.fixed))
		m.store(work, turns, work.pooled.head.Forward(t.kept, 1))
	}
}

// solve returns the z of each task from the mode encoder, which is spared the modes that the tasks have kept.
func (work *scratch) solve(turns []env.Turn, stepped bool) []float32 {
	for i := range turns {
		t := turns[i].Task.(*task)
		work.windows[i] = &t.sensors.Window
		if t.fixed == nil {
			t.keepModes(&work.places, stepped)
		}
	}
	work.modes = work.modes[:0]
	work.encoder.batch.arrange(work.windows[:len(turns)], func(window, step int) bool {
		modes := turns[window].Task.(*task).modesAt(step)
		if n := len(work.modes); n > 0 && &work.modes[n-1][0] == &modes[0] {
			return false
		}
		work.modes = append(work.modes, modes)
		return true
	})
	work.encoder.batch.setModes(func(block int) []float32 { return work.modes[block] })
	return work.encoder.solve(len(turns))
}

// keepModes computes the modes at the moving sensors of the newest step, or of a whole new window.
func (t *task) keepModes(places *placeNet, stepped bool) {
	w, first := &t.sensors.Window, 0
	if stepped {
		t.oldest, first = (t.oldest+1)%w.Steps, w.Steps-1
	}
	for step := first; step < w.Steps; step++ {
		copy(t.modesAt(step), places.at(w.Step(step).Positions))
	}
}

// modesAt returns the modes at the sensors in a step of the window.
func (t *task) modesAt(step int) []float32 {
	if t.fixed != nil {
		return t.fixed
	}
	steps := t.sensors.Window.Steps
	return env.Row(t.kept, (t.oldest+step)%steps, len(t.kept)/steps)
}

// store gives each task its z, and the estimate that it decodes to.
func (m *Model) store(work *scratch, turns []env.Turn, latents []float32) {
	foci, estimates := work.foci[:2*len(turns)], false
	clear(foci)
	for i := range turns {
		t := turns[i].Task.(*task)
		if copy(t.encoded, env.Row(latents, i, m.Latent)) == len(t.encoded) {
			continue
		}
		estimates = true
		if !t.sensors.Failed() {
			// The decoder knows nothing beyond its bounds, where an episode may end.
			x, y := t.sensors.Focus()
			foci[2*i] = float32(min(max(x, m.Bounds.X0), m.Bounds.X1))
			foci[2*i+1] = float32(min(max(y, m.Bounds.Y0), m.Bounds.Y1))
		}
	}
	if !estimates {
		return
	}
	work.decoder.locate(foci)
	outputs := work.decoder.forward(latents)
	for i := range turns {
		t := turns[i].Task.(*task)
		estimate, limit := t.encoded[m.Latent:], t.transform.estimateLimit
		for k := range estimate {
			c := t.transform.firstEstimated + k
			estimate[k] = min(max(m.Mean[c]+m.Scale[c]*outputs[i*m.channels+c], -limit), limit)
		}
	}
}
