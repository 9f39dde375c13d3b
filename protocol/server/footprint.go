package server

import (
	"runtime"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/protocol"
)

const (
	// numberBytes is the longest number in msgpack, and numberText the longest
	// float32 in a snapshot's text.
	numberBytes, numberText = 9, 24
	// resetOptionBytes covers a slot's map of reset options.
	resetOptionBytes = 384
	// episodeBytes covers an episode's entries in the evaluator and in a score's frame.
	episodeBytes = 64
	// snapshotHeader covers all of a snapshot but its actions.
	snapshotHeader = 512
	// trailBytes is one point of a trail.
	trailBytes = 16
	// parsedText is the most memory that one byte of a snapshot's text can parse into.
	parsedText = 64
)

// A footprint estimates, before any of it is allocated, the most memory that a
// batch and the requests to it can take.
type footprint struct {
	slots int64
	// slot is the batch's own memory for one slot, and shared is that for all.
	slot, shared int64
	// tensors is a step's output, when every episode ends at once.
	tensors int64
	// buffers is what the codec keeps between steps, and request is what a step
	// or a reset allocates when it gives every number by itself.
	buffers, request int64
	scores           int64
	// snapshot is the size of one slot's longest snapshot, and state is the part that the task saves.
	snapshot, state int64
	// viewer is the task, the actions and the trail with which an episode is drawn.
	viewer int64
}

func newFootprint(problem env.Problem, config env.Config) footprint {
	spec, slots := problem.Spec, int64(config.Size)
	actions := int64(spec.Action.Size())
	f := footprint{
		slots:    slots,
		slot:     int64(pool.SlotBytes(problem) + resetOptionBytes),
		shared:   int64(problem.SharedBytes),
		tensors:  slots * int64(2*(4*spec.Observation.Size()+8*spec.Info.Size())+4+3),
		snapshot: snapshotHeader + numberText*actions*int64(spec.MaxSteps),
	}
	if problem.Stateful {
		f.state = int64(problem.Bytes)
		f.snapshot += f.state
	}
	f.viewer = f.slot + f.snapshot + 2*trailBytes*int64(spec.MaxSteps)
	if spec.Inexact { // it has no snapshots, and is drawn without a task
		f.snapshot, f.viewer = snapshotHeader, 0
	}
	values := slots * (actions + 2)
	frame := numberBytes * values
	// A buffer that grows by doubling may be twice the size of its contents.
	f.buffers = 2 * (f.tensors + 2*frame + 4*slots*actions + slots)
	f.request = 2*frame + protocol.DecodedBytes(frame, values)
	if config.Evaluate != nil {
		f.scores = episodeBytes * int64(1+len(spec.Metrics)+len(spec.Options.Varied())) * int64(config.Evaluate.Episodes)
	}
	return f
}

func (f footprint) total() int64 {
	return f.slots*f.slot + f.shared + f.tensors + f.buffers + f.request + f.scores + f.viewer
}

// restoring returns the memory of a restore: a new slot beside each old one, and the parsing of as
// many snapshots at a time as there are threads.
func (f footprint) restoring(snapshots [][]byte) int64 {
	var count, longest int64
	for _, snapshot := range snapshots {
		if snapshot != nil {
			count, longest = count+1, max(longest, textBytes(snapshot))
		}
	}
	return min(count, f.slots)*f.slot + parsedText*longest*min(count, int64(runtime.GOMAXPROCS(0)))
}

// textBytes bounds the part of a snapshot that is parsed as JSON. That ends before the first byte
// which JSON never holds, so a large binary state is not counted as text.
func textBytes(snapshot []byte) int64 {
	if end := slices.IndexFunc(snapshot, func(b byte) bool { return b < '\t' }); end >= 0 {
		return int64(end)
	}
	return int64(len(snapshot))
}
