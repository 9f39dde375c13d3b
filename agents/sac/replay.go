package sac

import "github.com/wakegym/wakegym/env"

// A transition is stored unscaled, since the scales move during training.
type transition struct {
	obs, action, next []float32
	reward            float32
	// Only termination ends the value. A time-out ends just the episode.
	terminated, truncated bool
}

// A replay keeps the latest transitions in a ring, each in one row.
type replay struct {
	obsSize, actionSize, rowSize int
	rows                         []float32
	capacity, added              int
}

func newReplay(obsSize, actionSize, capacity, maxBytes int) *replay {
	rowSize := 2*obsSize + actionSize + 2
	capacity = max(1, min(capacity, maxBytes/(4*rowSize)))
	return &replay{obsSize: obsSize, actionSize: actionSize, rowSize: rowSize, rows: make([]float32, capacity*rowSize), capacity: capacity}
}

func (r *replay) size() int { return min(r.added, r.capacity) }

func (r *replay) add(t transition) {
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

// at returns a view of a transition below size.
func (r *replay) at(i int) transition {
	row := env.Row(r.rows, i, r.rowSize)
	obs := row[2+r.actionSize:]
	return transition{obs[:r.obsSize], row[2:][:r.actionSize], obs[r.obsSize:], row[0], row[1] > 0, row[1] < 0}
}

// span joins transition i and those that follow it in its episode, up to steps
// in all. A slot's transitions lie stride apart. The reward is their discounted
// sum, and discount is what the value of next is worth beside it.
func (r *replay) span(i, steps, stride int, gamma float32) (t transition, discount float32) {
	t, discount = r.at(i), gamma
	for newer := (r.added - 1 - i) % r.capacity; steps > 1 && newer >= stride && !t.terminated && !t.truncated; newer -= stride {
		i, steps = (i+stride)%r.capacity, steps-1
		later := r.at(i)
		t.reward += discount * later.reward
		t.next, t.terminated, t.truncated, discount = later.next, later.terminated, later.truncated, discount*gamma
	}
	if t.terminated {
		discount = 0
	}
	return t, discount
}
