package bench

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/env"
)

// A point places a row in a comparison's sweeps. For each key it has the index of the row's value on that key's
// axis, or anywhere.
type point []int

// anywhere stands for a key that has no bearing on a row, which therefore holds at all of its values.
const anywhere = -1

// meets tells whether two rows hold at a common point.
func (p point) meets(other point) bool {
	for i := range p {
		if p[i] != other[i] && p[i] != anywhere && other[i] != anywhere {
			return false
		}
	}
	return true
}

// or returns the point with the other's values where it has none.
func (p point) or(other point) point {
	p = slices.Clone(p)
	for i := range p {
		if p[i] == anywhere {
			p[i] = other[i]
		}
	}
	return p
}

// only returns the point without its values of the keys whose indices keep refuses.
func (p point) only(keep func(key int) bool) point {
	p = slices.Clone(p)
	for i := range p {
		if !keep(i) {
			p[i] = anywhere
		}
	}
	return p
}

// place lists the values of each key, numbers in rising order and others as the suite has them,
// and gives each method its point.
func (c *comparison) place() {
	c.points = map[*method]point{}
	for _, k := range c.keys {
		// A row that does not sweep the key still has a place if the key decides its episodes.
		valueOf := func(m *method) any {
			values := k.valuesFor(m, m.problems)
			if _, swept := m.at[k]; len(values) != 1 || !swept && !k.changesTask(m.definition) {
				return nil
			}
			return values[0]
		}
		values := mapped(c.methods, valueOf)
		axis := distinct(filtered(values, func(v any) bool { return v != nil }), env.Format)
		slices.SortStableFunc(axis, func(a, b any) int {
			x, _ := env.Number(a)
			y, _ := env.Number(b)
			return cmp.Compare(x, y)
		})
		texts := mapped(axis, env.Format)
		for i, m := range c.methods {
			index := anywhere
			if values[i] != nil {
				index = slices.Index(texts, env.Format(values[i]))
			}
			c.points[m] = append(c.points[m], index)
		}
		c.axes = append(c.axes, axis)
	}
}

// value words a point's value of the i-th key.
func (c comparison) value(p point, i int) string {
	if p[i] == anywhere {
		return "-"
	}
	return cmp.Or(env.Format(c.axes[i][p[i]]), "none")
}

// where words a point, as in "sensor_count=4 window=2".
func (c comparison) where(p point) string {
	var pairs []string
	for i, k := range c.keys {
		if p[i] != anywhere {
			pairs = append(pairs, k.column+"="+c.value(p, i))
		}
	}
	return strings.Join(pairs, " ")
}
