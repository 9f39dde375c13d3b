package sac

import (
	"math"

	"github.com/wakegym/wakegym/agents"
)

// A trained policy explores so little that new critics cannot learn from its actions how the value depends on them.
// So a run that starts from one explores more widely at first, and holds the actor near it for a while.
const (
	widerStd       = 0.2  // of the noise that is added to actions in [-1, 1]
	anchorWeight   = 30   // at the actor's first update
	anchorHalfLife = 1000 // in updates of the actor
)

func (l *learner) widenExploration() {
	for i, action := range l.exploration.actions {
		l.exploration.actions[i] = max(-1, min(action+float32(widerStd*l.random.NormFloat64()), 1))
	}
}

// An anchor adds ½ weight |μ(s) − μ₀(s)|² to the actor's loss, where μ₀ is the first policy's mean before tanh.
type anchor struct {
	actor   *agents.Model // the first policy; nil in a run that has none
	updates int           // of the actor so far
	weight  float32
}

// advance sets the weight for the next update.
func (a *anchor) advance(actor *agents.Model, actorFactor float32) {
	if a.actor == nil || actorFactor == 0 {
		return
	}
	if a.updates == 0 {
		a.actor.SoftUpdate(actor.Net, 1)
	}
	a.weight = 0
	if halfLives := float64(a.updates) / anchorHalfLife; halfLives < 20 {
		a.weight = float32(anchorWeight * math.Exp2(-halfLives))
	}
	a.updates++
}

// addCost adds the cost's derivative to that of a shard's outputs, and returns the shard's share of the cost.
func (a *anchor) addCost(s *shard, rowWeight float32) (loss float64) {
	if a.weight == 0 {
		return 0
	}
	first, size := a.actor.Forward(s.index, s.obs, s.rows), s.policy.size
	for row := range s.rows {
		for k := range size {
			at, output := row*size+k, 2*row*size+k
			distance := s.policy.unsquashed[at] - s.policy.offset[at] - first[output]
			s.outputGrad[output] += rowWeight * a.weight * distance
			loss += float64(rowWeight * a.weight * distance * distance / 2)
		}
	}
	return loss
}
