package dashboard

import (
	"errors"
	"fmt"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/pool"
)

// A Saved is a run that was read from its directory.
type Saved struct {
	Name  string
	Env   env.Identity
	State State
	// Detail describes the agent, and Note is a sentence on anything that is amiss.
	Detail, Note string
	Steps        int64
	Seconds      float64
	Metrics      []env.Metric
	Curves
	// Load returns the run's policy and the environment in which it plays, or a sentence on why it cannot.
	// It is called for each playback, by several pages at once.
	Load func() (Policy, env.Identity, error)
}

// A Policy chooses actions, as that of package agents does.
type Policy interface {
	Start(spec env.Spec) error
	Act(batch *env.Batch, actions []float32) error
}

func (s *Saved) show() (Show, error) {
	policy, identity, err := s.Load()
	return Show{identity, func(problem env.Problem, episode uint64) (Playback, error) {
		_, tasks, err := pool.Make(problem, env.Config{Size: 1, ManualReset: true})
		if err != nil {
			return nil, err
		}
		return &savedPlayback{
			policy: policy, spec: problem.Spec, tasks: tasks, out: env.NewBatch(tasks), seed: env.FirstTestSeed + episode,
			actions: make([]float32, problem.Spec.Action.Size()),
		}, nil
	}}, err
}

// A savedPlayback has a policy play the test episodes, one step for each moment.
type savedPlayback struct {
	policy  Policy
	spec    env.Spec
	tasks   *pool.Pool
	out     *env.Batch
	actions []float32
	seed    uint64 // of the next episode
	// played has the actions even of a task that saves its state, so that its viewer draws a trail.
	played pool.Episode
}

func (p *savedPlayback) Next() (*Moment, error) {
	if err := p.step(); err != nil {
		return nil, err
	}
	if len(p.out.Failures) > 0 {
		return nil, fmt.Errorf("the task failed: %s", p.out.Failures[0].Message)
	}
	moment := &Moment{Episode: p.played}
	if p.out.Ended(0) {
		e := recording{end: truncated, finalInfo: p.out.FinalInfo}
		if p.out.Terminated[0] {
			e.end = terminated
		}
		moment.Ending = e.ending(&p.spec)
	}
	var err error
	if p.spec.Inexact {
		moment.Episode, err = p.tasks.Episode(0)
	}
	return moment, err
}

// step goes on with the episode, or begins the next.
func (p *savedPlayback) step() error {
	if !p.out.Active[0] {
		p.played = pool.Episode{Seed: p.seed}
		p.seed++
		return errors.Join(p.policy.Start(p.spec), p.tasks.Reset(env.Start{Seeds: []uint64{p.played.Seed}}, p.out))
	}
	if err := p.policy.Act(p.out, p.actions); err != nil {
		return err
	}
	p.played.Actions = append(p.played.Actions, p.actions...)
	return p.tasks.Step(p.actions, nil, p.out)
}

func (p *savedPlayback) Close() error { return p.tasks.Close() }
