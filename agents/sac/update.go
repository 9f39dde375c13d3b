package sac

import (
	"math"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/par"
)

// algorithm returns the phases of one gradient step, in the order of Algorithm 1 in the paper, whose equation numbers
// it uses. Each phase ends before the next begins. There is no automatic differentiation, so each loss is followed by
// its derivative. shard.go spreads the phases over the cores.
func (u *update) algorithm() []par.Loop {
	actionSize := u.collector.ActionSize
	weight := 1 / float32(u.BatchSize) // of one row in a mean over the minibatch
	return []par.Loop{
		// Sample transitions (s, a, r, s′) from the replay buffer, and then a′ ~ π(· | s′) and ã ~ π(· | s).
		u.eachShard(func(s *shard) {
			u.sampleTransitions(s)
			s.nextPolicy.sample(u.actor.Forward(s.index, s.nextObs, s.rows), s.random)
			s.policy.sample(u.actor.Forward(s.index, s.obs, s.rows), s.random)
			s.concat(s.replayInputs, s.obs, s.replayActions)
			s.concat(s.nextInputs, s.nextObs, s.nextPolicy.actions)
			s.concat(s.policyInputs, s.obs, s.policy.actions)
		}),

		// Update the critics (equation 5): loss = ½ (Q(s, a) − y)², where y = r + γ (min Q̄(s′, a′) − α log π(a′ | s′)).
		u.eachCriticAndShard(func(i int, s *shard) {
			s.nextQ[i] = u.targets[i].Forward(s.index, s.nextInputs, s.rows)
		}),
		u.eachCriticAndShard(func(i int, s *shard) {
			loss := 0.0
			for row, q := range u.critics[i].Forward(s.index, s.replayInputs, s.rows) {
				nextValue := min(s.nextQ[0][row], s.nextQ[1][row]) - u.alpha*s.nextPolicy.logProbs[row]
				y := s.rewards[row] + s.discounts[row]*nextValue
				loss += float64(weight * (q - y) * (q - y) / 2)
				s.qGrad[i][row] = weight * (q - y)
			}
			s.criticLoss[i] = loss
			u.critics[i].Backward(s.index, s.qGrad[i])
		}),
		// The target critics are not read again in this step, so their soft update can come now.
		eachCritic(func(i int) {
			u.critics[i].OptimizerStep(u.rate, 0)
			u.targets[i].SoftUpdate(u.critics[i].Net, float32(u.Tau))
		}),

		// Update the actor (equation 9): loss = α log π(ã | s) − min Q(s, ã). We add bias_cost × |mean ã|².
		u.eachCriticAndShard(func(i int, s *shard) {
			s.policyQ[i] = u.critics[i].Forward(s.index, s.policyInputs, s.rows)
		}),
		u.eachCriticAndShard(func(i int, s *shard) {
			var ifLower [2]float32
			ifLower[i] = -weight // the gradient of the minimum goes to the lower critic
			for row := range s.rows {
				s.qGrad[i][row] = ifLower[argmin(s.policyQ[0][row], s.policyQ[1][row])]
			}
			s.actionGrad[i] = u.critics[i].InputGrad(s.index, s.qGrad[i], actionSize)
		}),
		u.eachShard(func(s *shard) {
			var entropy float64
			loss := u.addBiasCost(s, weight)
			for row, logProb := range s.policy.logProbs {
				loss += float64(weight * (u.alpha*logProb - min(s.policyQ[0][row], s.policyQ[1][row])))
				entropy -= float64(weight * logProb)
				grad := env.Row(s.outputGrad, row, 2*actionSize)
				for k := range actionSize {
					at := row*actionSize + k
					grad[k], grad[actionSize+k] = s.policy.backward(at, s.actionGrad[0][at]+s.actionGrad[1][at], weight*u.alpha)
				}
			}
			s.actorLoss, s.entropy = loss+u.anchor.addCost(s, weight), entropy
			u.actor.Backward(s.index, s.outputGrad)
		}),
		u.eachShard(func(s *shard) { u.actor.StepShard(s.index, u.actorRate) }),

		// Update the temperature (equation 18, in log α): it rises while the entropy is below its target.
		once(func() {
			grad := [1]float32{float32(u.means().entropy - u.TargetEntropy*float64(actionSize))}
			u.logAlphaAdam.Step(u.logAlpha, grad[:], u.actorRate, 1)
		}),
	}
}

// argmin returns 1 if the second is lower, and otherwise 0.
func argmin(first, second float32) int {
	if second < first {
		return 1
	}
	return 0
}

// addBiasCost adds the derivative of the cost of the mean action to a shard's, and returns the shard's share of it.
func (u *update) addBiasCost(s *shard, weight float32) (loss float64) {
	if u.BiasCost == 0 {
		return 0
	}
	actionSize := u.collector.ActionSize
	for k := range actionSize {
		var mean float32
		for _, other := range u.shards {
			for row := range other.rows {
				mean += weight * other.policy.actions[row*actionSize+k]
			}
		}
		for row := range s.rows {
			s.actionGrad[0][row*actionSize+k] += 2 * float32(u.BiasCost) * weight * mean
		}
		loss += u.BiasCost * float64(float32(s.rows)*weight*mean*mean)
	}
	return loss
}

// run takes one gradient step at the given learning rate, of which the actor and the temperature get a fraction.
func (u *update) run(rate, actorFactor float32) {
	u.rate, u.actorRate = rate, rate*actorFactor
	u.anchor.advance(u.actor, actorFactor)
	u.alpha = float32(math.Exp(float64(u.logAlpha[0])))
	u.seed = u.random.Uint64()
	u.actor.BeginStep()
	u.team.RunAll(u.phases)
}

// sampleTransitions fills a shard with normalised and scaled transitions from the replay buffer.
func (u *update) sampleTransitions(s *shard) {
	s.random.Seed(u.seed + uint64(s.index))
	b, rewardScale := u.buffer, u.collector.RewardScale()
	for row := range s.rows {
		first := s.random.IntN(b.size())
		last, reward, discount := b.nStep(first, u.ReturnSteps, u.collector.Slots, float32(u.Gamma))
		copy(s.obs[row*b.obsSize:], b.obs(first))
		copy(s.replayActions[row*b.actionSize:], b.action(first))
		copy(s.nextObs[row*b.obsSize:], b.next(last))
		s.rewards[row], s.discounts[row] = rewardScale*reward, discount
	}
	u.policy.Normalizer.Apply(s.obs, s.obs)
	u.policy.Normalizer.Apply(s.nextObs, s.nextObs)
}
