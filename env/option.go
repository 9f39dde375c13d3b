package env

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/wakegym/wakegym/internal/errtext"
)

// A Type is the type of an option or of a field's elements.
type Type string

// The types, each with the Go type of its resolved values.
const (
	Bool   Type = "bool"   // bool
	Int    Type = "int"    // int
	Float  Type = "float"  // float64
	String Type = "string" // string
	Ints   Type = "ints"   // []int
	Floats Type = "floats" // []float64
)

// maxListLength bounds a list option that has no fixed length.
const maxListLength = 4096

// Format writes a resolved value as Options.Parse reads it.
func Format(value any) string {
	if varied := (Values{Vary: value}).Varied(); varied != nil {
		return strings.Join(varied.assignments(formatVaried), " ")
	}
	if list := reflect.ValueOf(value); list.Kind() == reflect.Slice {
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(value), "[]"), " ", ",")
	}
	if x, ok := value.(float64); ok && x == math.Trunc(x) && math.Abs(x) < 1e18 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return fmt.Sprint(value)
}

// An Option declares one setting. Validation, listings and the manual's tables
// all come from it.
type Option struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Default is nil for a reset option, which is drawn at random unless given.
	Default any `json:"default"`
	// Min and Max bound a number, or each number of a list.
	Min float64 `json:"min"`
	Max float64 `json:"max"`
	// Choices, unless empty, lists the strings allowed.
	Choices []string `json:"choices,omitempty"`
	// Length, unless zero, fixes the length of a list.
	Length int `json:"length,omitempty"`
	// When lists conditions, each like "observe=latent|estimate", that must
	// all hold for the option to have an effect.
	When []string `json:"when,omitempty"`
	// Observes means that the option only chooses what the agent observes, and leaves the episodes alone.
	Observes bool   `json:"observes,omitempty"`
	Help     string `json:"help"`
}

// Allowed words the values that the option takes.
func (o Option) Allowed() string {
	bounds := fmt.Sprintf("from %s to %s", Format(o.Min), Format(o.Max))
	count := ""
	if o.Length > 0 {
		count = fmt.Sprint(o.Length, " ")
	}
	switch o.Type {
	case Bool:
		return "true or false"
	case Int:
		return "an integer " + bounds
	case Float:
		return "a number " + bounds
	case Ints:
		return "a list of " + count + "integers " + bounds
	case Floats:
		return "a list of " + count + "numbers " + bounds
	}
	if len(o.Choices) > 0 {
		return "one of " + strings.Join(o.Choices, ", ")
	}
	return "a name"
}

func (o Option) isList() bool { return o.Type == Ints || o.Type == Floats }

// CheckEffect refuses an option with a condition that none of the resolved values meets.
func (o Option) CheckEffect(resolved Values) error {
	for _, condition := range o.When {
		name, choices, _ := strings.Cut(condition, "=")
		meets := func(value any) bool { return slices.Contains(strings.Split(choices, "|"), Format(value)) }
		if actual := resolved.Each(name); !slices.ContainsFunc(actual, meets) {
			return Errorf(BadOption, "option %s has no effect with %s=%s; it needs %s",
				o.Name, name, formatVaried(actual), condition)
		}
	}
	return nil
}

// Number converts any of Go's integer and floating-point types.
func Number(value any) (float64, bool) {
	switch v := reflect.ValueOf(value); {
	case v.CanFloat():
		return v.Float(), true
	case v.CanInt():
		return float64(v.Int()), true
	case v.CanUint():
		return float64(v.Uint()), true
	}
	return 0, false
}

// resolve is convert, with an error that says what is allowed.
func (o Option) resolve(value any) (any, error) {
	converted, ok := o.convert(value)
	if !ok {
		return nil, Errorf(BadOption, "option %s must be %s, not %s", o.Name, o.Allowed(), o.showRefused(value))
	}
	return converted, nil
}

// convert returns value in the option's Go type, if it is allowed.
func (o Option) convert(value any) (any, bool) {
	switch o.Type {
	case Bool:
		_, ok := value.(bool)
		return value, ok
	case String:
		text, ok := value.(string)
		return text, ok && (len(o.Choices) == 0 || slices.Contains(o.Choices, text))
	case Int:
		return number[int](o, value)
	case Float:
		return number[float64](o, value)
	case Ints:
		return numbers[int](o, value)
	case Floats:
		return numbers[float64](o, value)
	}
	return nil, false
}

func number[T int | float64](o Option, value any) (T, bool) {
	x, ok := Number(value)
	if x == 0 {
		x = 0 // -0 would print, and so fingerprint, differently
	}
	return T(x), ok && o.Min <= x && x <= o.Max && float64(T(x)) == x
}

func numbers[T int | float64](o Option, value any) ([]T, bool) {
	list, isList := asList(value)
	if !isList || list.Len() > maxListLength || o.Length > 0 && list.Len() != o.Length {
		return nil, false
	}
	converted := make([]T, list.Len())
	for i := range converted {
		var ok bool
		if converted[i], ok = number[T](o, list.Index(i).Interface()); !ok {
			return nil, false
		}
	}
	return converted, true
}

func asList(value any) (reflect.Value, bool) {
	list := reflect.ValueOf(value)
	_, binary := value.([]byte)
	return list, !binary && (list.Kind() == reflect.Slice || list.Kind() == reflect.Array)
}

// showRefused words a value that convert refuses; of a list, the part at fault.
func (o Option) showRefused(value any) string {
	list, isList := asList(value)
	if !isList || !o.isList() {
		return errtext.Show(value)
	}
	if list.Len() > maxListLength {
		return fmt.Sprintf("a list of %d; the most is %d", list.Len(), cmp.Or(o.Length, maxListLength))
	}
	o.Length = 0
	for i := range list.Len() {
		element := list.Index(i).Interface()
		if _, nested := asList(element); nested {
			return "a list of lists; flatten it"
		}
		if _, ok := o.convert([]any{element}); !ok {
			return "a list that holds " + errtext.Show(element)
		}
	}
	return fmt.Sprintf("a list of %d", list.Len())
}

// parse reads text as a value of the option's type, or returns it unchanged
// for convert to refuse.
func (o Option) parse(text string) any {
	switch o.Type {
	case Bool:
		if value, err := strconv.ParseBool(text); err == nil {
			return value
		}
	case Int, Float:
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			return value
		}
	case Ints, Floats:
		list := []float64{}
		for _, item := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("[](), ", r) }) {
			value, err := strconv.ParseFloat(item, 64)
			if err != nil {
				return text
			}
			list = append(list, value)
		}
		return list
	}
	return text
}
