package env

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/internal/errtext"
)

// Options declares a set of settings.
type Options []Option

// Declare reads the declarations from a struct that holds the defaults. Each
// field with an option tag, in it or in a struct that it embeds, is one:
//
//	Speed   float64 `option:"speed" range:"0 10" help:"swimming speed"`
//	Observe string  `option:"observe" choices:"field sensors" help:"..."`
//	Noise   float64 `option:"noise" range:"0 1" when:"observe=sensors" help:"..."`
//
// A field is a bool, int, float64 or string, or a slice or array of int or
// float64; numbers need a range. The tag observes:"true" sets [Option.Observes].
// Declare panics on a mistake in the struct.
func Declare(defaults any) Options {
	var options Options
	record := reflect.ValueOf(defaults)
	for _, field := range reflect.VisibleFields(record.Type()) {
		name := field.Tag.Get("option")
		if name == "" {
			continue
		}
		o := Option{
			Name:    name,
			Type:    typeOf(field.Type),
			Choices: strings.Fields(field.Tag.Get("choices")),
			When:    strings.Fields(field.Tag.Get("when")),
			Help:    field.Tag.Get("help"),
		}
		o.Observes = field.Tag.Get("observes") == "true"
		if field.Type.Kind() == reflect.Array {
			o.Length = field.Type.Len()
		}
		if o.Type != Bool && o.Type != String {
			if _, err := fmt.Sscan(field.Tag.Get("range"), &o.Min, &o.Max); err != nil {
				panic(fmt.Sprintf("option %s needs a range: %v", name, err))
			}
		}
		var ok bool
		if o.Default, ok = o.convert(record.FieldByIndex(field.Index).Interface()); !ok {
			panic(fmt.Sprintf("the default of option %s is not %s", name, o.Allowed()))
		}
		options = append(options, o)
	}
	return options
}

func typeOf(t reflect.Type) Type {
	switch t.Kind() {
	case reflect.Bool:
		return Bool
	case reflect.Int:
		return Int
	case reflect.Float64:
		return Float
	case reflect.String:
		return String
	case reflect.Slice, reflect.Array:
		return typeOf(t.Elem()) + "s"
	}
	panic(fmt.Sprintf("an option cannot be a %v", t))
}

// Fill returns the struct whose tagged fields hold the resolved values.
func Fill[Settings any](resolved Values) Settings {
	var settings Settings
	record := reflect.ValueOf(&settings).Elem()
	for _, field := range reflect.VisibleFields(record.Type()) {
		if given, ok := resolved[field.Tag.Get("option")]; ok {
			record.FieldByIndex(field.Index).Set(reflect.ValueOf(given).Convert(field.Type))
		}
	}
	return settings
}

// Find returns the declaration with that name, which the caller may modify.
func (os Options) Find(name string) (*Option, error) {
	names := make([]string, len(os))
	for i := range os {
		if os[i].Name == name {
			return &os[i], nil
		}
		names[i] = os[i].Name
	}
	return nil, Errorf(BadOption, "%s", errtext.Unknown("option", name, names))
}

// Has tells whether an option of that name is declared.
func (os Options) Has(name string) bool {
	return slices.ContainsFunc(os, func(o Option) bool { return o.Name == name })
}

// Resolve checks the given values, converts them to their options' Go types
// and adds the defaults. A nil value counts as not given. An option that varies has
// no plain value in the result; [Options.Variants] gives each combination.
func (os Options) Resolve(given Values) (Values, error) {
	resolved := make(Values, len(os))
	for _, o := range os {
		if o.Default != nil {
			resolved[o.Name] = o.Default
		}
	}
	var varied Values
	for _, name := range slices.Sorted(maps.Keys(given)) {
		o, err := os.Find(name)
		if err != nil && name == Vary { // a task's own option of that name comes first
			varied, err = os.resolveVaried(given)
		} else if err == nil && given[name] != nil {
			resolved[name], err = o.resolve(given[name])
		}
		if err != nil {
			return nil, err
		}
	}
	if len(varied) > 0 {
		resolved = resolved.With(Values{Vary: varied})
	}
	for _, o := range os {
		if given[o.Name] == nil && varied[o.Name] == nil {
			continue
		}
		if err := o.CheckEffect(resolved); err != nil {
			return nil, err
		}
	}
	return resolved, nil
}

// Changed returns the resolved values that differ from their defaults, and those that vary.
func (os Options) Changed(resolved Values) Values {
	changed, varied := Values{}, resolved.Varied()
	changed.setVaried(varied)
	for _, o := range os {
		if varied[o.Name] == nil && !reflect.DeepEqual(resolved[o.Name], o.Default) {
			changed[o.Name] = resolved[o.Name]
		}
	}
	return changed
}

// ObserveOption names the option that chooses the observation.
const ObserveOption = "observe"

// Partition parts the values that only choose what the agent observes from the rest, which decide the episodes.
// Those are ObserveOption, the options that depend on it, and those that say so.
func (os Options) Partition(values Values) (task, observation Values) {
	dependent := func(condition string) bool { return strings.HasPrefix(condition, ObserveOption+"=") }
	var observing []string
	for _, o := range os {
		if o.Observes || o.Name == ObserveOption || slices.ContainsFunc(o.When, dependent) {
			observing = append(observing, o.Name)
		}
	}
	task = values.Without(observing...)
	return task, values.Without(task.Names()...)
}

// WithDefaults returns a copy of the declarations with other defaults.
func (os Options) WithDefaults(defaults Values) (Options, error) {
	resolved, err := os.Resolve(defaults)
	if err != nil {
		return nil, err
	}
	if resolved.Varied() != nil {
		return nil, Errorf(BadOption, "a default cannot vary")
	}
	options := slices.Clone(os)
	for i := range options {
		options[i].Default = resolved[options[i].Name]
	}
	return options, nil
}

// Parse reads assignments such as "observe=phase" and "arena=1,-2,8,2". The
// result still has to be resolved.
func (os Options) Parse(assignments []string) (Values, error) {
	values := Values{}
	for _, assignment := range assignments {
		o, text, err := os.cutAssignment(assignment)
		if err != nil {
			return nil, err
		}
		values[o.Name] = o.parse(text)
	}
	return values, nil
}

// cutAssignment returns the option that an assignment names, and the text of its value.
func (os Options) cutAssignment(assignment string) (*Option, string, error) {
	name, text, ok := strings.Cut(assignment, "=")
	if !ok {
		return nil, "", Errorf(BadOption, "%s is not of the form name=value", errtext.Show(assignment))
	}
	o, err := os.Find(strings.TrimSpace(name))
	return o, strings.TrimSpace(text), err
}
