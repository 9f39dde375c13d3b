package sac

import "github.com/wakegym/wakegym/env"

// A transition is stored unscaled, since the scales move during training. A
// time-out is not marked: what follows it has value, like any other next.
type transition struct {
	obs, action, next []float32
	reward            float32
	terminated        bool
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
	var terminated float32
	if t.terminated {
		terminated = 1
	}
	row := env.Row(r.rows, r.added%r.capacity, r.rowSize)
	row[0], row[1] = t.reward, terminated
	copy(row[2:], t.action)
	copy(row[2+r.actionSize:], t.obs)
	copy(row[2+r.actionSize+r.obsSize:], t.next)
	r.added++
}

// at returns a view of a transition below size.
func (r *replay) at(i int) transition {
	row := env.Row(r.rows, i, r.rowSize)
	obs := row[2+r.actionSize:]
	return transition{obs[:r.obsSize], row[2:][:r.actionSize], obs[r.obsSize:], row[0], row[1] != 0}
}
