// Package pool runs a problem's tasks as a batch in this process, on all cores.
package pool

import (
	"cmp"
	"context"
	"errors"
	"slices"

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
	// turns and ended are scratch for the groups that step.
	turns []env.Turn
	ended []int
	order order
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
		slots:     make([]slot, size), turns: make([]env.Turn, size), ended: make([]int, size),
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

// NewBatch returns buffers like those of [env.NewBatch], for a caller that never writes to them. Their Obs and Info
// are the pool's own rows, which then need no copying.
func (p *Pool) NewBatch() *env.Batch {
	b := env.NewBatch(p)
	b.Obs, b.Info = p.obs, p.info
	return b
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
		p.slots[i].choose(seed)
		p.begin.add(i)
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
	out.FinalObs, out.FinalInfo = slices.Grow(out.FinalObs, len(p.obs)), slices.Grow(out.FinalInfo, len(p.info))
	p.actions, p.out = actions, out
	p.order.sort(p.stepping.slots)
	err := p.stepping.run()
	p.actions, p.out = nil, nil
	if err != nil {
		return err
	}
	for i := range p.slots {
		if out.Ended(i) {
			obs, info := p.finalRows(out, i)
			out.FinalObs, out.FinalInfo = append(out.FinalObs, obs...), append(out.FinalInfo, info...)
		}
	}
	p.publish(out)
	return nil
}

// finalRows returns where a slot's final rows wait, in the spare capacity of out, until Step closes the gaps.
func (p *Pool) finalRows(out *env.Batch, i int) ([]float32, []float64) {
	return env.Row(out.FinalObs[:len(p.obs)], i, p.obsSize), env.Row(out.FinalInfo[:len(p.info)], i, p.infoSize)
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
	allFinite := simd.Finite(actions)
	for i, active := range p.active {
		switch {
		case mask != nil && !mask[i]:
			continue
		case !active:
			return cmp.Or(p.checkStarted(i),
				env.Errorf(env.BadState, "slot %d has finished its episode; reset it, or mask it out", i))
		case !allFinite && !simd.Finite(env.Row(actions, i, p.actionSize)):
			return env.Errorf(env.BadValue, "actions: slot %d: %v is not finite", i, env.Row(actions, i, p.actionSize))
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
	ended := p.ended[g.room:][:0]
	for k, i := range g.slots {
		outcome := p.slots[i].record(&p.problem, turns[k].Action, turns[k].Outcome)
		p.out.Reward[i] = float32(outcome.Reward)
		if outcome.Terminated || outcome.Truncated {
			p.out.Terminated[i], p.out.Truncated[i] = outcome.Terminated, outcome.Truncated
			ended = append(ended, i)
		}
	}
	clear(turns) // a batch keeps no argument
	p.observe(g)
	p.finish(group{slots: ended})
}

// finish keeps the final rows of slots whose episodes have ended. With autoreset it begins their next
// at once, while they are in this core's cache.
func (p *Pool) finish(g group) {
	for _, i := range g.slots {
		obs, info := p.finalRows(p.out, i)
		copy(obs, env.Row(p.obs, i, p.obsSize))
		copy(info, env.Row(p.info, i, p.infoSize))
		if p.autoreset {
			p.slots[i].choose(env.NoSeed)
		}
	}
	if p.autoreset {
		p.beginGroup(g)
	}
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
