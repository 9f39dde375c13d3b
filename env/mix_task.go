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
	mix *mix
	// playing is nil before the first episode. It is a task of variant, whose place in the mix is index.
	playing  Task
	fallible Fallible // playing, if it is one
	variant  *variant
	index    int
	steps    int
	closeErr error // the first from the tasks that it has given up
}

func (m *mix) newTask() Task { return &mixedTask{mix: m} }

func (t *mixedTask) Spec() Spec { return t.mix.spec }

// Unwrap returns the task that is playing now, so what [As] finds holds only until the next reset.
func (t *mixedTask) Unwrap() Task { return t.playing }

// Group implements [Grouped].
func (t *mixedTask) Group() int { return t.index }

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
	t.playing.Reset(seed, options)
}

// play makes a task of that variant the playing one.
func (t *mixedTask) play(index int) {
	if t.Err() != nil {
		t.closeErr = t.Close() // a task that has failed must not pass to another slot
	}
	if t.playing != nil && t.index == index {
		return
	}
	next, surplus := t.mix.idle.exchange(t.playing, t.index, index)
	t.closeErr = cmp.Or(t.closeErr, Close(surplus))
	t.index, t.variant = index, &t.mix.variants[index]
	if next == nil {
		next = t.variant.NewTask()
	}
	t.playing = next
	t.fallible, _ = As[Fallible](next)
}

// Close closes the playing task, and the idle ones for which there is no longer room.
func (t *mixedTask) Close() error {
	err := errors.Join(t.closeErr, Close(t.playing))
	if t.playing != nil {
		for _, task := range t.mix.idle.leave() {
			err = errors.Join(err, Close(task))
		}
	}
	*t = mixedTask{mix: t.mix}
	return err
}

func (t *mixedTask) Step(action []float32) Outcome { return t.count(t.playing.Step(action)) }

// count truncates an episode at its variant's step limit, since the batch knows only the largest.
func (t *mixedTask) count(outcome Outcome) Outcome {
	t.steps++
	outcome.Truncated = outcome.Truncated || !outcome.Terminated && t.steps >= t.variant.Spec.MaxSteps
	return outcome
}

// StepAll implements [Lockstepper]. It steps the tasks of each variant together.
func (t *mixedTask) StepAll(turns []Turn) {
	var given [MaxGroup]Turn
	var keys [MaxGroup]int // each holds a turn's variant, and then its place
	order := keys[:copy(given[:], turns)]
	for i := range order {
		order[i] = turns[i].Task.(*mixedTask).index*MaxGroup + i
	}
	slices.Sort(order)
	first := 0
	for k, key := range order {
		turn := &given[key%MaxGroup]
		turns[k].Task, turns[k].Action = turn.Task.(*mixedTask).playing, turn.Action
		if k+1 == len(order) || order[k+1]/MaxGroup != key/MaxGroup {
			StepAll(turns[first : k+1])
			first = k + 1
		}
	}
	for k, key := range order {
		turn := &given[key%MaxGroup]
		turn.Outcome = turn.Task.(*mixedTask).count(turns[k].Outcome)
	}
	copy(turns, given[:])
}

func (t *mixedTask) Observe(obs []float32, info []float64) {
	own := len(info) - len(t.variant.info)
	t.playing.Observe(obs, info[:own:own])
	copy(info[own:], t.variant.info)
}

// A mixedState begins a saved state. That of the playing task follows.
type mixedState struct {
	Version      uint8
	Index, Steps uint32
}

const mixedStateVersion = 1

// SaveState implements [Stateful], if the tasks of every variant do.
func (t *mixedTask) SaveState() ([]byte, error) {
	inner, err := t.playing.(Stateful).SaveState()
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
	return t.playing.(Stateful).LoadState(state[used:])
}

// idleTasks keeps the tasks that slots have left for another variant's, so that few are ever built.
// It holds at most one for each task that is playing, and one for each variant.
type idleTasks struct {
	mu            sync.Mutex // guards the rest
	tasks         [][]Task   // by variant
	idle, playing int
}

func (l *idleTasks) room() int {
	if l.playing == 0 {
		return 0
	}
	return l.playing + len(l.tasks)
}

// exchange takes in a task of one variant, or nil from a newcomer, and hands out an idle task of another, or nil.
// If there is no room for the first, it comes back as the surplus.
func (l *idleTasks) exchange(task Task, from, to int) (next, surplus Task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	next = l.take(to)
	switch {
	case task == nil:
		l.playing++
	case l.idle < l.room():
		l.tasks[from] = append(l.tasks[from], task)
		l.idle++
	default:
		surplus = task
	}
	return next, surplus
}

// leave notes that a playing task has been closed, and returns the idle ones that must go with it.
func (l *idleTasks) leave() (surplus []Task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.playing--
	for variant := 0; l.idle > l.room(); {
		if task := l.take(variant); task != nil {
			surplus = append(surplus, task)
		} else {
			variant++
		}
	}
	return surplus
}

// take removes an idle task of a variant, if there is one. The caller holds the lock.
func (l *idleTasks) take(variant int) Task {
	last := len(l.tasks[variant]) - 1
	if last < 0 {
		return nil
	}
	task := l.tasks[variant][last]
	l.tasks[variant] = slices.Delete(l.tasks[variant], last, last+1)
	l.idle--
	return task
}
