package pool

import "github.com/wakegym/wakegym/env"

// An order sorts the slots of a step by their [env.Grouped] tasks, so that those which gain from each other's
// company are stepped together. It changes nothing but the speed.
type order struct {
	groups []int // of each slot's episode, or 0
	// These are scratch: where each group's slots go next, and the slots as they came.
	places, unsorted []int
}

func newOrder(slots int) order {
	return order{make([]int, slots), make([]int, env.MaxVariants+1), make([]int, slots)}
}

// note takes in the group of a slot whose episode is new.
func (o *order) note(slot int, task env.Task) {
	if grouped, ok := task.(env.Grouped); ok {
		o.groups[slot] = grouped.Group()
	}
}

// sort is a counting sort.
func (o *order) sort(slots []int) {
	last := 0
	for _, slot := range slots {
		last = max(last, o.groups[slot])
	}
	if last == 0 {
		return
	}
	places := o.places[:last+2]
	clear(places)
	for _, slot := range slots {
		places[o.groups[slot]+1]++
	}
	for group := range last {
		places[group+1] += places[group]
	}
	for _, slot := range o.unsorted[:copy(o.unsorted, slots)] {
		slots[places[o.groups[slot]]] = slot
		places[o.groups[slot]]++
	}
}
