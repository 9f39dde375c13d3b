package pool

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/wakegym/wakegym/env"
)

// An Expert asks the planners of a pool's tasks. It remembers each slot's last plan, so that a slot which
// follows it gets the rest without a new search, even from a planner that can only begin at a reset.
type Expert struct {
	// Reserve, if set, is told the memory of each search that is to run beside the others, and may refuse it.
	// Fewer then run at a time.
	Reserve func(bytes int64) error

	pool *Pool
	last []rememberedPlan
}

// A rememberedPlan is a plan, and the episode as it was when that was made.
type rememberedPlan struct {
	env.Plan
	before Episode
	effort int
}

// NewExpert fails with [env.Unsupported] unless the pool's problem has a planner.
func NewExpert(p *Pool) (*Expert, error) {
	if !p.problem.Plans {
		return nil, env.Errorf(env.Unsupported, "%s has no planner", p.problem.Spec.Identity)
	}
	return &Expert{pool: p, last: make([]rememberedPlan, len(p.slots))}, nil
}

// PlanBytes is the most memory that an [Expert] keeps for one slot.
func PlanBytes(p env.Problem) int { return slotOverhead + 8*p.Spec.MaxSteps*p.Spec.Action.Size() }

// Plan does what [env.Oracle] describes. Callers must not modify the actions.
func (e *Expert) Plan(mask []bool, effort int) ([]env.Plan, error) {
	p := e.pool
	if effort < 1 || effort > env.MaxEffort {
		return nil, env.Errorf(env.BadValue, "effort must be from 1 to %d, not %d", env.MaxEffort, effort)
	}
	if err := env.CheckCount("mask", mask, len(p.slots)); err != nil {
		return nil, err
	}
	if mask == nil {
		mask = p.active
	}
	var unplanned []int
	for i, selected := range mask {
		if !selected || e.follows(i, effort) {
			continue
		}
		if err := e.checkPlannable(i); err != nil {
			return nil, err
		}
		unplanned = append(unplanned, i)
	}
	if err := e.search(unplanned, effort); err != nil {
		return nil, err
	}
	plans := make([]env.Plan, len(p.slots))
	for i, selected := range mask {
		if last := &e.last[i]; selected {
			plans[i] = last.From((len(p.slots[i].Actions)-len(last.before.Actions))/p.actionSize, p.actionSize)
		}
	}
	return plans, nil
}

// follows tells whether an active slot has played its last plan, and nothing else, since that was made.
// That is not known of a task that saves its state, whose actions are not logged.
func (e *Expert) follows(i, effort int) bool {
	s, last, size := &e.pool.slots[i], &e.last[i], e.pool.actionSize
	known := len(last.before.Actions)
	if !s.active || e.pool.problem.Stateful || last.effort != effort || last.before.Seed != s.Seed ||
		!reflect.DeepEqual(last.before.Options, s.Options) ||
		len(s.Actions) < known || !slices.Equal(s.Actions[:known], last.before.Actions) {
		return false
	}
	for step := range (len(s.Actions) - known) / size {
		if !slices.Equal(env.Row(s.Actions[known:], step, size), last.From(step, size).Actions[:size]) {
			return false
		}
	}
	return true
}

func (e *Expert) checkPlannable(i int) error {
	if err := e.pool.checkStarted(i); err != nil {
		return err
	}
	s := &e.pool.slots[i]
	_, replans := env.As[env.Replanner](s.task)
	switch {
	case !s.active:
		return env.Errorf(env.BadState, "slot %d has finished its episode; reset it, or mask it out", i)
	case s.steps > 0 && !replans:
		return env.Errorf(env.BadState, "slot %d is at step %d and follows no plan, and the planner of %s "+
			"can only begin at the start of an episode", i, s.steps, e.pool.problem.Spec.ID)
	}
	return nil
}

// search makes and remembers a plan for each of the slots.
func (e *Expert) search(slots []int, effort int) error {
	p := e.pool
	threads, err := e.reserve(slots, effort)
	if err != nil {
		return err
	}
	var next atomic.Int64
	plans := make([]env.Plan, len(slots))
	p.team.Run(threads, func(int) {
		for k := int(next.Add(1)) - 1; k < len(slots) && p.ctx.Err() == nil; k = int(next.Add(1)) - 1 {
			task := p.slots[slots[k]].task
			if searcher, ok := env.As[env.Searcher](task); ok {
				plans[k] = searcher.Search(p.ctx, effort)
			} else {
				planner, _ := env.As[env.Planner](task)
				plans[k] = planner.Plan(effort)
			}
		}
	})
	if p.ctx.Err() != nil {
		return context.Cause(p.ctx)
	}
	for k, i := range slots {
		s, plan := &p.slots[i], plans[k]
		if len(plan.Actions) == 0 || len(plan.Actions)%p.actionSize != 0 {
			return env.Errorf(env.BadState, "slot %d: the planner gave %d numbers, which are no rows of %d",
				i, len(plan.Actions), p.actionSize)
		}
		// A planner may not know how many steps the batch has counted.
		if left := (p.problem.Variant(s.Seed).Spec.MaxSteps - s.steps) * p.actionSize; len(plan.Actions) > left {
			plan.Actions = plan.Actions[:left]
			plan.Unreachable = plan.Unreachable || s.steps > 0
		}
		before := Episode{Seed: s.Seed, Options: s.Options, Actions: slices.Clone(s.Actions)}
		e.last[i] = rememberedPlan{plan, before, effort}
	}
	return nil
}

// reserve returns how many searches may run at a time.
func (e *Expert) reserve(slots []int, effort int) (threads int, err error) {
	bytes := 0
	for _, i := range slots {
		if searcher, ok := env.As[env.Searcher](e.pool.slots[i].task); ok {
			bytes = max(bytes, searcher.SearchBytes(effort))
		}
	}
	wanted := min(len(slots), runtime.GOMAXPROCS(0))
	if wanted == 0 || e.Reserve == nil {
		return wanted, nil
	}
	if err := e.Reserve(int64(bytes)); err != nil {
		return 0, err
	}
	for threads = 1; threads < wanted && e.Reserve(int64(bytes)) == nil; {
		threads++
	}
	return threads, nil
}

// Oracle returns the pool as an [env.Oracle].
func (p *Pool) Oracle() env.Oracle { return &oracle{Pool: p} }

type oracle struct {
	*Pool
	expert *Expert
}

func (o *oracle) Plan(mask []bool, effort int) (_ []env.Plan, err error) {
	if o.expert == nil {
		if o.expert, err = NewExpert(o.Pool); err != nil {
			return nil, err
		}
	}
	return o.expert.Plan(mask, effort)
}
