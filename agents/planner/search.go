package planner

import (
	"slices"

	"github.com/wakegym/wakegym/env"
)

// A searcher plans one episode in each slot of a batch that does not autoreset.
type searcher struct {
	env.Oracle
	effort int
	// verifies means that plans are cached, and so need the returns that they earn.
	verifies bool
	out      *env.Batch
}

// plan returns an entry for each seed: the cached one if it still earns its return, and otherwise a new one.
func (s *searcher) plan(first uint64, count int, cached map[uint64]entry) ([]entry, error) {
	entries, size := make([]entry, s.Size()), s.Spec().Action.Size()
	seeds, mask := make([]uint64, s.Size()), make([]bool, s.Size())
	for slot := range count {
		seeds[slot] = first + uint64(slot)
		entries[slot] = cached[seeds[slot]]
		mask[slot] = len(entries[slot].Actions) >= size
	}
	returns, err := s.play(env.Start{Mask: mask, Seeds: seeds}, entries)
	if err != nil {
		return nil, err
	}
	for slot := range count {
		mask[slot] = !mask[slot] || returns[slot] != entries[slot].Return
	}
	stale := env.Start{Mask: mask, Seeds: seeds}
	if err := s.Reset(stale, s.out); err != nil {
		return nil, err
	}
	plans, err := s.Plan(mask, s.effort)
	if err != nil {
		return nil, err
	}
	for slot, plan := range plans {
		if mask[slot] {
			entries[slot].Plan = plan
		}
	}
	if s.verifies {
		returns, err = s.play(stale, entries)
	}
	for slot := range returns {
		if mask[slot] {
			entries[slot].Return = returns[slot]
		}
	}
	return entries[:count], err
}

// play returns what each selected slot's plan earns.
func (s *searcher) play(start env.Start, entries []entry) ([]float64, error) {
	size := s.Spec().Action.Size()
	returns, actions, playing := make([]float64, s.Size()), make([]float32, s.Size()*size), slices.Clone(start.Mask)
	err := s.Reset(start, s.out)
	for step := 0; err == nil; step++ {
		for slot := range playing {
			returns[slot] += float64(s.out.Reward[slot])
			playing[slot] = playing[slot] && s.out.Active[slot]
			if playing[slot] {
				copy(env.Row(actions, slot, size), entries[slot].From(step, size).Actions)
			}
		}
		if !slices.Contains(playing, true) {
			return returns, nil
		}
		err = s.Step(actions, playing, s.out)
	}
	return nil, err
}
