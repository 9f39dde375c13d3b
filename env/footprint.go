package env

// A Weigher is a Task with more than a few hundred bytes of its own. A server
// counts them against its limits before it makes a batch.
type Weigher interface {
	// Bytes is the memory of one instance, without what instances share.
	Bytes() int
}

// slotOverhead covers a small task and the pool's record of it.
const slotOverhead = 512

// SlotBytes estimates the most memory that one slot of a batch takes: its task,
// its rows, and the actions of its longest episode.
func (pr Problem) SlotBytes() int {
	spec := pr.Spec
	bytes := slotOverhead + 4*spec.Observation.Size() + 8*spec.Info.Size() + 4*spec.MaxSteps*spec.Action.Size()
	if pr.stage != nil {
		bytes += 3 * 4 * pr.stageInput // in the pool, and as the current and the final input
	}
	if task, ok := As[Weigher](pr.NewTask()); ok {
		bytes += task.Bytes()
	}
	return bytes
}
