// Package ppo is proximal policy optimisation (Schulman et al., 2017), with a
// Gaussian policy and generalised advantage estimation.
package ppo

import (
	"slices"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/par"
	"github.com/wakegym/wakegym/nn"
)

// Settings are PPO's options.
type Settings struct {
	agents.Common
	Rollout     int     `option:"rollout" range:"1 100000" help:"steps of the batch between two rounds of updates"`
	Epochs      int     `option:"epochs" range:"1 100" help:"passes over each rollout"`
	Lambda      float64 `option:"gae_lambda" range:"0 1" help:"the decay of generalised advantage estimation"`
	Clip        float64 `option:"clip" range:"0.001 10" help:"how far a probability ratio may usefully stray from 1"`
	Entropy     float64 `option:"entropy" range:"0 10" help:"the weight of the entropy bonus"`
	LogStd      float64 `option:"log_std" range:"-10 2" help:"log σ of the exploration at the start, for actions in [-1, 1]"`
	MaxGradNorm float64 `option:"max_grad_norm" range:"0 1000" help:"the longest gradient for each network; 0 means no limit"`
	CriticLoss  string  `option:"critic_loss" choices:"mse huber" help:"the critic's loss"`
	HuberDelta  float64 `option:"huber_delta" range:"0.001 1000" when:"critic_loss=huber" help:"the scaled error beyond which the loss is linear"`
}

// Algorithm returns PPO with its default settings.
func Algorithm() agents.Algorithm {
	defaults := Settings{
		Common: agents.Common{
			Steps: 3_000_000, Envs: 256, Hidden: []int{64, 64}, Activation: "relu", Convs: agents.DefaultConvs(),
			BatchSize: 1024, Rate: 3e-3, Gamma: 0.98, Validations: 20, ValidationEpisodes: 500,
		},
		Rollout: 32, Epochs: 4, Lambda: 0.8, Clip: 0.2, Entropy: 0.07, LogStd: -1, MaxGradNorm: 0.5,
		CriticLoss: "mse", HuberDelta: 1,
	}
	return agents.Algorithm{Name: "ppo", Options: env.Declare(defaults),
		FineTuned: env.Values{"log_std": -2.0},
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

	actor, critic *agents.Model
	means, values *agents.Predictor // run the actor and the critic on whole batches
	logStd        []float32
	logStdAdam    *nn.Adam
	updates       int

	rollout *rollout
	update  *update
	team    par.Team
}

func newLearner(c *agents.Collector, s Settings, f agents.FineTuning, seed uint64) (*learner, error) {
	s.Rollout = min(s.Rollout, (s.Steps+c.Slots-1)/c.Slots)
	s.BatchSize = min(s.BatchSize, s.Rollout*c.Slots)
	if err := agents.CheckBuffer("rollout and envs", s.Rollout*c.Slots*(c.ObsSize+c.ActionSize+8)); err != nil {
		return nil, err
	}
	l := &learner{
		Settings:   s,
		FineTuning: f,
		collector:  c,
		random:     env.NewRandom("ppo", seed),
		logStd:     slices.Repeat([]float32{float32(s.LogStd)}, c.ActionSize),
		logStdAdam: nn.NewAdam(c.ActionSize),
		rollout:    newRollout(c, s.Rollout),
	}
	var err error
	if l.actor, err = s.NewModel(c.Spec, 0, c.ActionSize, l.random, 0.01); err != nil {
		return nil, err
	}
	if l.critic, err = s.NewModel(c.Spec, 0, 1, l.random, 1); err != nil {
		return nil, err
	}
	l.means, l.values = agents.NewPredictor(l.actor.Net), agents.NewPredictor(l.critic.Net)
	l.policy = c.NewPolicy(l.actor.Net, false)
	l.update = newUpdate(l)
	return l, nil
}

func (l *learner) Policy() *agents.NetworkPolicy { return l.policy }
func (l *learner) Updates() int                  { return l.updates }

// Iterate collects one rollout, and learns from it for some epochs (Algorithm 1 in the paper).
func (l *learner) Iterate() error {
	rate, actorFactor := l.RateAt(l.collector.Steps), l.ActorFactor(l.collector.Steps, l.Steps)
	if err := l.collect(); err != nil || l.rollout.size == 0 {
		return err
	}
	r := l.rollout
	l.values.Predict(r.values, r.obs[:(r.size+r.slots)*l.collector.ObsSize])
	r.estimateAdvantages(l.collector.RewardScale(), float32(l.Gamma), float32(l.Lambda))
	r.standardizeAdvantages()

	order := r.order[:r.size]
	for i := range order {
		order[i] = i
	}
	minibatches := (len(order) + l.BatchSize - 1) / l.BatchSize
	for range l.Epochs {
		l.update.totals = totals{}
		l.random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for i := range minibatches {
			lo, hi := par.Span(i, minibatches, len(order))
			l.update.run(order[lo:hi], rate, actorFactor)
			l.updates++
		}
	}
	return nil
}

func (l *learner) Diagnostics() []agents.Diagnostic {
	t, logStd := l.update.totals, 0.0
	for _, value := range l.logStd {
		logStd += float64(value) / float64(len(l.logStd))
	}
	return []agents.Diagnostic{
		{Name: "approx_kl", Value: agents.Measurement(t.kl / t.rows)},
		{Name: "clip_fraction", Value: agents.Measurement(t.clipped / t.rows)},
		{Name: "critic_loss", Value: agents.Measurement(t.criticLoss / t.rows)},
		{Name: "explained_variance", Value: agents.Measurement(l.rollout.explainedVariance())},
		{Name: "log_std", Value: agents.Measurement(logStd)},
	}
}

func (l *learner) State(s *agents.State) {
	s.Random(l.random)
	s.Count(&l.updates)
	s.Models(l.actor, l.critic)
	s.Floats(l.logStd)
	s.Adam(l.logStdAdam)
}
