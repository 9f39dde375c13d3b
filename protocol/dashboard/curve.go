package dashboard

import (
	"math"
	"slices"
)

// maxBins bounds the memory of a curve.
const maxBins = 256

// A mean is a sum and the number of its terms.
type mean struct {
	sum   float64
	count int
}

// add leaves out a value that is not finite.
func (m *mean) add(value float64) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		m.sum += value
		m.count++
	}
}

// scores holds, for some episodes, the mean of each of the task's metrics and then that of the return.
type scores []mean

func (s scores) episodes() int {
	if len(s) == 0 {
		return 0
	}
	return s[len(s)-1].count
}

func (s scores) add(more scores) {
	for i, m := range more {
		s[i].sum += m.sum
		s[i].count += m.count
	}
}

// values returns the means, with NaN where there are no terms.
func (s scores) values() []float64 {
	values := make([]float64, len(s))
	for i, m := range s {
		values[i] = m.sum / float64(m.count)
	}
	return values
}

// A curve holds the scores of episodes in bins of equal width along the run's steps. When it is full, the width
// doubles.
type curve struct {
	columns int
	shift   int     // the width's logarithm to base 2
	steps   []int64 // at the last episode of each bin
	means   []mean  // a row of scores for each bin
}

func (c *curve) bin(i int) scores { return c.means[i*c.columns:][:c.columns] }

// add takes in episodes that ended at that step of the run.
func (c *curve) add(steps int64, ended scores) {
	if ended.episodes() == 0 {
		return
	}
	c.columns = len(ended)
	c.put(steps, ended)
	for len(c.steps) > maxBins {
		before := *c
		c.shift, c.steps, c.means = c.shift+1, c.steps[:0], c.means[:0]
		for i, steps := range before.steps { // each bin is read before it is overwritten
			c.put(steps, before.bin(i))
		}
	}
}

func (c *curve) put(steps int64, ended scores) {
	last := len(c.steps) - 1
	if last < 0 || steps>>c.shift > c.steps[last]>>c.shift {
		c.steps, c.means = append(c.steps, steps), append(c.means, ended...)
		return
	}
	c.steps[last] = max(c.steps[last], steps)
	c.bin(last).add(ended)
}

func (c *curve) total() scores {
	total := make(scores, c.columns)
	for i := range c.steps {
		total.add(c.bin(i))
	}
	return total
}

// A Point holds the mean of each of the task's metrics, and then that of the return. NaN stands for none.
type Point struct {
	Steps int64
	Means []float64
}

// points joins neighbouring bins until each point has that many episodes. It starts from the end, so the last
// point is of the latest episodes.
func (c *curve) points(episodes int) (points []Point) {
	joined, steps := make(scores, c.columns), int64(0)
	for i := range slices.Backward(c.steps) {
		if joined.episodes() == 0 {
			steps = c.steps[i]
		}
		joined.add(c.bin(i))
		if joined.episodes() >= episodes || i == 0 {
			points = append(points, Point{steps, joined.values()})
			clear(joined)
		}
	}
	slices.Reverse(points)
	return points
}

// smoothed returns points of enough episodes for a rate to mean something, but at least about ten points.
func (c *curve) smoothed() []Point {
	const enough, fewestPoints = 20, 10
	return c.points(min(enough, c.total().episodes()/fewestPoints))
}
