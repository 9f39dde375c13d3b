package env

import (
	"maps"
	"slices"
	"strings"
)

// Values maps the names of options to their values. Under the key [Vary] it may hold lists of values.
type Values map[string]any

// With returns a copy of v in which the values of other take precedence. A plain value of other
// ends its option's variation in v, and a variation replaces the plain value.
func (v Values) With(other Values) Values {
	merged := make(Values, len(v)+len(other))
	maps.Copy(merged, v)
	later := other.Varied()
	for name := range later {
		delete(merged, name)
	}
	maps.Copy(merged, other)
	_, replaced := other[Vary]
	if varied := v.Varied(); varied != nil && (later != nil || !replaced) {
		for name := range other {
			delete(varied, name)
		}
		maps.Copy(varied, later)
		merged.setVaried(varied)
	}
	return merged
}

// Without returns a copy of v that lacks those names, whether they are plain or varied.
func (v Values) Without(names ...string) Values {
	unset := Values{}
	for _, name := range names {
		unset[name] = nil
	}
	rest := v.With(unset)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}

// Names lists the options that v gives, plain or varied, in order.
func (v Values) Names() []string {
	varied := v.Varied()
	if varied != nil {
		v = v.Without(Vary)
	}
	return slices.Sorted(maps.Keys(v.With(varied)))
}

// String lists the values by name, as they would be typed on a command line. The varied ones follow the word vary.
func (v Values) String() string {
	plain, varied := v.texts()
	if varied != nil {
		plain = slices.Concat(plain, []string{Vary}, varied)
	}
	return strings.Join(plain, " ")
}

// Flags returns the values as repeats of a command-line flag, each after a space. Varied ones have the flag vary.
func (v Values) Flags(flag string) (text string) {
	plain, varied := v.texts()
	for _, assignment := range plain {
		text += " --" + flag + " " + assignment
	}
	for _, assignment := range varied {
		text += " --" + Vary + " " + assignment
	}
	return text
}

// texts returns the assignments of the plain options and of the varied ones.
func (v Values) texts() (plain, varied []string) {
	lists := v.Varied()
	if lists != nil {
		v = v.Without(Vary)
	}
	return v.assignments(Format), lists.assignments(formatVaried)
}

func (v Values) assignments(format func(any) string) (texts []string) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		texts = append(texts, name+"="+format(v[name]))
	}
	return texts
}
