package pirenc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/internal/par"
	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/nn"
)

// A Job is an encoder to train.
type Job struct {
	// Array is the task and its sensors. Training varies their number and their
	// rate of faults by up to a half, and scatters those without given positions.
	Array *sensor.Array
	// Others, if any, make the job a mix: the arrays take turns to give the windows of a batch,
	// and each window is held to the equations of its own array.
	Others []*sensor.Array
	// EveryLayout trains on all three layouts, and not only on the array's.
	EveryLayout bool
	Settings    Settings
	Seed        uint64
	// Env and Command are recorded in the model.
	Env, Command string
	// Progress, unless nil, is called after each step with the recent loss.
	Progress func(step int, loss Loss)
}

// A Loss is the two parts of what training minimises, unweighted.
type Loss struct{ Data, PDE float64 }

const (
	// shardCount is fixed, so that gradients are summed in one order on any machine.
	shardCount = 4
	// warmUp is the fraction of training over which the learning rate rises.
	warmUp = 0.02
	// A gradient's norm is clipped to spikeLimit times its moving average.
	spikeLimit = 2
	// smoothing is the weight of the latest step in a moving average.
	smoothing = 0.02
	// maxTrainingBytes bounds the scratch memory of training.
	maxTrainingBytes = 8 << 30
)

// A trainer is the state of a job during training.
type trainer struct {
	*Model
	settings *Settings
	sources  []*source
	shards   [shardCount]*shard
	layers   []layerOptimizer

	team par.Team
	// Stored so that a step does not allocate.
	gradient, descent []par.Loop

	// Of the step in progress.
	squares         []float32 // each network's squared gradient
	rate, gradScale float32

	recentLoss Loss
	recentNorm float64
}

// Train runs the job. If ctx ends after the first step, it returns the model so far with the cause.
func (j Job) Train(ctx context.Context) (_ *Model, err error) {
	t := &trainer{settings: &j.Settings}
	defer func() {
		for _, s := range t.sources {
			err = errors.Join(err, env.Close(s.task))
		}
	}()
	if err := t.start(&j); err != nil {
		return nil, err
	}
	var interruption error
	for step := range j.Settings.Steps {
		interruption = context.Cause(ctx)
		if interruption != nil && step == 0 {
			return nil, interruption
		} else if interruption != nil {
			t.Command += fmt.Sprintf(" # interrupted after %d steps", step)
			break
		}
		if err := t.step(step); err != nil {
			return nil, err
		}
		if j.Progress != nil {
			j.Progress(step+1, t.recentLoss)
		}
	}
	t.canonicalizeLatent()
	if err := t.failure(); err != nil {
		return nil, err
	}
	// The model is encoded and read back, so that the result is exactly what its file gives.
	data, err := t.File()
	if err != nil {
		return nil, err
	}
	m, err := Read(data)
	return m, cmp.Or(err, interruption)
}

// failure returns the error of the first task that has failed.
func (t *trainer) failure() error {
	for _, s := range t.sources {
		if s.err != nil {
			return s.err
		}
	}
	return nil
}

// start makes the sources and the untrained model.
func (t *trainer) start(j *Job) error {
	s, variants := &j.Settings, j.variants()
	for _, variant := range variants {
		if err := variant.check(); err != nil {
			return err
		}
	}
	h, err := j.header()
	if err != nil {
		return err
	}
	// A mix with more variants than a batch has windows needs several sets of sources.
	sets := (len(variants) + s.Windows - 1) / s.Windows
	for i, seed := range env.TrainingSeeds(j.Seed, sets*s.Windows) {
		t.sources = append(t.sources, newSource(variants[i%len(variants)], seed))
		if err := t.sources[i].checkEquations(); err != nil {
			return err
		}
	}
	points := 0
	if s.PDEWeight > 0 {
		points = s.Points
	}
	h.Mean, h.Scale, err = t.measureChannels(len(j.Array.Medium.Channels()))
	if err == nil {
		t.Model, err = newModel(h, env.NewRandom("encoder weights", j.Seed))
	}
	if err := cmp.Or(t.failure(), err); err != nil {
		return err
	}
	for i := range t.shards {
		first, last := par.Span(i, shardCount, s.Windows)
		lo, hi := par.Span(i, shardCount, points)
		t.shards[i] = newShard(t.Model, s, t.sources[first:last], hi-lo)
		for set := range slices.Chunk(t.sources, s.Windows) {
			t.shards[i].sets = append(t.shards[i].sets, set[first:last])
		}
	}
	newLayer := newSOAPLayer
	if s.Optimizer == "muon" {
		newLayer = newMuonLayer
	}
	for i, net := range t.nets {
		t.layers = append(t.layers, newOptimizers(net, t.shards[0].grads.sums[i], newLayer)...)
	}
	t.squares = make([]float32, len(t.nets))
	t.gradient = []par.Loop{
		{N: shardCount, Body: func(i int) { t.shards[i].drawAndCompute() }},
		{N: len(t.nets), Body: t.sumShards},
	}
	t.descent = []par.Loop{
		{N: len(t.layers), Body: func(i int) { t.layers[i].step(t.rate, t.gradScale) }},
		{N: len(t.nets), Body: func(i int) { t.nets[i].Changed() }},
	}
	return nil
}

// check refuses a job of one array that cannot be trained.
func (j *Job) check() error {
	medium := j.Array.Medium
	if bytes := j.Settings.scratchBytes(j.Array.Settings); bytes > maxTrainingBytes {
		return fmt.Errorf("batch_size, window, sensor_count and the layers need about %d GiB of memory; the limit is %d",
			bytes>>30, maxTrainingBytes>>30)
	}
	if medium.Mirror != nil && len(medium.Mirror) != len(medium.Channels()) {
		return fmt.Errorf("the medium's Mirror needs a sign for each of the channels %v", medium.Channels())
	}
	return checkWindowFits(j.Array)
}

// checkEquations refuses a source whose equations are faulty, or are missing although the loss needs them.
func (s *source) checkEquations() error {
	needed := s.job.Settings.PDEWeight > 0
	switch {
	case needed && s.medium.Physics["Reynolds number"] == "unknown":
		return errors.New("the equations need the flow's Reynolds number, which is unknown; import the flow " +
			"again with --re, or train an auto-encoder without them by pde_weight=0")
	case needed && len(s.equations) == 0:
		return errors.New("the task has no equations; pde_weight=0 trains an auto-encoder without them")
	}
	return checkEquations(s.equations, len(s.medium.Channels()))
}

// scratchBytes estimates the memory of the workspaces.
func (s *Settings) scratchBytes(sensors sensor.Settings) int {
	const channels = 3
	position := 4*s.Harmonics + 2*channels*s.Modes
	for _, width := range s.Decoder {
		position += width
	}
	readings := sensors.Window * (mostSensors(sensors) + s.Fitted)
	return 4 * 2 * (s.Windows*readings*(position+channels*s.Rounds) + 2*nn.JetBlocks*s.Points*position)
}

// sample visits that many fresh windows.
func (t *trainer) sample(count int, visit func(w *sensor.Window)) {
	for i := range count {
		visit(t.sources[i%len(t.sources)].next())
	}
}

// measureChannels returns the mean and the spread of each channel's readings. A
// channel that is never read, or never varies, takes the largest spread.
func (t *trainer) measureChannels(channels int) (mean, scale []float32, err error) {
	const windows = 1024
	readings := make([][]float64, channels)
	t.sample(windows, func(w *sensor.Window) {
		for i, value := range w.Values {
			if w.Mask[i] == 1 {
				readings[i%channels] = append(readings[i%channels], float64(value))
			}
		}
	})
	mean, scale = make([]float32, channels), make([]float32, channels)
	largest := float32(0)
	for c, values := range readings {
		if len(values) > 0 {
			centre, spread := stat.PopMeanStdDev(values, nil)
			mean[c], scale[c] = float32(centre), float32(spread)
			largest = max(largest, scale[c])
		}
	}
	if largest < leastScale {
		return nil, nil, errors.New("the sensors read nothing that varies, so there is nothing to encode")
	}
	for c := range scale {
		if scale[c] < leastScale {
			scale[c] = largest
		}
	}
	return mean, scale, nil
}

// step takes one step of the optimiser on a fresh batch.
func (t *trainer) step(step int) error {
	t.team.RunAll(t.gradient)
	if err := t.failure(); err != nil {
		return err
	}
	loss, squares := Loss{}, 0.0
	for _, sh := range t.shards {
		loss.Data, loss.PDE = loss.Data+sh.loss.Data, loss.PDE+sh.loss.PDE
	}
	for _, square := range t.squares {
		squares += float64(square)
	}
	norm := math.Sqrt(squares)
	if math.IsNaN(norm) || math.IsInf(norm, 0) {
		return fmt.Errorf("training diverged at step %d; lower learning_rate or pde_weight", step+1)
	}

	clipScale := 1.0
	if limit := spikeLimit * t.recentNorm; limit > 0 && norm > limit {
		clipScale = limit / norm
	}
	latest := max(smoothing, 1/float64(step+1))
	t.recentNorm += latest * (clipScale*norm - t.recentNorm)
	t.recentLoss.Data += latest * (loss.Data - t.recentLoss.Data)
	t.recentLoss.PDE += latest * (loss.PDE - t.recentLoss.PDE)

	done := (float64(step) + 0.5) / float64(t.settings.Steps)
	t.rate = float32(t.settings.Rate * min(done/warmUp, (1-done)/(1-warmUp)))
	t.gradScale = float32(clipScale)
	t.team.RunAll(t.descent)
	return nil
}

// sumShards gathers a network's gradient in the first shard.
func (t *trainer) sumShards(net int) {
	sum := t.shards[0].grads.sums[net]
	for _, sh := range t.shards[1:] {
		simd.Add(sum, sh.grads.sums[net])
	}
	t.squares[net] = simd.SumSquares(sum)
}
