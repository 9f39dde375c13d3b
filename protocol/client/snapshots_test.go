package client_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/protocol"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refusal(code env.Code) protocol.Reply {
	return protocol.Reply{Error: &env.Error{Code: code, Message: "not here"}}
}

// mockBatch returns a batch of one slot that has been reset, on a server that then gives the replies in turn.
func mockBatch(t *testing.T, active bool, replies ...any) env.Env {
	problem, err := envtest.Counter().Problem(nil)
	must(t, err)
	var reset protocol.Tensors
	out := &env.Batch{Obs: []float32{0}, Info: []float64{0, 0}, Reward: []float32{0},
		Terminated: []bool{false}, Truncated: []bool{false}, Active: []bool{active}}
	reset.View(out)
	c := mock(t, append([]any{protocol.Made{Spec: problem.Spec, Size: 1}, reset}, replies...)...)
	e, err := c.Make(env.Config{Size: 1})
	must(t, err)
	t.Cleanup(func() { e.Close() })
	must(t, e.Reset(env.Start{}, env.NewBatch(e)))
	return e
}

func TestEveryWayToHaveNoSnapshotsIsRecognised(t *testing.T) {
	for code, want := range map[env.Code]bool{
		env.Unsupported: true, env.BadRequest: true, env.BadState: true, "no_snapshots": true,
		env.LimitExceeded: false, env.Internal: false, env.BadShape: false,
	} {
		e := mockBatch(t, true, refusal(code), refusal(code))
		_, err := e.Snapshot(nil)
		for _, err := range []error{err, e.Restore([][]byte{{1}}, env.NewBatch(e))} {
			cause, refused := errors.AsType[*env.Error](err)
			if errors.Is(err, errors.ErrUnsupported) != want || !refused || cause.Code != code ||
				want && !strings.Contains(err.Error(), "the server at ws://") {
				t.Errorf("%s gives %v", code, err)
			}
		}
	}
	_, err := mockBatch(t, true, protocol.Snapshots{Snapshots: [][]byte{nil}}).Snapshot(nil)
	if !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("nil in place of a snapshot gives %v", err)
	}
}

func TestARefusalThatWasEarnedIsNoLackOfSnapshots(t *testing.T) {
	e := mockBatch(t, false, refusal(env.BadState), refusal(env.BadSnapshot))
	_, err := e.Snapshot(nil)
	for _, err := range []error{err, e.Restore([][]byte{{1}}, env.NewBatch(e))} {
		if err == nil || errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got %v", err)
		}
	}
}
