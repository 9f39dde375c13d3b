package env

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"sync"
)

// A mixedTask plays each episode on a task of the variant that the seed draws.
type mixedTask struct {
	mix    *mix
	member // its task is nil before the first episode
	// index is the place in the mix of the variant that is playing. maxSteps and info repeat what that has.
	index, steps, maxSteps int
	info                   []float64
	closeErr               error // the first from the tasks that it has given up
}

// A member is a task of one variant.
type member struct {
	task     Task
	fallible Fallible // the task, if it is one
	group    int      // shared by the members that can be stepped together
}

func (m *mix) newMember(index int) member {
	task := m.variants[index].NewTask()
	fallible, _ := As[Fallible](task)
	return member{task, fallible, m.groups.of(companyOf(task), index)}
}

// variantGroups numbers the groups of variants whose tasks can be stepped together, in the order in which they appear.
type variantGroups struct {
	mu      sync.Mutex // guards numbers
	numbers map[any]int
}

// of returns the number of a company. Without one, the variant of that index is a group by itself.
func (g *variantGroups) of(company any, index int) int {
	type alone int
	if company == nil {
		company = alone(index)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	number, known := g.numbers[company]
	if !known {
		number = len(g.numbers)
		g.numbers[company] = number
	}
	return number
}

func (m *mix) newTask() Task { return &mixedTask{mix: m} }

func (t *mixedTask) Spec() Spec { return t.mix.spec }

// Unwrap returns the task that is playing now, so what [As] finds holds only until the next reset.
func (t *mixedTask) Unwrap() Task { return t.task }

// Group implements [Grouped].
func (t *mixedTask) Group() int { return t.group }

// Err implements [Fallible].
func (t *mixedTask) Err() error {
	if t.fallible == nil {
		return nil
	}
	return t.fallible.Err()
}

func (t *mixedTask) Reset(seed uint64, options Values) {
	t.play(t.mix.draw(seed))
	t.steps = 0
	t.task.Reset(seed, options)
}

// play makes a task of that variant the playing one.
func (t *mixedTask) play(index int) {
	if t.Err() != nil {
		t.closeErr = t.Close() // a task that has failed must not pass to another slot
	}
	if t.task != nil && t.index == index {
		return
	}
	next, surplus := t.mix.idle.exchange(t.member, t.index, index)
	if surplus != nil {
		t.closeErr = cmp.Or(t.closeErr, Close(surplus))
	}
	if next.task == nil {
		next = t.mix.newMember(index)
	}
	v := &t.mix.variants[index]
	t.member, t.index, t.maxSteps, t.info = next, index, v.Spec.MaxSteps, v.info
}

// Close closes the playing task, and the idle ones for which there is no longer room.
func (t *mixedTask) Close() error {
	err := errors.Join(t.closeErr, Close(t.task))
	if t.task != nil {
		for _, task := range t.mix.idle.leave() {
			err = errors.Join(err, Close(task))
		}
	}
	*t = mixedTask{mix: t.mix}
	return err
}

func (t *mixedTask) Step(action []float32) Outcome { return t.count(t.task.Step(action)) }

// count truncates an episode at its variant's step limit, since the batch knows only the largest.
func (t *mixedTask) count(outcome Outcome) Outcome {
	t.steps++
	outcome.Truncated = outcome.Truncated || !outcome.Terminated && t.steps >= t.maxSteps
	return outcome
}

// StepAll implements [Lockstepper]. It steps each run of tasks of one group together.
func (t *mixedTask) StepAll(turns []Turn) {
	var mixed [MaxGroup]*mixedTask
	first := 0
	for i := range turns {
		mixed[i] = turns[i].Task.(*mixedTask)
		if mixed[i].group != mixed[first].group {
			StepAll(turns[first:i])
			first = i
		}
		turns[i].Task = mixed[i].task
	}
	StepAll(turns[first:])
	for i := range turns {
		turns[i].Task, turns[i].Outcome = mixed[i], mixed[i].count(turns[i].Outcome)
	}
}

func (t *mixedTask) Observe(obs []float32, info []float64) {
	own := len(info) - len(t.info)
	t.task.Observe(obs, info[:own:own])
	copy(info[own:], t.info)
}

// A mixedState begins a saved state. That of the playing task follows.
type mixedState struct {
	Version      uint8
	Index, Steps uint32
}

const mixedStateVersion = 1

// SaveState implements [Stateful], if the tasks of every variant do.
func (t *mixedTask) SaveState() ([]byte, error) {
	inner, err := t.task.(Stateful).SaveState()
	head := mixedState{mixedStateVersion, uint32(t.index), uint32(t.steps)}
	state, _ := binary.Append(nil, binary.LittleEndian, head) // its size is fixed
	return append(state, inner...), err
}

// LoadState implements [Stateful], if the tasks of every variant do.
func (t *mixedTask) LoadState(state []byte) error {
	var head mixedState
	used, err := binary.Decode(state, binary.LittleEndian, &head)
	if err != nil || head.Version != mixedStateVersion || head.Index >= uint32(len(t.mix.variants)) ||
		int64(head.Steps) > int64(t.mix.variants[head.Index].Spec.MaxSteps) {
		return errors.New("the state of the varied options is damaged, or of a later release")
	}
	t.play(int(head.Index))
	t.steps = int(head.Steps)
	return t.task.(Stateful).LoadState(state[used:])
}

// idleTasks keeps the tasks that slots have left for another variant's, so that few are ever built.
// It holds at most one for each task that is playing, and one for each variant.
type idleTasks struct {
	mu            sync.Mutex // guards the rest
	tasks         [][]member // by variant
	idle, playing int
}

func (l *idleTasks) room() int {
	if l.playing == 0 {
		return 0
	}
	return l.playing + len(l.tasks)
}

// exchange takes in a task of one variant, or none from a newcomer, and hands out an idle task of another, if any.
// If there is no room for the first, it comes back as the surplus.
func (l *idleTasks) exchange(given member, from, to int) (next member, surplus Task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	next = l.take(to)
	switch {
	case given.task == nil:
		l.playing++
	case l.idle < l.room():
		l.tasks[from] = append(l.tasks[from], given)
		l.idle++
	default:
		surplus = given.task
	}
	return next, surplus
}

// leave notes that a playing task has been closed, and returns the idle ones that must go with it.
func (l *idleTasks) leave() (surplus []Task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.playing--
	for variant := 0; l.idle > l.room(); {
		if task := l.take(variant).task; task != nil {
			surplus = append(surplus, task)
		} else {
			variant++
		}
	}
	return surplus
}

// take removes an idle task of a variant, if there is one. The caller holds the lock.
func (l *idleTasks) take(variant int) member {
	last := len(l.tasks[variant]) - 1
	if last < 0 {
		return member{}
	}
	task := l.tasks[variant][last]
	l.tasks[variant] = slices.Delete(l.tasks[variant], last, last+1)
	l.idle--
	return task
}
