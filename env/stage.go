package env

import (
	"slices"

	"github.com/wakegym/wakegym/internal/par"
)

// A Staged is a Task whose observations are finished for many slots at once,
// which is how a network runs fastest. Its Spec and Observe give the stage's
// input, and agents see the stage's output.
type Staged interface {
	Stage() Stage
}

// A Stage turns rows of one layout into rows of another.
type Stage struct {
	// Observation is the layout of the output.
	Observation Fields
	// Convert fills dst from src, which hold the same number of rows, at most
	// StageRows. A row's result must depend on that row alone. Convert runs on
	// several goroutines at once, and should not allocate.
	Convert func(dst, src []float32, rows int)
}

// StageRows is the most rows that a stage converts in one call.
const StageRows = 48

// A staged is a pool followed by a stage. The stage keeps no state, so the spec,
// snapshots and scores are the pool's own.
type staged struct {
	Env
	stage                     Stage
	inSize, obsSize, infoSize int

	inputs, finalInputs []float32
	inner               Batch // the caller's buffers, but for the observations

	team        *par.Team
	convertPart func(part int) // stored so that convert does not allocate
	// The conversion in progress.
	dst, src    []float32
	rows, parts int
}

func newStaged(p *pool, stage Stage) *staged {
	s := &staged{
		Env: p, stage: stage, team: &p.team,
		inSize: p.obsSize, obsSize: stage.Observation.Size(), infoSize: p.infoSize,
		inputs: make([]float32, len(p.obs)), finalInputs: make([]float32, 0, len(p.obs)),
	}
	s.convertPart = s.part
	return s
}

func (s *staged) Reset(start Start, out *Batch) error {
	return s.through(out, func() error { return s.Env.Reset(start, &s.inner) })
}

func (s *staged) Step(actions []float32, mask []bool, out *Batch) error {
	return s.through(out, func() error { return s.Env.Step(actions, mask, &s.inner) })
}

func (s *staged) Restore(snapshots [][]byte, out *Batch) error {
	return s.through(out, func() error { return s.Env.Restore(snapshots, &s.inner) })
}

// through makes a call that writes s.inner, and converts its observations.
func (s *staged) through(out *Batch, call func() error) error {
	if err := out.Fits(s.Size(), s.obsSize, s.infoSize); err != nil {
		return err
	}
	s.inner = *out
	s.inner.Obs, s.inner.FinalObs = s.inputs, s.finalInputs
	err := call()
	if err == nil {
		finals := len(s.inner.FinalObs) / s.inSize * s.obsSize
		out.FinalObs = slices.Grow(out.FinalObs[:0], finals)[:finals]
		out.FinalInfo = s.inner.FinalInfo
		s.convert(out.Obs, s.inner.Obs)
		s.convert(out.FinalObs, s.inner.FinalObs)
	}
	s.inner, s.dst = Batch{}, nil
	return err
}

func (s *staged) convert(dst, src []float32) {
	s.dst, s.src, s.rows = dst, src, len(src)/s.inSize
	s.parts = (s.rows + StageRows - 1) / StageRows
	s.team.Run(s.parts, s.convertPart)
}

func (s *staged) part(part int) {
	lo, hi := par.Span(part, s.parts, s.rows)
	s.stage.Convert(s.dst[lo*s.obsSize:hi*s.obsSize], s.src[lo*s.inSize:hi*s.inSize], hi-lo)
}
