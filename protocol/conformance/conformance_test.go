package conformance_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"math"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/internal/errtext"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/conformance"
	"github.com/wakegym/wakegym/protocol/server"
	"github.com/wakegym/wakegym/scenario"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, c client.Client) []conformance.Result {
	return slices.Collect(conformance.Check{Client: c, Timeout: conformance.DefaultTimeout}.Run(t.Context()))
}

func TestSoundServersPass(t *testing.T) {
	passThrough := func(request object, ask func(object) object) object { return ask(request) }
	builtin := scenario.Builtin()
	const relayed = "heartbeat parts " // a relay announces neither, like a server of release 0.1.0
	const all = " field decoder plan"
	lacking := map[string]string{
		"Walk-v3": all + " history", "Counter-v0": all + " history", "Simulator-v0": " decoder plan history",
		"Cylinder-v0": " plan",
	}
	serve := func(registry env.Registry, limits server.Limits) client.Client {
		return start(t, &server.Server{Registry: registry, Limits: limits})
	}
	for name, c := range map[string]struct {
		client  client.Client
		envs    int
		skipped string
	}{
		"built-in": {serve(builtin, server.Limits{FrameBytes: 1 << 20}), len(builtin), "token tls"},
		"no snapshots": {
			flaw{exchange: without("snapshot", "restore")}.start(t), 1, relayed + "token tls snapshots",
		},
		"inexact": {inexact().start(t), 1, relayed + "token tls determinism autoreset snapshots render vary"},
		"no new requests": {
			flaw{registry: oracular(), exchange: without("field", "plan")}.start(t), 1, relayed + "token tls" + all,
		},
		"a plain relay":   {flaw{exchange: passThrough}.start(t), 1, relayed + "token tls"},
		"a token and TLS": {flaw{token: "correct-horse", tls: tls.VersionTLS12}.start(t), 1, relayed + "host"},
		"keys of its own": {after("obs", func(reply object) { reply["later"] = 1 }).start(t), 1, relayed + "token tls"},
		"a simulator":     {onSimulator(flaw{}).start(t), 1, relayed + "token tls"},
		"a split record":  {withRecord(0, 11, 22).start(t), 1, relayed + "token tls"},
		"no pictures":     {serve(env.Registry{envtest.Counter()}, server.Limits{}), 1, "token tls render"},
		"large frames":    {serve(registry(), server.Limits{FrameBytes: 2 * protocol.MaxValues}), 1, "token tls"},
		"two slots":       {serve(registry(), server.Limits{Envs: 2}), 1, "token tls determinism snapshots"},
		"a step that fails": {
			failing(envtest.SeedThatFailsToStep, func(_, _ object) {}).start(t), 1,
			relayed + "token tls tensors determinism",
		},
		"a reset that fails": {
			failing(envtest.SeedThatFailsToReset, func(_, _ object) {}).start(t), 1,
			relayed + "token tls tensors determinism snapshots",
		},
	} {
		tried := map[string]int{}
		for _, result := range check(t, c.client) {
			want := conformance.Pass
			tried[result.Rule]++
			if slices.Contains(strings.Fields(c.skipped+lacking[result.Env]), result.Rule) {
				want = conformance.Skip
			}
			if result.Verdict != want {
				t.Errorf("%s: %+v", name, result)
			}
		}
		if len(tried) != len(conformance.Rules()) || tried["snapshots"] != c.envs {
			t.Errorf("%s: tried %v", name, tried)
		}
	}
}

func bin(reply object, key string) []byte { return reply[key].([]byte) }

func ended(reply object) bool { return len(bin(reply, "final_obs")) > 0 }

type brokenServer struct {
	rule string
	flaw flaw
	// reason is part of what the check must say.
	reason string
}

func brokenConnections() map[string]brokenServer {
	const token = "correct-horse"
	return map[string]brokenServer{
		"selects another subprotocol": {"handshake", flaw{subprotocol: "chat"}, "does not speak"},
		"takes any subprotocol": {"subprotocol",
			flaw{handshake: func(h http.Header) { h.Set("Sec-Websocket-Protocol", protocol.Subprotocol) }}, "is accepted"},
		"ignores the token": {
			"token", flaw{token: token, handshake: func(h http.Header) { h.Set("Authorization", "Bearer "+token) }}, "no token",
		},
		"takes the start of a token": {"token", flaw{token: token, handshake: func(h http.Header) {
			if whole, given := "Bearer "+token, h.Get("Authorization"); given != "" && strings.HasPrefix(whole, given) {
				h.Set("Authorization", whole)
			}
		}}, "a wrong token"},
		"repeats a token": {"token", flaw{token: token,
			rejection: func(r *client.Rejection, h http.Header) { r.Reason = h.Get("Authorization") }}, "repeats"},
		"says 403 for 401": {"token", flaw{token: token,
			rejection: func(r *client.Rejection, _ http.Header) { r.Status = http.StatusForbidden }}, "want 401"},
		"takes old TLS":      {"tls", flaw{tls: tls.VersionTLS10}, "TLS 1.1"},
		"ignores the origin": {"origin", flaw{handshake: func(h http.Header) { h.Del("Origin") }}, "is accepted"},
		"can be rebound": {"host", flaw{handshake: func(h http.Header) {
			if h.Get("Origin") == "http://"+h.Get("Host") {
				h.Del("Origin")
				h.Del("Host")
			}
		}}, "is accepted"},
		"hides a limit": {
			"list", after("limits", func(r object) { delete(r["limits"].(object), "max_depth") }), "lacks max_depth",
		},
		"repeats an id": {
			"list", after("envs", func(r object) { r["envs"] = slices.Repeat(r["envs"].(list), 2) }), "repeated",
		},
		"ignores a tail": {"bad-frame", flaw{frame: func(f []byte) []byte {
			return bytes.Replace(f, []byte("list\xc0"), []byte("list"), 1)
		}}, "a byte after the map"},
		"ignores keys": {"bad-request",
			before("list", func(r object) { clear(r); r["op"] = "list" }), "an unknown key"},
		"mixes up replies":   {"pipelining", before("close", func(r object) { r["op"] = "list" }), "the reply to list"},
		"has no real limit":  {"limits", accepting(env.LimitExceeded), "max_num_envs"},
		"never beats":        {"heartbeat", flaw{announce: http.Header{protocol.HeartbeatHeader: {"0.05"}}}, "gets 0 pongs"},
		"keeps its own beat": {"heartbeat", flaw{announce: http.Header{protocol.HeartbeatHeader: {"15"}}}, "asked for"},
		"closes with 1000":   {"frame-limit", flaw{closeCode: 1000}, "1009"},
	}
}

func brokenEnvironments() map[string]brokenServer {
	return map[string]brokenServer{
		"restores each part alone": {"parts", inParts(before("restore", func(r object) {
			if part, _ := env.Number(r["part"]); part < 2 {
				r["part"], r["parts"] = nil, nil
			}
		})), "a last part alone"},
		"has no seed in info": {"make", after("fingerprint", func(r object) { r["info"] = r["info"].(list)[1:] }), "seed"},
		"has a vast field": {"make", after("fingerprint",
			func(r object) { r["observation"].(list)[0].(object)["shape"] = list{1 << 40, 1 << 40} }), "do not fit"},
		"fingerprints a size": {
			"make", after("fingerprint", func(r object) { r["fingerprint"] = errtext.Show(r["num_envs"]) }), "fingerprint",
		},
		"sends float64": {
			"tensors", after("obs", func(r object) { r["obs"] = slices.Repeat(bin(r, "obs"), 2) }), "obs has",
		},
		"sends str for bin": {
			"tensors", after("obs", func(r object) { r["active"] = string(bin(r, "active")) }), "must be a bin",
		},
		"sends NaN":            {"tensors", after("obs", func(r object) { copy(bin(r, "obs"), "\xff\xff\xff\x7f") }), "NaN"},
		"takes any option":     {"options", before("make", func(r object) { delete(r, "options") }), "an unknown option"},
		"makes twice":          {"state", accepting(env.BadState), "a second make"},
		"takes seed 0 for nil": {"seeds", before("reset", withoutSeedZero), "the seed 0"},
		"depends on the slot": {"determinism", after("obs", func(r object) {
			if obs := bin(r, "obs"); len(obs) == 12 {
				obs[8] ^= 1
			}
		}), "obs differs"},
		"zeroes plain arrays": {"plain-arrays", before("step", func(r object) {
			if _, plain := r["actions"].(list); plain {
				r["actions"] = list{0, 0}
			}
		}), "a flat array"},
		"ignores a step's mask": {"masks", before("step", func(r object) {
			if mask, _ := r["mask"].([]byte); bytes.Equal(mask, []byte{1, 0}) {
				delete(r, "mask")
			}
		}), "left out of a step"},
		"steps half of a bad batch": {"refusals",
			onRefusal(env.BadValue, func(refusal, _ object, ask func(object) object) object {
				ask(object{"op": "step", "actions": list{0, 0}, "mask": list{1, 0}})
				return refusal
			}), "after refusals"},
		"names no slot": {
			"refusals", after("error", func(r object) { r["error"].(object)["message"] = "bad actions" }), "does not mention",
		},
		"sets both flags": {"episode-end", after("obs", func(r object) {
			if ended(r) && len(bin(r, "active")) == 1 {
				r["terminated"], r["truncated"] = []byte{1}, []byte{1}
			}
		}), "both"},
		"outlasts max_steps": {"episode-end", after("max_steps", func(r object) { r["max_steps"] = 2 }), "after max_steps"},
		"loses the final observation": {"autoreset", after("obs", func(r object) {
			if ended(r) {
				copy(bin(r, "final_obs"), bin(r, "obs"))
			}
		}), "final_obs differs"},
		"flatters the score": {"evaluation", after("returns", func(r object) { r["mean_return"] = 100.0 }), "mean_return"},
		"scores other seeds": {"evaluation", before("make", func(r object) {
			if evaluate, ok := r["evaluate"].(object); ok {
				evaluate["first_seed"] = 0
			}
		}), "not its own"},
		"draws with alpha": {
			"render", after("image", func(r object) { r["image"] = append(bin(r, "image"), 0xff) }), "three for each pixel",
		},
		"ignores the format": {"render", before("render", func(r object) { delete(r, "format") }), "no PNG"},
		"draws any width": {"render", before("render", func(r object) {
			if width, _ := env.Number(r["width"]); width > protocol.MaxWidth {
				r["width"] = protocol.MinWidth
			}
		}), "is accepted"},
		"steps while it draws": {"render", flaw{exchange: func(request object, ask func(object) object) object {
			reply := ask(request)
			if request["format"] == "png" {
				ask(object{"op": "step", "actions": list{0, 0}})
			}
			return reply
		}}, "after pictures"},
		"takes a damaged snapshot": {"snapshots", accepting(env.BadSnapshot), "a damaged snapshot"},
		"restores without the seed": {"snapshots", flaw{exchange: func(request object, ask func(object) object) object {
			reply := ask(request)
			if request["op"] == "restore" && reply["error"] == nil {
				binary.LittleEndian.PutUint64(bin(reply, "info")[16:], math.Float64bits(99))
			}
			return reply
		}}, "a restored slot"},
	}
}

func brokenOptionalKeys() map[string]brokenServer {
	set := func(in, key string, value any) flaw { return after(in, func(r object) { r[key] = value }) }
	listing := func(key string, value any) flaw {
		return onSimulator(after("envs", func(r object) { r["envs"].(list)[0].(object)[key] = value }))
	}
	score := func(change func(object)) flaw { return onSimulator(after("returns", change)) }
	failure := func(change func(object)) flaw {
		return failing(envtest.SeedThatFailsToStep, func(_, reply object) { change(reply) })
	}
	return map[string]brokenServer{
		"numbers its build":      {"list", set("envs", "build", 7), "build must be a string"},
		"tests on no slots":      {"list", listing("test_slots", 0), "test_slots"},
		"has one bare caveat":    {"make", set("fingerprint", "caveats", "beware"), "must be an array"},
		"names no encoder":       {"make", set("fingerprint", "encoder", object{"builtin": true}), "lacks digest"},
		"measures no field":      {"make", set("fingerprint", "metrics", list{object{"name": "a", "info": "b"}}), "metric"},
		"shares a border":        {"make", withRecord(0, 11, 21), "overlap"},
		"hides in_sample":        {"make", withRecord(0, 0, 0), "in_sample"},
		"plays a shorter test":   {"evaluation", listing("test_episodes", 13), "past the largest seed"},
		"plays a longer test":    {"evaluation", listing("test_episodes", 11), "at the largest seed"},
		"drops the metrics":      {"evaluation", score(func(r object) { delete(r, "metrics") }), "lacks metrics"},
		"flatters a metric":      {"evaluation", onSimulator(set("returns", "metrics", object{"mean_shift": 9.0})), "mean"},
		"lists no failures":      {"tensors", set("obs", "failures", list{}), "empty"},
		"keeps a failure active": {"tensors", failure(func(r object) { bin(r, "active")[1] = 1 }), "is active"},
		"rewards a failure":      {"tensors", failure(func(r object) { bin(r, "reward")[7] = 1 }), "reward differs"},
		"changes a failed row":   {"tensors", failure(func(r object) { bin(r, "obs")[len(bin(r, "obs"))/3] ^= 1 }), "obs"},
		"swaps two episodes": {"evaluation", score(func(r object) {
			slices.Reverse(r["episode_metrics"].(object)["mean_shift"].(list))
		}), "final_info"},
		"reports a failure once": {"tensors", failing(envtest.SeedThatFailsToReset, func(request, reply object) {
			if request["op"] == "step" {
				delete(reply, "failures")
			}
		}), "failures changes"},
	}
}

func withoutSeedZero(request object) {
	seeds, _ := request["seeds"].(list)
	for i, seed := range seeds {
		if x, ok := env.Number(seed); ok && x == 0 {
			seeds[i] = nil
		}
	}
}

func TestEachRuleCatchesABrokenServer(t *testing.T) {
	covered := map[string]bool{}
	for _, servers := range []map[string]brokenServer{
		brokenConnections(), brokenEnvironments(), brokenOptionalKeys(), brokenOracles(), brokenVariations(),
	} {
		for name, c := range servers {
			covered[c.rule] = true
			t.Run(name, func(t *testing.T) {
				check := conformance.Check{Client: c.flaw.start(t), Timeout: conformance.DefaultTimeout}
				for result := range check.Run(t.Context()) {
					if result.Rule == c.rule {
						if result.Verdict != conformance.Fail || !strings.Contains(result.Reason, c.reason) {
							t.Errorf("got %+v, want a failure with %q", result, c.reason)
						}
						return
					}
				}
				t.Errorf("%s was not tried", c.rule)
			})
		}
	}
	for _, rule := range conformance.Rules() {
		if !covered[rule.Name] {
			t.Errorf("no broken server tests %s", rule.Name)
		}
	}
}

func TestAServerThatHangsEndsTheCheck(t *testing.T) {
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer mute.Close()
	for name, c := range map[string]client.Client{
		"in the handshake": {URL: "ws://" + mute.Addr().String()},
		"on a request":     flaw{mute: true}.start(t),
	} {
		results := slices.Collect(conformance.Check{Client: c, Timeout: 300 * time.Millisecond}.Run(t.Context()))
		if last := results[len(results)-1]; last.Verdict != conformance.Fail ||
			!strings.Contains(last.Reason, "the check ends here") {
			t.Errorf("%s: got %+v", name, results)
		}
	}
}

func TestACancelledCheckEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	c := conformance.Check{Client: start(t, &server.Server{Registry: registry()}), Timeout: time.Hour}
	if results := slices.Collect(c.Run(ctx)); len(results) != 1 || results[0].Verdict != conformance.Fail {
		t.Errorf("got %+v", results)
	}
}
