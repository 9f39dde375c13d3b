package conformance

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
)

// A form describes a reply. It is a kind; a list of one form, for an array of
// such values; or an object of forms, for a map with at least those keys. A key
// that ends in "?" may be absent.

// A kind is a MessagePack type, as a message names it.
type kind string

const (
	aString   kind = "a string"
	anInteger kind = "an integer"
	aFloat    kind = "a float 64"
	aBoolean  kind = "a boolean"
	aBin      kind = "a bin"
	anything  kind = "anything"
)

func kindOf(value any) kind {
	switch value.(type) {
	case string:
		return aString
	case float64:
		return aFloat
	case bool:
		return aBoolean
	case []byte:
		return aBin
	}
	if v := reflect.ValueOf(value); v.CanInt() || v.CanUint() {
		return anInteger
	}
	return anything
}

func (t *ruleTest) conform(where string, value, form any) {
	switch form := form.(type) {
	case kind:
		t.require(form == anything || kindOf(value) == form, "%s must be %s, not %s", where, form, errtext.Show(value))
	case list:
		entries, ok := value.(list)
		t.require(ok, "%s must be an array, not %s", where, errtext.Show(value))
		for i, entry := range entries {
			t.conform(fmt.Sprintf("%s[%d]", where, i), entry, form[0])
		}
	case object:
		entries, ok := value.(object)
		t.require(ok, "%s must be a map, not %s", where, errtext.Show(value))
		for _, pattern := range slices.Sorted(maps.Keys(form)) {
			key, optional := strings.CutSuffix(pattern, "?")
			entry, present := entries[key]
			t.require(present || optional, "%s lacks %s", where, key)
			if present {
				t.conform(where+": "+key, entry, form[pattern])
			}
		}
	}
}

func declarationsForm() list {
	return list{object{
		"name": aString, "help": aString, "type": aString, "default": anything, "min": aFloat, "max": aFloat,
		"choices?": list{aString}, "length?": anInteger, "when?": list{aString}, "observes?": aBoolean,
	}}
}

func catalogueForm() object {
	return object{
		"server": aString, "build?": aString,
		"envs": list{object{
			"id": aString, "summary": aString, "options": declarationsForm(),
			"test_episodes?": anInteger, "test_slots?": anInteger,
		}},
		"limits": object{
			"max_frame_bytes": anInteger, "max_depth": anInteger, "max_values": anInteger, "max_num_envs": anInteger,
			"max_episodes": anInteger, "max_sessions": anInteger, "max_session_bytes": anInteger, "max_total_bytes": anInteger,
			"max_idle_seconds": aFloat, "max_transfer_seconds": aFloat,
		},
	}
}

func specForm() object {
	fields := list{object{
		"name": aString, "help": aString, "type": aString, "shape": list{anInteger}, "low": aFloat, "high": aFloat,
	}}
	stretch := object{"from": aFloat, "to": aFloat}
	return object{
		"id": aString, "num_envs": anInteger, "options": object{}, "fingerprint": aString, "max_steps": anInteger,
		"observation": fields, "action": fields, "info": fields, "reset_options": declarationsForm(),
		"metrics?": list{object{"name": aString, "info": aString, "percent?": aBoolean}},
		"record?": object{
			"digest": aString, "training": stretch, "validation": stretch, "test": stretch, "unsplit_fingerprint": aString,
		},
		"in_sample?": aBoolean, "inexact?": aBoolean,
		"encoder?": object{"digest": aString, "builtin": aBoolean}, "caveats?": list{aString},
	}
}

func batchForm() object {
	return object{
		"obs": aBin, "info": aBin, "reward": aBin, "terminated": aBin, "truncated": aBin, "active": aBin,
		"final_obs": aBin, "final_info": aBin, "failures?": list{object{"slot": anInteger, "message": aString}},
	}
}

func scoreForm(metrics []env.Metric) object {
	form := object{
		"episodes": anInteger, "first_seed": anInteger, "returns": list{aFloat}, "steps": list{anInteger},
		"mean_return": aFloat, "mean_steps": aFloat, "successes?": list{aBoolean}, "success_rate?": aFloat,
	}
	means, values := object{}, object{}
	for _, m := range metrics {
		means[m.Name], values[m.Name] = aFloat, list{aFloat}
		form["metrics"], form["episode_metrics"] = means, values
	}
	return form
}
