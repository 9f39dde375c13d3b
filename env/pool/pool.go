// Package pool runs a problem's tasks as a batch in this process, on all cores.
package pool

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/internal/par"
	"github.com/wakegym/wakegym/internal/simd"
)

// A Pool is the [env.Env] that runs its tasks in this process. It builds a slot's task at its first reset.
//
// An inexact problem is taken for a user's simulator in other processes. Its slots all step at once, however few
// the cores. It has no snapshots, and its pictures come from a [Camera].
//
// When its problem's context ends, a call gives up with the cause, and the pool is fit only to be closed.
type Pool struct {
	ctx                           context.Context
	problem                       env.Problem
	obsSize, actionSize, infoSize int
	autoreset                     bool

	slots []slot
	obs   []float32 // each slot's current row
	info  []float64
	// active and failed repeat what the slots know, so that the serial passes of a step
	// leave the slots in the caches of the cores that step them.
	active, failed []bool

	team                      par.Team
	stepping, begin, restored *loop
	turns                     []env.Turn // scratch for the groups that step
	order                     order
	// actions and out are the arguments of the Step in progress.
	actions []float32
	out     *env.Batch
}

// Local returns the function that makes batches of a registry's environments in this process.
func Local(registry env.Registry) func(env.Config) (env.Env, error) {
	return func(config env.Config) (env.Env, error) {
		problem, err := registry.Problem(config.ID, config.Options)
		if err != nil {
			return nil, err
		}
		batch, _, err := Make(problem, config)
		return batch, err
	}
}

// Make returns the batch that config asks for, and the pool that runs its episodes. They differ
// if the batch is an evaluation. Make ignores config.ID and config.Options.
func Make(problem env.Problem, config env.Config) (env.Env, *Pool, error) {
	switch {
	case config.Size < 1:
		return nil, nil, env.Errorf(env.BadValue, "num_envs must be at least 1, not %d", config.Size)
	case config.Evaluate != nil && config.ManualReset:
		return nil, nil, env.Errorf(env.BadValue, "autoreset cannot be turned off in an evaluation")
	}
	spec, size := &problem.Spec, config.Size
	p := &Pool{
		ctx: problem.Context(), problem: problem,
		obsSize: spec.Observation.Size(), actionSize: spec.Action.Size(), infoSize: spec.Info.Size(),
		autoreset: !config.ManualReset && config.Evaluate == nil,
		slots:     make([]slot, size), turns: make([]env.Turn, size),
		active: make([]bool, size), failed: make([]bool, size), order: newOrder(size),
	}
	for i := range p.slots {
		p.slots[i].Seed = env.NoSeed
	}
	p.obs, p.info = make([]float32, size*p.obsSize), make([]float64, size*p.infoSize)
	p.stepping = newLoop(problem, &p.team, size, p.stepGroup)
	p.begin = newLoop(problem, &p.team, size, p.beginGroup)
	p.restored = newLoop(problem, &p.team, size, p.observe)
	if config.Evaluate == nil {
		return p, p, nil
	}
	scorer, err := evaluation.New(p, *config.Evaluate)
	return scorer, p, err
}

// Spec implements [env.Env].
func (p *Pool) Spec() env.Spec { return p.problem.Spec }

// Size implements [env.Env].
func (p *Pool) Size() int { return len(p.slots) }

// Return returns the sum of the rewards of a slot's latest episode, before they were rounded to float32.
func (p *Pool) Return(slot int) float64 { return p.slots[slot].reward }

// Close implements [env.Env].
func (p *Pool) Close() error { return closeAll(p.slots) }

func closeAll(slots []slot) (err error) {
	for i := range slots {
		err = errors.Join(err, slots[i].close())
	}
	return err
}

// Reset implements [env.Env].
func (p *Pool) Reset(start env.Start, out *env.Batch) error {
	options, err := p.checkReset(start, out)
	if err != nil {
		return err
	}
	for i := range p.slots {
		if start.Mask != nil && !start.Mask[i] {
			continue
		}
		seed := env.NoSeed
		if start.Seeds != nil {
			seed = start.Seeds[i]
		}
		p.schedule(i, seed)
		if options != nil {
			p.slots[i].Options = options[i]
		}
	}
	if err := p.begin.run(); err != nil {
		return err
	}
	p.clear(out)
	p.publish(out)
	return nil
}

// checkReset returns each slot's resolved reset options, if there are any.
func (p *Pool) checkReset(start env.Start, out *env.Batch) (options []env.Values, err error) {
	slots := len(p.slots)
	for _, err := range []error{
		out.Fits(slots, p.obsSize, p.infoSize),
		env.CheckCount("mask", start.Mask, slots),
		env.CheckCount("seeds", start.Seeds, slots),
		env.CheckCount("options", start.Options, slots),
	} {
		if err != nil {
			return nil, err
		}
	}
	for i, seed := range start.Seeds {
		if seed > env.MaxSeed && seed != env.NoSeed {
			return nil, env.Errorf(env.BadValue, "seeds: slot %d: %d is above the largest seed, 2^53-1", i, seed)
		}
	}
	for i, given := range start.Options {
		resolved, err := p.resolveOptions(given)
		if p.ctx.Err() != nil {
			return nil, context.Cause(p.ctx)
		} else if err != nil {
			return nil, env.Errorf(env.BadOption, "options: slot %d: %v", i, err)
		}
		options = append(options, resolved)
	}
	return options, nil
}

func (p *Pool) resolveOptions(given env.Values) (env.Values, error) {
	if len(given) == 0 {
		return nil, nil
	}
	options, err := p.problem.Spec.ResetOptions.Resolve(given)
	if err == nil && p.problem.CheckReset != nil {
		err = p.problem.CheckReset(options)
	}
	return options, err
}

// schedule settles the seed of slot i's next episode, for p.begin to start.
func (p *Pool) schedule(i int, seed uint64) {
	s := &p.slots[i]
	switch {
	case seed != env.NoSeed:
	case s.Seed != env.NoSeed:
		seed = env.NextSeed(s.Seed)
	default:
		seed = rand.Uint64N(env.FirstValidationSeed)
	}
	s.Seed, s.Options = seed, nil
	p.begin.add(i)
}

func (p *Pool) beginGroup(g group) {
	for _, i := range g.slots {
		if p.ctx.Err() != nil {
			return
		}
		p.slots[i].begin(&p.problem)
		p.order.note(i, p.slots[i].task)
	}
	p.observe(g)
}

// observe brings the group's rows up to date.
func (p *Pool) observe(g group) {
	for _, i := range g.slots {
		s := &p.slots[i]
		// Written only on a change, because the cores share these cache lines.
		if failed := s.failure != nil; s.active != p.active[i] || failed != p.failed[i] {
			p.active[i], p.failed[i] = s.active, failed
		}
		if s.failure == nil {
			info := env.Row(p.info, i, p.infoSize)
			info[0] = float64(s.Seed)
			s.task.Observe(env.Row(p.obs, i, p.obsSize), info[1:])
		}
	}
}

// Step implements [env.Env].
func (p *Pool) Step(actions []float32, mask []bool, out *env.Batch) error {
	if err := p.selectSlots(actions, mask, out); err != nil {
		p.stepping.cancel()
		return err
	}
	p.clear(out)
	p.actions, p.out = actions, out
	p.order.sort(p.stepping.slots)
	err := p.stepping.run()
	p.actions, p.out = nil, nil
	if err != nil {
		return err
	}

	for i := range p.slots {
		if !out.Ended(i) {
			continue
		}
		out.FinalObs = append(out.FinalObs, env.Row(p.obs, i, p.obsSize)...)
		out.FinalInfo = append(out.FinalInfo, env.Row(p.info, i, p.infoSize)...)
		if p.autoreset {
			p.schedule(i, env.NoSeed)
		}
	}
	if err := p.begin.run(); err != nil {
		return err
	}
	p.publish(out)
	return nil
}

// selectSlots checks the arguments of Step and adds its slots to p.stepping.
func (p *Pool) selectSlots(actions []float32, mask []bool, out *env.Batch) error {
	slots := len(p.slots)
	if err := out.Fits(slots, p.obsSize, p.infoSize); err != nil {
		return err
	}
	if err := env.CheckCount("mask", mask, slots); err != nil {
		return err
	}
	if len(actions) != slots*p.actionSize {
		return env.Errorf(env.BadShape, "actions: got %d numbers, want %d for each of %d slots",
			len(actions), p.actionSize, slots)
	}
	for i, active := range p.active {
		action := env.Row(actions, i, p.actionSize)
		switch {
		case mask != nil && !mask[i]:
			continue
		case !active:
			return cmp.Or(p.checkStarted(i),
				env.Errorf(env.BadState, "slot %d has finished its episode; reset it, or mask it out", i))
		case !simd.Finite(action):
			return env.Errorf(env.BadValue, "actions: slot %d: %v is not finite", i, action)
		}
		p.stepping.add(i)
	}
	return nil
}

// checkStarted refuses a slot that holds no episode.
func (p *Pool) checkStarted(i int) error {
	switch s := &p.slots[i]; {
	case s.failure != nil:
		return env.Errorf(env.BadState, "slot %d has failed, and needs a reset: %v", i, s.failure)
	case s.Seed == env.NoSeed:
		return env.Errorf(env.BadState, "slot %d has not been reset", i)
	}
	return nil
}

func (p *Pool) stepGroup(g group) {
	turns := p.turns[g.room:][:len(g.slots)]
	for k, i := range g.slots {
		turns[k].Task, turns[k].Action = p.slots[i].task, env.Row(p.actions, i, p.actionSize)
	}
	if together, ok := turns[0].Task.(env.Lockstepper); ok {
		together.StepAll(turns)
	} else {
		for k := 0; k < len(turns) && p.ctx.Err() == nil; k++ {
			turns[k].Outcome = turns[k].Task.Step(turns[k].Action)
		}
	}
	for k, i := range g.slots {
		outcome := p.slots[i].record(&p.problem, turns[k].Action, turns[k].Outcome)
		p.out.Reward[i] = float32(outcome.Reward)
		if !p.slots[i].active {
			p.out.Terminated[i], p.out.Truncated[i] = outcome.Terminated, outcome.Truncated
		}
	}
	clear(turns) // a batch keeps no argument
	p.observe(g)
}

// clear makes out say that nothing happened.
func (p *Pool) clear(out *env.Batch) {
	clear(out.Reward)
	clear(out.Terminated)
	clear(out.Truncated)
	out.FinalObs, out.FinalInfo = out.FinalObs[:0], out.FinalInfo[:0]
}

// publish copies the slots' current state to out.
func (p *Pool) publish(out *env.Batch) {
	copy(out.Obs, p.obs)
	copy(out.Info, p.info)
	copy(out.Active, p.active)
	out.Failures = nil
	for i, failed := range p.failed {
		if failed {
			out.Failures = append(out.Failures, env.Failure{Slot: i, Message: p.slots[i].failure.Error()})
		}
	}
}
