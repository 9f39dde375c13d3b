package protocol

import (
	"maps"
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
)

// A parser converts the values of a request, and keeps the first error.
type parser struct{ err error }

func (p *parser) fail(code env.Code, format string, args ...any) {
	if p.err == nil {
		p.err = env.Errorf(code, format, args...)
	}
}

func (p *parser) expect(ok bool, name, want string, value any) {
	if !ok {
		p.fail(env.BadRequest, "%s must be %s, not %s", name, want, errtext.Show(value))
	}
}

func (p *parser) onlyKeys(message map[string]any, known []string) {
	unknown := func(key string) bool { return !slices.Contains(known, key) }
	for key := range message {
		if unknown(key) {
			keys := slices.Sorted(maps.Keys(message))
			p.fail(env.BadRequest, "%s", errtext.Unknown("key", keys[slices.IndexFunc(keys, unknown)], known))
			return
		}
	}
}

// whole converts a number that is an integer from 0 to 2^53-1.
func whole(value any) (uint64, bool) {
	x, ok := env.Number(value)
	return uint64(x), ok && 0 <= x && x <= float64(env.MaxSeed) && x == math.Trunc(x)
}

func (p *parser) whole(message map[string]any, key string, fallback uint64) uint64 {
	if message[key] == nil {
		return fallback
	}
	n, ok := whole(message[key])
	if !ok {
		p.fail(env.BadValue, "%s must be an integer within its range, not %s", key, errtext.Show(message[key]))
	}
	return n
}

func seedOf(value any) (uint64, bool) {
	if value == nil {
		return env.NoSeed, true
	}
	return whole(value)
}

func valuesOf(value any) (env.Values, bool) {
	values, ok := value.(map[string]any)
	return values, ok || value == nil
}

func flagOf(value any) (bool, bool) {
	if flag, ok := value.(bool); ok {
		return flag, true
	}
	n, ok := whole(value)
	return n == 1, ok && n <= 1
}

func (p *parser) config(message map[string]any) env.Config {
	var config env.Config
	var ok bool
	config.ID, ok = message["env"].(string)
	p.expect(ok, "env", "a string", message["env"])
	config.Options, ok = valuesOf(message["options"])
	p.expect(ok, "options", "a map", message["options"])
	config.Size = int(p.whole(message, "num_envs", 1))
	if value := message["autoreset"]; value != nil {
		autoreset, ok := value.(bool)
		p.expect(ok, "autoreset", "a boolean", value)
		config.ManualReset = !autoreset
	}
	if value := message["evaluate"]; value != nil {
		evaluate, ok := valuesOf(value)
		p.expect(ok, "evaluate", "a map", value)
		p.onlyKeys(evaluate, []string{"first_seed", "episodes"})
		config.Evaluate = &env.Evaluation{
			FirstSeed: p.whole(evaluate, "first_seed", env.FirstTestSeed),
			Episodes:  int(p.whole(evaluate, "episodes", 0)),
		}
		if evaluate["episodes"] != nil && p.err == nil {
			p.err = config.Evaluate.Check()
		}
	}
	return config
}

// perSlot converts an optional array with one entry for each slot.
func perSlot[T any](p *parser, name string, value any, want string, convert func(any) (T, bool)) []T {
	if value == nil {
		return nil
	}
	list, ok := value.([]any)
	p.expect(ok, name, "an array with one entry per slot", value)
	converted := make([]T, len(list))
	for slot, entry := range list {
		converted[slot], ok = convert(entry)
		if !ok {
			p.fail(env.BadValue, "%s: slot %d: must be %s, not %s", name, slot, want, errtext.Show(entry))
			break
		}
	}
	return converted
}

func (p *parser) mask(value any) []bool {
	data, binary := value.([]byte)
	if !binary {
		return perSlot(p, "mask", value, "a boolean, 0 or 1", flagOf)
	}
	if slot := firstNonFlag(data); slot >= 0 {
		p.fail(env.BadValue, "mask: slot %d: must be 0 or 1, not %d", slot, data[slot])
		return nil
	}
	mask := make([]bool, len(data))
	copy(bytesOf(mask), data)
	return mask
}

// actions appends to buffer the numbers of a bin, an array, or an array of rows.
func (p *parser) actions(buffer []float32, value any) (actions []float32, rows int) {
	if data, binary := value.([]byte); binary {
		if len(data)%4 != 0 {
			p.fail(env.BadShape, "actions: %d bytes are not a whole number of float32", len(data))
		}
		return fromBytes(buffer, data), 0
	}
	list, ok := value.([]any)
	p.expect(ok, "actions", "bin or an array", value)
	if len(list) == 0 {
		return buffer, 0
	}
	first, nested := list[0].([]any)
	if !nested {
		if entry := slices.IndexFunc(list, isList); entry >= 0 {
			p.fail(env.BadShape, "actions: entry %d is a row, and entry 0 is not", entry)
		}
		return p.appendNumbers(buffer, list, "entry", -1), 0
	}
	for slot, entry := range list {
		row, ok := entry.([]any)
		if !ok || len(row) != len(first) {
			p.fail(env.BadShape,
				"actions: slot %d: must be a list of %d like slot 0, not %s", slot, len(first), errtext.Show(entry))
			break
		}
		buffer = p.appendNumbers(buffer, row, "slot", slot)
	}
	return buffer, len(list)
}

func isList(value any) bool {
	_, ok := value.([]any)
	return ok
}

// appendNumbers appends a list's numbers to buffer. An error names the given place or, if that is
// negative, the index in the list.
func (p *parser) appendNumbers(buffer []float32, list []any, kind string, place int) []float32 {
	for i, entry := range list {
		x, ok := env.Number(entry)
		if !ok {
			if place < 0 {
				place = i
			}
			p.fail(env.BadValue, "actions: %s %d: must be a number, not %s", kind, place, errtext.Show(entry))
			break
		}
		buffer = append(buffer, float32(x))
	}
	return buffer
}
