// Package sac is soft actor-critic with twin critics and a learned temperature
// (Haarnoja et al., "Soft Actor-Critic Algorithms and Applications", 2018).
package sac

import (
	"math"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/nn"
)

// Settings are SAC's options.
type Settings struct {
	agents.Common
	UpdatesPerStep int     `option:"updates_per_step" range:"1 10000" help:"gradient steps per step of the batch"`
	ReturnSteps    int     `option:"n_step" range:"1 100" help:"rewards summed before the critics' targets take over; more helps where the observation hides part of the state"`
	WarmUp         int     `option:"warm_up" range:"0 1e9" help:"transitions with random actions before the first update; at most a fifth of steps"`
	BufferSize     int     `option:"buffer_size" range:"1 1e9" help:"the most transitions that the replay buffer keeps"`
	BufferMB       int     `option:"buffer_mb" range:"1 16384" help:"the most memory that the replay buffer takes, in MiB"`
	Tau            float64 `option:"tau" range:"0 1" help:"how far the target critics move per update"`
	Temperature    float64 `option:"temperature" range:"1e-9 100" help:"α at the start, against returns scaled to unit variance"`
	TargetEntropy  float64 `option:"target_entropy" range:"-20 0.69" help:"the entropy that α is tuned to keep, per element of the action"`
	BiasCost       float64 `option:"bias_cost" range:"0 1000" help:"what the actor loses per squared mean of its actions, in [-1, 1], over a minibatch; it keeps a steady offset out of them"`
}

// Algorithm returns SAC with its default settings.
func Algorithm() agents.Algorithm {
	defaults := Settings{
		Common: agents.Common{
			Steps: 2_000_000, Envs: 32, Hidden: []int{64, 64}, Activation: "relu", Convs: agents.DefaultConvs(),
			BatchSize: 256, Rate: 2e-3, FinalRate: 0.05, Gamma: 0.99, Validations: 20, ValidationEpisodes: 2000,
		},
		UpdatesPerStep: 1, ReturnSteps: 1, WarmUp: 5000, BufferSize: 1_000_000, BufferMB: 512,
		Tau: 0.02, Temperature: 0.05, TargetEntropy: -2.5,
	}
	return agents.Algorithm{Name: "sac", Options: env.Declare(defaults), Off: env.Values{"bias_cost": 0.0},
		FineTuned: env.Values{"temperature": 0.003},
		New: func(c *agents.Collector, resolved env.Values, seed uint64) (agents.Learner, error) {
			return newLearner(c, env.Fill[Settings](resolved), env.Fill[agents.FineTuning](resolved), seed)
		}}
}

type learner struct {
	Settings
	agents.FineTuning
	collector *agents.Collector
	random    *env.Random
	policy    *agents.NetworkPolicy
	buffer    *replayBuffer

	// The actor gives the mean of each element of the action, then each raw
	// log σ. A critic reads an observation, then an action.
	actor            *agents.Model
	critics, targets [2]*agents.Model
	logAlpha         []float32 // one number
	logAlphaAdam     *nn.Adam
	updates          int
	update           *update
	anchor           anchor

	// Scratch for acting.
	predictor                *agents.Predictor
	obs, normalized, outputs []float32
	exploration              *squashedGaussian
}

func newLearner(c *agents.Collector, s Settings, f agents.FineTuning, seed uint64) (*learner, error) {
	s.WarmUp = min(s.WarmUp, s.Steps/5)
	if f.FromPolicy() {
		s.WarmUp = min(s.WarmUp, int(f.CriticShare*float64(s.Steps))/5)
	}
	if err := agents.CheckBuffer("batch_size and the observation", 4*s.BatchSize*c.ObsSize); err != nil {
		return nil, err
	}
	l := &learner{
		Settings:     s,
		FineTuning:   f,
		collector:    c,
		random:       env.NewRandom("sac", seed),
		buffer:       newReplayBuffer(c.ObsSize, c.ActionSize, min(s.BufferSize, s.Steps+c.Slots), s.BufferMB<<20),
		logAlpha:     []float32{float32(math.Log(s.Temperature))},
		logAlphaAdam: nn.NewAdam(1),
		obs:          make([]float32, c.Slots*c.ObsSize),
		normalized:   make([]float32, c.Slots*c.ObsSize),
		outputs:      make([]float32, c.Slots*2*c.ActionSize),
		exploration:  newSquashedGaussian(c.Slots, c.ActionSize),
	}
	var err error
	if l.actor, err = s.NewModel(c.Spec, 0, 2*c.ActionSize, l.random, 0.01); err != nil {
		return nil, err
	}
	for i := range l.critics {
		if l.critics[i], err = s.NewModel(c.Spec, c.ActionSize, 1, l.random, 0.1); err != nil {
			return nil, err
		}
		if l.targets[i], err = s.NewModel(c.Spec, c.ActionSize, 1, l.random, 0.1); err != nil {
			return nil, err
		}
		l.targets[i].SoftUpdate(l.critics[i].Net, 1)
	}
	if f.FromPolicy() {
		if l.anchor.actor, err = s.NewModel(c.Spec, 0, 2*c.ActionSize, l.random, 0.01); err != nil {
			return nil, err
		}
	}
	l.predictor = agents.NewPredictor(l.actor.Net)
	l.policy = c.NewPolicy(l.actor.Net, true)
	l.update = newUpdate(l)
	return l, nil
}

func (l *learner) Policy() *agents.NetworkPolicy { return l.policy }
func (l *learner) Updates() int                  { return l.updates }

// Iterate takes one step in every slot, stores the transitions, and takes gradient steps once the warm-up is over.
func (l *learner) Iterate() error {
	c := l.collector
	if c.Interrupted {
		l.buffer.truncate(c.Slots)
	}
	copy(l.obs, c.Batch.Obs)
	l.explore()
	if err := c.Step(l.exploration.actions); err != nil || c.Interrupted {
		return err
	}
	for slot, next := range c.Successors() {
		obs, action := env.Row(l.obs, slot, c.ObsSize), env.Row(l.exploration.actions, slot, c.ActionSize)
		l.buffer.add(transition{obs, action, next, c.Batch.Reward[slot], c.Batch.Terminated[slot], c.Batch.Truncated[slot]})
	}
	if c.Steps <= l.WarmUp {
		return nil
	}
	for range l.UpdatesPerStep {
		l.update.run(l.RateAt(c.Steps-c.Slots), l.ActorFactor(c.Steps-c.Slots, l.Steps))
		l.updates++
	}
	return nil
}

// explore samples an action for each slot.
func (l *learner) explore() {
	if l.collector.Steps < l.WarmUp && !l.FromPolicy() {
		for i := range l.exploration.actions {
			l.exploration.actions[i] = float32(l.random.Uniform(-1, 1))
		}
		return
	}
	l.policy.Normalizer.Apply(l.normalized, l.obs)
	l.predictor.Predict(l.outputs, l.normalized)
	l.exploration.sample(l.outputs, l.random)
	if l.ActorFactor(l.collector.Steps, l.Steps) < float32(l.ActorRate) {
		l.widenExploration()
	}
}

func (l *learner) Diagnostics() []agents.Diagnostic {
	t := minibatchMeans{math.NaN(), math.NaN(), math.NaN()}
	if l.updates > 0 {
		t = l.update.means()
	}
	return []agents.Diagnostic{
		{Name: "critic_loss", Value: agents.Measurement(t.criticLoss)},
		{Name: "actor_loss", Value: agents.Measurement(t.actorLoss)},
		{Name: "entropy", Value: agents.Measurement(t.entropy)},
		{Name: "temperature", Value: agents.Measurement(math.Exp(float64(l.logAlpha[0])))},
	}
}

func (l *learner) State(s *agents.State) {
	s.Random(l.random)
	s.Count(&l.updates)
	s.Models(l.actor, l.critics[0], l.critics[1], l.targets[0], l.targets[1])
	s.Floats(l.logAlpha)
	s.Adam(l.logAlphaAdam)
	if l.FromPolicy() {
		s.Models(l.anchor.actor)
		s.Count(&l.anchor.updates)
	}
	s.Count(&l.buffer.added)
	s.Floats(l.buffer.rows[:l.buffer.size()*l.buffer.rowSize])
}
