package sac

import "github.com/wakegym/wakegym/env"

// A transition is stored unscaled, since the scales move during training.
type transition struct {
	obs, action, next []float32
	reward            float32
	// The target bootstraps from next after truncation, but not after termination.
	terminated, truncated bool
}

// How a transition ends, as its row records it.
const goesOn, terminated, truncated = 0, 1, -1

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
		ending = terminated
	} else if t.truncated {
		ending = truncated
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
		if row := env.Row(r.rows, i%r.capacity, r.rowSize); row[1] == goesOn {
			row[1] = truncated
		}
	}
}

// These give the parts of transition i, which is below size.
func (r *replayBuffer) reward(i int) float32   { return r.rows[i*r.rowSize] }
func (r *replayBuffer) ending(i int) float32   { return r.rows[i*r.rowSize+1] }
func (r *replayBuffer) action(i int) []float32 { return r.rows[i*r.rowSize+2:][:r.actionSize] }
func (r *replayBuffer) obs(i int) []float32    { return r.rows[(i+1)*r.rowSize-2*r.obsSize:][:r.obsSize] }
func (r *replayBuffer) next(i int) []float32   { return r.rows[(i+1)*r.rowSize-r.obsSize:][:r.obsSize] }

// nStep follows an episode for that many steps from transition i. It returns the last transition, the discounted sum of
// the rewards, and the discount of the value of the last one's next observation. It covers fewer steps if the episode
// or the buffer ends first. A slot's transitions lie stride apart.
func (r *replayBuffer) nStep(i, steps, stride int, gamma float32) (last int, reward, discount float32) {
	reward, discount = r.reward(i), gamma
	for ; steps > 1 && r.ending(i) == goesOn && (r.added-1-i)%r.capacity >= stride; steps-- {
		i = (i + stride) % r.capacity
		reward += discount * r.reward(i)
		discount *= gamma
	}
	if r.ending(i) == terminated {
		discount = 0
	}
	return i, reward, discount
}
