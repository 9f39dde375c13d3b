package pirenc

import (
	"cmp"
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
)

// A source is an endless supply of training windows. Each episode gets sensors
// of its own, at positions that no layout_seed or grid gives.
type source struct {
	*randomRollout
	job    *Job
	medium *env.Medium
	// The encoder gets the windows of reader. The data loss predicts those of second, which reads the same steps
	// at scattered positions. It is nil if the job gives the positions, because then there are no others.
	reader, second *sensor.Reader
	equations      []env.Equation // nil for a task that has none

	sensors    sensor.Settings // of the episode
	placement  *env.Random     // decides all that concerns the positions of sensors
	positions  []float64
	modalities []string
	measured   []float64
	// time is that of the window's last step, as the task counts it.
	time float64
}

// mostSensors returns the largest count that training draws.
func mostSensors(s sensor.Settings) int { return s.Count + s.Count/2 }

func newSource(job *Job, seed uint64) *source {
	medium := job.Array.Medium
	s := &source{
		randomRollout: newRandomRollout(&job.Array.Inner, env.NewRandom("encoder windows", seed)),
		job:           job, medium: medium, modalities: sensor.Modalities(*medium),
		placement: env.NewRandom("encoder sensors", 0),
		positions: make([]float64, 2*max(mostSensors(job.Array.Settings), job.Settings.Fitted)),
		measured:  make([]float64, len(medium.Channels())),
	}
	newReader := func() *sensor.Reader { // whose window is usable even if the task fails at once
		reader := sensor.NewReader(s.task, medium)
		reader.Window.Resize(1, 1, len(s.measured))
		return reader
	}
	s.reader = newReader()
	if len(job.Array.Settings.Positions) == 0 {
		s.second = newReader()
	}
	if governed, ok := env.As[env.Governed](s.task); ok {
		s.equations = governed.Equations()
	}
	if !medium.Passive { // so that the sources are not all at the same step
		for range s.random.IntN(s.spec.MaxSteps/meanStride + 2) {
			s.next()
		}
	}
	return s
}

// Two windows of one episode are this many steps apart on average. Neighbouring
// windows are so alike that the second would teach little.
const meanStride = 4

// next returns a window that lasts until the next call.
func (s *source) next() *sensor.Window { return s.nextWith(s.random.Uint64(), s.random.Uint64()) }

// nextWith is next, with the seeds that place the sensors of a new episode and the second set.
// Sources that are given the same seeds read at the same positions, so they can share their modes.
func (s *source) nextWith(firstSeed, secondSeed uint64) *sensor.Window {
	if !s.ended {
		s.placeSecond(secondSeed)
		for left := 1 + s.random.IntN(2*meanStride-1); left > 0 && !s.ended && s.step(); left-- {
			x, y := s.field.Focus()
			s.read(0, x, y)
		}
		return &s.reader.Window
	}
	if !s.reset(s.random.Uint64N(env.FirstValidationSeed)) {
		return &s.reader.Window
	}
	s.placeFirst(firstSeed)
	x, y := s.field.Focus()
	focus, stride := [2]float64{x, y}, [2]float64{}
	if s.medium.Passive {
		// The field is read at a random time of the episode or of its stretch, while the focus moves
		// along a random straight path. That covers more than random actions would reach.
		sensor.Scatter(focus[:], s.medium.Bounds, s.placement)
		stride[0], stride[1] = s.placement.InDisc(0, 0, s.placement.Float64()*s.medium.SensorRadius*2/3)
		along := s.random.Float64()
		s.time, s.ended = along*float64(s.spec.MaxSteps)*s.medium.TimeStep, true
		if ends, bounded := s.windowEnds(s.sensors.Window, s.medium.TimeStep); bounded {
			s.time = ends.From + along*ends.Duration()
		}
	}
	s.placeSecond(secondSeed)
	for ago := float64(s.sensors.Window - 1); ago >= 0; ago-- {
		s.read(s.time-ago*s.medium.TimeStep, focus[0]-ago*stride[0], focus[1]-ago*stride[1])
	}
	return &s.reader.Window
}

// read adds a step to the windows of both sets of sensors.
func (s *source) read(t, focusX, focusY float64) {
	s.reader.Read(t, focusX, focusY)
	if s.second != nil {
		s.second.Read(t, focusX, focusY)
	}
}

// target returns the readings that the data loss predicts from the last window.
func (s *source) target() *sensor.Window { return &cmp.Or(s.second, s.reader).Window }

// isMirrored tells whether training also takes the mirror images of its windows, which doubles a record.
// Each window must then be read anew, at positions that are not given.
func (s *source) isMirrored() bool {
	return s.medium.Mirror != nil && s.medium.Passive && s.second != nil && s.medium.Bounds.Y0 == -s.medium.Bounds.Y1
}

// mirror reflects a window in the line y = 0, given the sign that each channel takes.
func mirror(w *sensor.Window, signs []float32) {
	for i := 1; i < len(w.Positions); i += 2 {
		w.Positions[i] *= -1
	}
	for at := 0; at < len(w.Values); at += w.Channels {
		for c, sign := range signs {
			w.Values[at+c] *= sign
		}
	}
}

// trainingLayouts are drawn with equal chance. Moving sensors cost the most.
var trainingLayouts = [...]string{
	sensor.Irregular, sensor.Irregular, sensor.Irregular, sensor.Faulty, sensor.Surrounding,
}

// placeFirst begins an episode of the encoder's sensors. It varies the job's, so that one encoder serves many.
func (s *source) placeFirst(seed uint64) {
	settings, random := s.job.Array.Settings, s.placement
	random.Seed(seed)
	if s.job.EveryLayout {
		settings.Layout = trainingLayouts[random.IntN(len(trainingLayouts))]
	}
	if settings.Modalities == sensor.RandomModalities && random.IntN(4) == 0 {
		settings.Modalities = s.modalities[random.IntN(len(s.modalities))]
	}
	if random.IntN(16) == 0 {
		settings.Window = 1 + random.IntN(settings.Window)
	}
	settings.FaultRate *= random.Uniform(0.5, 1.5)
	if len(settings.Positions) == 0 {
		settings.Count += random.IntN(settings.Count/2*2+1) - settings.Count/2
		settings.Positions = s.positions[:2*settings.Count] // the reader makes its own copy
		sensor.Scatter(settings.Positions, s.medium.Bounds, random)
	}
	readerSeed := s.random.Uint64()
	if settings.Layout == sensor.Surrounding { // whose positions come from the reader's seed
		readerSeed = random.Uint64()
	}
	s.sensors = settings
	s.reader.Begin(settings, readerSeed)
}

// placeSecond scatters the second set anew, with an empty window. It reads all that the job's sensors may.
func (s *source) placeSecond(seed uint64) {
	if s.second == nil {
		return
	}
	settings := s.job.Array.Settings
	if settings.Modalities == sensor.RandomModalities {
		settings.Modalities = sensor.AllModalities
	}
	settings.Layout, settings.Window, settings.Count = sensor.Irregular, s.sensors.Window, s.job.Settings.Fitted
	settings.Positions = s.positions[:2*settings.Count]
	s.placement.Seed(seed)
	sensor.Scatter(settings.Positions, s.medium.Bounds, s.placement)
	s.second.Begin(settings, s.random.Uint64())
	if s.medium.Passive { // so every step is about to be read
		return
	}
	w := &s.second.Window
	clear(w.Mask)
	clear(w.Values)
	for i, coordinate := range settings.Positions {
		w.Positions[i] = float32(coordinate)
	}
	for k := 1; k < w.Steps; k++ {
		copy(w.Positions[k*len(settings.Positions):], w.Positions[:len(settings.Positions)])
	}
}

// drawPoint returns a place and a time in the last window at which the equations
// hold, unless it falls inside a solid. Equations that actions change describe
// only the latest step.
func (s *source) drawPoint() (x, y, t float64, inFluid bool) {
	if s.err != nil {
		return 0, 0, 0, false
	}
	at := s.positions[:2] // the reader has its own copy
	sensor.Scatter(at, s.job.Array.Settings.Extent(s.medium.Bounds), s.random)
	steps := 1
	if s.medium.Passive {
		steps = max(1, s.reader.Window.Steps-1)
	}
	s.field.Sample(&sensor.Points{XY: at}, s.time, s.measured)
	inFluid = slices.ContainsFunc(s.measured, func(value float64) bool { return !math.IsNaN(value) })
	return at[0], at[1], -s.random.Float64() * float64(steps) * s.medium.TimeStep, inFluid
}
