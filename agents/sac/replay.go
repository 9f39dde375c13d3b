package sac

import "github.com/wakegym/wakegym/env"

// A transition is stored unscaled, since the scales move during training.
type transition struct {
	obs, action, next []float32
	reward            float32
	// The target bootstraps from next after truncation, but not after termination.
	terminated, truncated bool
}

// A replayBuffer keeps the latest transitions in a ring, each in one row.
type replayBuffer struct {
	obsSize, actionSize, rowSize int
	rows                         []float32
	capacity, added              int
}

func newReplayBuffer(obsSize, actionSize, capacity, maxBytes int) *replayBuffer {
	rowSize := 2*obsSize + actionSize + 2
	capacity = max(1, min(capacity, maxBytes/(4*rowSize)))
	return &replayBuffer{obsSize, actionSize, rowSize, make([]float32, capacity*rowSize), capacity, 0}
}

func (r *replayBuffer) size() int { return min(r.added, r.capacity) }

func (r *replayBuffer) add(t transition) {
	var ending float32
	if t.terminated {
		ending = 1
	} else if t.truncated {
		ending = -1
	}
	row := env.Row(r.rows, r.added%r.capacity, r.rowSize)
	row[0], row[1] = t.reward, ending
	copy(row[2:], t.action)
	copy(row[2+r.actionSize:], t.obs)
	copy(row[2+r.actionSize+r.obsSize:], t.next)
	r.added++
}

// truncate ends the episodes of the latest transitions, so that no return is summed past them.
func (r *replayBuffer) truncate(latest int) {
	for i := r.added - min(latest, r.size()); i < r.added; i++ {
		if row := env.Row(r.rows, i%r.capacity, r.rowSize); row[1] == 0 {
			row[1] = -1
		}
	}
}

// at returns a view of transition i, which is below size.
func (r *replayBuffer) at(i int) transition {
	row := env.Row(r.rows, i, r.rowSize)
	obs := row[2+r.actionSize:]
	return transition{obs[:r.obsSize], row[2:][:r.actionSize], obs[r.obsSize:], row[0], row[1] > 0, row[1] < 0}
}

// nStep returns the n-step transition that begins at i, and the discount of its next observation's value. It covers
// fewer steps if the episode or the buffer ends first. A slot's transitions lie stride apart.
func (r *replayBuffer) nStep(i, steps, stride int, gamma float32) (t transition, discount float32) {
	t, discount = r.at(i), gamma
	newer := (r.added - 1 - i) % r.capacity // the transitions added after i
	for ; steps > 1 && newer >= stride && !t.terminated && !t.truncated; steps-- {
		i, newer = (i+stride)%r.capacity, newer-stride
		later := r.at(i)
		t.reward += discount * later.reward
		t.next, t.terminated, t.truncated, discount = later.next, later.terminated, later.truncated, discount*gamma
	}
	if t.terminated {
		discount = 0
	}
	return t, discount
}
