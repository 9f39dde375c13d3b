package env

// A Staged is a Task whose observations are finished for many slots at once,
// which is how a network runs fastest. Its Spec and Observe give the stage's
// input, and agents see the stage's output.
type Staged interface {
	Stage() Stage
}

// A Stage turns rows of one layout into rows of another. It keeps no state.
type Stage struct {
	// Observation is the layout of the output.
	Observation Fields
	// Convert fills dst from src, which hold the same number of rows, at most
	// MaxGroup. A row's result must depend on that row alone. Convert runs on
	// several goroutines at once, and should not allocate.
	Convert func(dst, src []float32, rows int)
}

// observeStaged is observe for a pool that has a stage.
func (p *pool) observeStaged(g group) {
	rows := len(g.slots)
	inputs, outputs := p.stageInputs[g.room*p.inputSize:][:rows*p.inputSize], p.stageOutputs[g.room*p.obsSize:][:rows*p.obsSize]
	for k, i := range g.slots {
		p.observeSlot(i, Row(inputs, k, p.inputSize))
	}
	p.stage.Convert(outputs, inputs, rows)
	for k, i := range g.slots {
		copy(Row(p.obs, i, p.obsSize), Row(outputs, k, p.obsSize))
	}
}
