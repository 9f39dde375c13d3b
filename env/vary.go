package env

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/internal/errtext"
)

// Vary is the key of [Values] that lists the options of which each episode draws a value by its seed,
// as in Values{Vary: Values{"reynolds": []any{100, 200}}}.
const Vary = "vary"

// MaxVariants is the most combinations that the varied options may have.
const MaxVariants = 1024

// Varied returns the list of each varied option, or nil if there is none.
func (v Values) Varied() Values {
	lists := reflect.ValueOf(v[Vary])
	if lists.Kind() != reflect.Map || lists.Type().Key().Kind() != reflect.String {
		return nil
	}
	varied := make(Values, lists.Len())
	for name, list := range lists.Seq2() {
		varied[name.String()] = list.Interface()
	}
	return varied
}

// setVaried replaces the lists of v.
func (v Values) setVaried(varied Values) {
	v[Vary] = varied
	if len(varied) == 0 {
		delete(v, Vary)
	}
}

// Each returns the values that an option takes: those of its list if it varies, its one value if it is
// given, and otherwise none.
func (v Values) Each(name string) []any {
	if list, ok := elements(v.Varied()[name]); ok {
		return list
	}
	if v[name] == nil {
		return nil
	}
	return []any{v[name]}
}

// Typical returns a copy of v with one value for each varied option: the median of numbers, and otherwise the first.
func (v Values) Typical() Values {
	typical := Values{}
	for name := range v.Varied() {
		list := v.Each(name)
		if len(list) == 0 {
			continue
		}
		typical[name] = list[0]
		if _, numeric := Number(list[0]); numeric {
			slices.SortFunc(list, compareNumbers)
			typical[name] = list[(len(list)-1)/2]
		}
	}
	return v.With(typical)
}

func compareNumbers(a, b any) int {
	x, _ := Number(a)
	y, _ := Number(b)
	return cmp.Compare(x, y)
}

// elements returns a copy of a list of any type.
func elements(value any) (items []any, ok bool) {
	list, ok := asList(value)
	for i := 0; ok && i < list.Len(); i++ {
		items = append(items, list.Index(i).Interface())
	}
	return items, ok
}

// formatVaried writes the list of a varied option as [Options.ParseVaried] reads it.
func formatVaried(value any) string {
	items, _ := elements(value)
	texts, separator := make([]string, len(items)), ","
	for i, item := range items {
		texts[i] = Format(item)
		if _, nested := asList(item); nested {
			separator = "/"
		}
	}
	return strings.Join(texts, separator)
}

// betweenLists matches what parts the values of a list option: a slash, or the comma between two brackets.
var betweenLists = regexp.MustCompile(`/|[\])]\s*,\s*[\[(]`)

// ParseVaried is [Options.Parse] with a second kind of assignment, which varies an option: "reynolds=100,200" or,
// where each value is itself a list, "start_disc=4,-1,0.5/5,-1,0.5".
func (os Options) ParseVaried(assignments, variations []string) (Values, error) {
	values, err := os.Parse(assignments)
	if err != nil || len(variations) == 0 {
		return values, err
	}
	varied := Values{}
	for _, variation := range variations {
		o, text, err := os.cutAssignment(variation)
		if err != nil {
			return nil, err
		}
		if varied[o.Name] != nil {
			return nil, Errorf(BadOption, "option %s is varied twice; give all its values in one list", o.Name)
		}
		items := strings.Split(strings.Trim(text, "[]"), ",")
		if o.isList() {
			items = betweenLists.Split(text, -1)
		}
		list := []any{}
		for i := 0; i < len(items) && text != ""; i++ {
			list = append(list, o.parse(strings.TrimSpace(items[i])))
		}
		varied[o.Name] = list
	}
	values[Vary] = varied
	return values, nil
}

// resolveVaried checks the lists of the given values, and converts their elements to their options' Go types.
func (os Options) resolveVaried(given Values) (Values, error) {
	varied, variants := given.Varied(), 1
	if varied == nil && given[Vary] != nil {
		return nil, Errorf(BadOption, "%s must map the names of options to lists of values, not be %s",
			Vary, errtext.Show(given[Vary]))
	}
	for _, name := range slices.Sorted(maps.Keys(varied)) {
		o, err := os.Find(name)
		if err != nil {
			return nil, Errorf(BadOption, "%s: %v", Vary, err)
		}
		list, isList := asList(varied[name])
		switch {
		case o.Default == nil:
			return nil, Errorf(BadOption, "option %s holds for one episode, so it cannot vary", name)
		case given[name] != nil:
			return nil, Errorf(BadOption, "option %s is both set and varied; do one or the other", name)
		case !isList:
			return nil, Errorf(BadOption, "%s: option %s needs a list of values, not %s",
				Vary, name, errtext.Show(varied[name]))
		case list.Len() == 0:
			return nil, Errorf(BadOption, "%s: the list of option %s is empty", Vary, name)
		}
		variants *= list.Len()
		if variants > MaxVariants {
			return nil, Errorf(BadOption, "%s: with the %d values of option %s there are more than %d combinations, "+
				"which is the limit", Vary, list.Len(), name, MaxVariants)
		}
		if varied[name], err = o.convertEach(given.Each(name)); err != nil {
			return nil, err
		}
	}
	return varied, nil
}

// convertEach converts a list of distinct values in place.
func (o Option) convertEach(list []any) ([]any, error) {
	seen := map[string]bool{}
	for i, value := range list {
		converted, err := o.resolve(value)
		if err != nil && o.isList() {
			return nil, Errorf(BadOption, "%s: %v; vary it by a list of lists, which on the command line have "+
				"slashes between them", Vary, err)
		} else if err != nil {
			return nil, Errorf(BadOption, "%s: %v", Vary, err)
		}
		text := Format(converted)
		if seen[text] {
			return nil, Errorf(BadOption, "%s: the list of option %s holds %.*s twice",
				Vary, o.Name, errtext.MaxQuoted, text)
		}
		list[i], seen[text] = converted, true
	}
	return list, nil
}

// Variants returns each combination of the varied options among resolved values, with the other options beside it.
// The option whose name comes last changes fastest. An option that has no effect in a combination has its default
// there. If nothing varies, there is one combination.
func (os Options) Variants(resolved Values) []Values {
	if resolved.Varied() == nil {
		return []Values{resolved}
	}
	variants := []Values{resolved.Without(Vary)}
	for _, name := range slices.Sorted(maps.Keys(resolved.Varied())) {
		var more []Values
		for _, variant := range variants {
			for _, value := range resolved.Each(name) {
				more = append(more, variant.With(Values{name: value}))
			}
		}
		variants = more
	}
	for _, variant := range variants {
		drawn := maps.Clone(variant)
		for _, o := range os {
			if o.CheckEffect(drawn) != nil {
				variant[o.Name] = o.Default
			}
		}
	}
	return variants
}

// Drawn returns the value of each varied option in the episode with that row of info, or nil if none varies.
func (s *Spec) Drawn(info []float64) (drawn Values) {
	for name := range s.Options.Varied() {
		at, list := s.Info.Offset(VaryPrefix+name), s.Options.Each(name)
		for choice, value := range list {
			if at >= 0 && info[at] == infoOf(value, choice) {
				drawn = drawn.With(Values{name: value})
			}
		}
	}
	return drawn
}

// infoOf returns how the info gives a drawn value: a number or a flag as itself, and anything else by its index.
func infoOf(value any, index int) float64 {
	if x, ok := Number(value); ok {
		return x
	}
	if flag, ok := value.(bool); ok {
		return map[bool]float64{true: 1}[flag]
	}
	return float64(index)
}
