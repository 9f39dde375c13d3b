package pool

import "github.com/wakegym/wakegym/env"

// slotOverhead covers a small task and the pool's record of it.
const slotOverhead = 512

// SlotBytes estimates the most memory that one slot of a batch takes: its task,
// its rows, and the actions of its longest episode.
func SlotBytes(p env.Problem) int {
	spec := &p.Spec
	bytes := slotOverhead + p.Bytes + 4*spec.Observation.Size() + 8*spec.Info.Size()
	if spec.Inexact {
		return bytes
	}
	return bytes + 4*spec.MaxSteps*spec.Action.Size()
}

// groupBytes is the memory of the slots that are stepped together. They should
// still be in the core's cache when they are observed.
const groupBytes = 256 << 10

func groupSize(p env.Problem) int { return min(max(groupBytes/SlotBytes(p), 1), env.MaxGroup) }
