// Package env is the contract between control tasks and agents.
//
// An author writes one instance of a [Task] and registers its [Definition]. A
// [Pool] turns that into a batch of slots, and agents see only the batch: an
// [Env], which may as well be a wrapper or the far end of a network connection.
//
// An episode is a function of the options, its seed and its actions. It does
// not depend on the slot, the batch size, the thread count or the transport.
package env

import (
	"math"

	"github.com/wakegym/wakegym/internal/simd"
)

// An Env is a batch of slots that each play one episode at a time.
//
// Reset, Step and Restore write every row of out, so a slot that a call leaves
// alone shows its current observation, no reward and no flags. A call that
// fails with an [*Error] changes nothing. No method keeps its arguments, and
// none may be called while another runs.
type Env interface {
	// Spec describes the rows. Callers must not modify it.
	Spec() Spec
	// Size is the number of slots.
	Size() int
	// Reset begins new episodes.
	Reset(start Start, out *Batch) error
	// Step applies one row of actions to each slot that mask selects. A nil
	// mask selects all, or in an evaluation all that are active.
	Step(actions []float32, mask []bool, out *Batch) error
	// Score reports a finished evaluation.
	Score() (Score, error)
	// Snapshot returns the state of each slot that mask selects, and nil for
	// the others.
	Snapshot(mask []bool) ([][]byte, error)
	// Restore puts each slot into the state of its snapshot, unless that is
	// nil. A snapshot fits any slot of any batch with the same fingerprint.
	Restore(snapshots [][]byte, out *Batch) error
	// Close releases the slots.
	Close() error
}

// Config says which batch to make.
type Config struct {
	ID      string
	Options Values
	Size    int
	// ManualReset turns autoreset off: a slot whose episode ends stays
	// inactive until it is reset.
	ManualReset bool
	// Evaluate, if set, makes the batch play those episodes once each.
	Evaluate *Evaluation
}

// Start selects the episodes that Reset begins. Each list is nil or has one
// entry per slot.
type Start struct {
	// Mask selects the slots; nil selects all.
	Mask []bool
	// Seeds holds seeds up to MaxSeed, or NoSeed. Without a seed, a slot
	// derives one from its last, or draws one at random if it has none.
	Seeds []uint64
	// Options pins parts of this one episode; see Spec.ResetOptions.
	Options []Values
}

// A Batch holds what an Env returns, flat, with one row per slot. The caller
// owns it.
type Batch struct {
	// Obs and Info show each slot's current episode, which after an autoreset
	// is the new one.
	Obs  []float32
	Info []float64

	Reward     []float32
	Terminated []bool // the task ended: nothing follows
	Truncated  []bool // the episode was cut short: its future still has value
	Active     []bool // the slot can be stepped

	// FinalObs and FinalInfo have one row for each slot whose episode ended in
	// this step, in the order of the slots.
	FinalObs  []float32
	FinalInfo []float64
}

// NewBatch returns buffers that fit e.
func NewBatch(e Env) *Batch {
	slots, spec := e.Size(), e.Spec()
	obs, info := slots*spec.Observation.Size(), slots*spec.Info.Size()
	return &Batch{
		Obs:        make([]float32, obs),
		Info:       make([]float64, info),
		Reward:     make([]float32, slots),
		Terminated: make([]bool, slots),
		Truncated:  make([]bool, slots),
		Active:     make([]bool, slots),
		FinalObs:   make([]float32, 0, obs),
		FinalInfo:  make([]float64, 0, info),
	}
}

// Ended tells whether the slot's episode ended in this step.
func (b *Batch) Ended(slot int) bool { return b.Terminated[slot] || b.Truncated[slot] }

// Fits returns an error unless b has room for exactly these slots and rows.
func (b *Batch) Fits(slots, obsSize, infoSize int) error {
	if len(b.Obs) != slots*obsSize || len(b.Info) != slots*infoSize || len(b.Reward) != slots ||
		len(b.Terminated) != slots || len(b.Truncated) != slots || len(b.Active) != slots {
		return Errorf(BadShape, "the output buffers do not fit this batch; make them with NewBatch")
	}
	return nil
}

// Row returns row i of a flat table with rows of the given size.
func Row[T any](table []T, i, size int) []T {
	return table[i*size : (i+1)*size : (i+1)*size]
}

// Finite tells whether no value is infinite or NaN.
func Finite(values []float32) bool {
	const long = 128 // from here, a vector sum is the quicker way to clear them all
	if len(values) >= long && simd.SumSquares(values) <= math.MaxFloat32 {
		return true
	}
	for _, v := range values {
		if !(-math.MaxFloat32 <= v && v <= math.MaxFloat32) {
			return false
		}
	}
	return true
}
