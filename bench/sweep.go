package bench

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
)

// A sweep lists values for some keys. Its points are all their combinations, each as env.Values.

// maxPoints bounds the grid on which one agent meets one scenario.
const maxPoints = 1000

// sweepSize returns the number of a sweep's points. It is a float, so that it cannot overflow.
func sweepSize(sweep env.Values) float64 {
	size := 1.0
	for _, values := range sweep {
		list, _ := values.([]any)
		size *= float64(max(1, len(list)))
	}
	return size
}

// checkSize refuses a suite that is too large, before any of its points is listed.
func (c *compiler) checkSize() {
	if len(c.Scenarios)*len(c.Agents) > maxCells {
		c.ok(fmt.Errorf("a suite may have up to %d cells", maxCells))
		return
	}
	scores := 0.0
	for i, s := range c.Scenarios {
		own := sweepSize(s.Sweep) * sweepSize(s.EvalSweep)
		if own > maxPoints {
			c.ok(fmt.Errorf("this scenario's sweeps have %.6g points, and the limit is %d", own, maxPoints), "scenario", i)
		}
		learnt := 0.0
		for k, a := range c.Agents {
			if !a.meets(s) {
				continue
			}
			points := own * sweepSize(a.Sweep)
			if points > maxPoints {
				err := fmt.Errorf("on the scenario %s, the sweeps have %.6g points, and the limit is %d",
					s.Name, points, maxPoints)
				c.ok(err, "agent", k, "sweep")
			}
			learnt += points * float64(len(c.seeds))
		}
		scores += max(own, learnt)
	}
	if scores > maxCells {
		c.ok(fmt.Errorf("a suite may have up to %d cells, counting each test of an eval_sweep as one, and this has %.6g",
			maxCells, scores))
	}
}

// points returns those of the sweep at a path, or one empty point if there is no sweep. The key whose name
// comes last changes fastest. None of the keys may be among the fixed values.
func (c *compiler) points(sweep env.Values, declared env.Options, fixed env.Values, path ...any) []env.Values {
	points := []env.Values{{}}
	for _, key := range slices.Sorted(maps.Keys(sweep)) {
		values, err := sweptValues(key, sweep[key], declared)
		if err == nil && fixed.Each(key) != nil {
			err = fmt.Errorf("%s is swept, and also given a value beside the sweep; remove one of the two", key)
		}
		if !c.ok(err, append(slices.Clip(path), key)...) {
			return nil
		}
		var more []env.Values
		for _, point := range points {
			for _, value := range values {
				more = append(more, point.With(env.Values{key: value}))
			}
		}
		points = more
	}
	return points
}

// sweptValues checks a key's list, and converts its values to their option's type.
func sweptValues(key string, list any, declared env.Options) (values []any, err error) {
	if key == env.Vary {
		return nil, errors.New("vary cannot be swept; give it in the options, with a scenario for each mix")
	}
	found, err := declared.Find(key)
	if err != nil {
		return nil, err
	}
	items, isList := list.([]any)
	if !isList || len(items) == 0 {
		return nil, fmt.Errorf("a sweep needs a list of values in brackets, as in %s = [a, b, c]", key)
	}
	option := *found
	option.When = nil // whether it has an effect is checked with the other options
	seen := map[string]bool{}
	for _, item := range items {
		resolved, err := env.Options{option}.Resolve(env.Values{key: item})
		if err != nil && (option.Type == env.Ints || option.Type == env.Floats) {
			return nil, fmt.Errorf("%w; its sweep is a list of such lists", err)
		} else if err != nil {
			return nil, err
		}
		text := env.Format(resolved[key])
		if seen[text] {
			return nil, fmt.Errorf("the sweep of %s has %s twice", key, errtext.Show(item))
		}
		values, seen[text] = append(values, resolved[key]), true
	}
	return values, nil
}

// atPoint adds to a mistake the point of the sweeps at which it arises.
func atPoint(err error, points ...env.Values) error {
	var texts []string
	for _, point := range points {
		if len(point) > 0 {
			texts = append(texts, point.String())
		}
	}
	if err == nil || texts == nil {
		return err
	}
	return fmt.Errorf("at %.200s: %w", strings.Join(texts, " "), err)
}

// pointName returns a point as part of a file's name, as in "sensor_count=4,window=2". It depends on no other point,
// so cells keep their names when a sweep grows.
func pointName(point env.Values) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(point)) {
		pairs = append(pairs, key+"="+env.Format(point[key]))
	}
	return fileSafe(strings.Join(pairs, ","))
}

// unsafeInName matches what a shell would act on, or what a file system might refuse or fold.
var unsafeInName = regexp.MustCompile(`[^a-z0-9_.+=,-]`)

// fileSafe returns text as it is if it suits a file's name, and otherwise its start with a digest.
func fileSafe(text string) string {
	const longest = 64
	safe := unsafeInName.ReplaceAllString(strings.ToLower(text), "_")
	if safe == text && len(safe) <= longest {
		return safe
	}
	return fmt.Sprintf("%.*s-%.12s", longest-13, safe, shortHash(text))
}

// nameAt returns the name of a scenario or an agent at a point of its sweep.
func nameAt(name string, point env.Values) string {
	return strings.TrimSuffix(name+","+pointName(point), ",")
}

// A role says what a swept key sets.
type role int

const (
	testOption     role = iota // an option of the test, and perhaps of training too
	trainingOption             // an option of training, where the test has a value of its own
	agentSetting
)

// A sweptKey is a column of the results, and an axis of their figures.
type sweptKey struct {
	name string
	role role
	// column is the name, with a prefix if it would otherwise stand for two things.
	column string
}

func newSweptKey(name string, role role, d env.Definition, spec env.Spec) sweptKey {
	isMetric := slices.ContainsFunc(spec.Metrics, func(m env.Metric) bool { return m.Name == name })
	taken := isMetric || slices.Contains(csvColumns(nil, nil), name)
	k := sweptKey{name, role, name}
	switch {
	case role == trainingOption:
		k.column = "train_" + name
	case role == agentSetting && (taken || d.Options.Has(name)):
		k.column = "setting_" + name
	case taken:
		k.column = "option_" + name
	}
	return k
}

// title returns the name of the key's axis.
func (k sweptKey) title() string {
	titles := map[string]string{"reynolds": "Reynolds number", "sensor_delay": "sensor delay (steps)"}
	title := cmp.Or(titles[k.name], strings.ReplaceAll(k.name, "_", " "))
	if k.role == trainingOption {
		return title + " in training"
	}
	return title
}

// coordinates hold a method's value of each key that is swept for it.
type coordinates map[sweptKey]any

// with returns the coordinates with those of a point.
func (at coordinates) with(point env.Values, role role, d env.Definition, spec env.Spec) coordinates {
	more := coordinates{}
	maps.Copy(more, at)
	for name, value := range point {
		more[newSweptKey(name, role, d, spec)] = value
	}
	return more
}

// keysOfAll returns the keys that are swept in any of the coordinates, sorted by their columns.
func keysOfAll(all ...coordinates) []sweptKey {
	keys := coordinates{}
	for _, at := range all {
		maps.Copy(keys, at)
	}
	return slices.SortedFunc(maps.Keys(keys), func(a, b sweptKey) int {
		return cmp.Or(strings.Compare(a.column, b.column), int(a.role-b.role))
	})
}

// valuesFor returns what a key is for a method that poses those problems, whether the method sweeps it or not.
// That is one value, several if the option varies, or none if the key has no bearing on the method.
func (k sweptKey) valuesFor(m *method, posed problems) []any {
	declared, given := m.definition.Options, posed.test.Spec.Options
	switch value, swept := m.at[k]; {
	case swept:
		return []any{value}
	case !m.learns() && (k.role != testOption || !k.changesTask(m.definition)):
		return nil
	case k.role == trainingOption:
		given = posed.train.Spec.Options
	case k.role == agentSetting:
		declared, given = m.algorithm.Options, m.settings
	}
	option, err := declared.Find(k.name)
	if values := given.Each(k.name); values != nil || err != nil {
		return values
	}
	if _, noEffect := declared.Resolve(given.With(env.Values{k.name: option.Default})); noEffect != nil {
		return nil
	}
	return []any{option.Default}
}

// changesTask tells whether the key decides the test's episodes, and not only how they are observed or learnt.
func (k sweptKey) changesTask(d env.Definition) bool {
	task, _ := d.Options.Partition(env.Values{k.name: true})
	return k.role == testOption && len(task) > 0
}
