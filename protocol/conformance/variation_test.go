package conformance_test

import "github.com/wakegym/wakegym/scenario"

func brokenVariations() map[string]brokenServer {
	// changing makes a server with a history, which changes the replies that have a long enough tensor under a key.
	changing := func(key string, size int, change func(last []byte)) flaw {
		f := after(key, func(reply object) {
			if data, _ := reply[key].([]byte); len(data) == size {
				change(data[size-4:])
			}
		})
		f.registry = scenario.Assemble(registry())
		return f
	}
	plain, _ := registry().Problem("Walk-v3", nil)
	info, obs, action := plain.Spec.Info.Size(), plain.Spec.Observation.Size(), plain.Spec.Action.Size()
	return map[string]brokenServer{
		"misreports what it drew": {"vary", changing("info", 8*(info+1), func(b []byte) { clear(b) }), "not in the list"},
		"forgets an action":       {"history", changing("obs", 4*(3*obs+2*action), func(b []byte) { clear(b) }), "actions"},
	}
}
