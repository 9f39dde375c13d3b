package server_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/vmihailenco/msgpack/v5"
	"go.uber.org/goleak"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
)

type object = map[string]any

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// faulty is a task that panics when it is stepped.
type faulty struct{ env.Task }

func (faulty) Step([]float32) env.Outcome { panic("faulty step") }

func registry() env.Registry {
	broken := envtest.Counter()
	broken.ID = "Faulty-v0"
	broken.Prepare = func(values env.Values) (func() env.Task, error) {
		newTask, err := envtest.Counter().Prepare(values)
		return func() env.Task { return faulty{newTask()} }, err
	}
	return env.Registry{envtest.Counter(), broken}
}

func start(t testing.TB, s *server.Server) (url string, stop func()) {
	t.Helper()
	url, stop, err := s.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return url, stop
}

// dial returns a raw connection, or the HTTP status of the refusal.
func dial(t *testing.T, url string, header http.Header, subprotocols ...string) (*websocket.Conn, int) {
	t.Helper()
	conn, response, err := (&websocket.Dialer{Subprotocols: subprotocols}).Dial(url, header)
	if response == nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if conn != nil {
		t.Cleanup(func() { conn.Close() })
	}
	return conn, response.StatusCode
}

func send(t *testing.T, conn *websocket.Conn, message object) {
	t.Helper()
	frame, err := msgpack.Marshal(message)
	if err == nil {
		err = conn.WriteMessage(websocket.BinaryMessage, frame)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// code returns the error code of the next reply, or "".
func code(t *testing.T, conn *websocket.Conn) env.Code {
	t.Helper()
	var reply protocol.Reply
	_, frame, err := conn.ReadMessage()
	if err == nil {
		err = protocol.NewCodec().Decode(frame, &reply)
	}
	if err != nil {
		t.Fatal(err)
	}
	if reply.Error == nil {
		return ""
	}
	return reply.Error.Code
}

// open makes and resets a batch.
func open(t *testing.T, url, id string, size int) (env.Env, *env.Batch) {
	t.Helper()
	e, err := client.Client{URL: url}.Make(env.Config{ID: id, Size: size})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	out := env.NewBatch(e)
	if err := e.Reset(env.Start{}, out); err != nil {
		t.Fatal(err)
	}
	return e, out
}

func TestARemoteBatchKeepsTheContract(t *testing.T) {
	url, _ := start(t, &server.Server{Registry: registry()})
	envtest.Suite{Make: client.Client{URL: url}.Make, ID: "Counter-v0", Options: env.Values{"longest": 14}}.Run(t)
}

func TestPipelinedRequestsAreAnsweredInOrderAndRefusalsKeepTheConnection(t *testing.T) {
	url, _ := start(t, &server.Server{Registry: registry()})
	conn, _ := dial(t, url, nil, protocol.Subprotocol)
	script := []struct {
		request object
		want    env.Code
	}{
		{object{"op": "reset"}, env.BadState},
		{object{"op": "make", "env": "Counter-v1"}, env.UnknownEnv},
		{object{"op": "make", "env": "Counter-v0", "num_envs": 0}, env.BadValue},
		{object{"op": "make", "env": "Counter-v0", "num_envs": server.MaxEnvs + 1}, env.LimitExceeded},
		{object{"op": "make", "env": "Counter-v0", "num_envs": 2}, ""},
		{object{"op": "make", "env": "Counter-v0"}, env.BadState},
		{object{"op": "reset"}, ""},
		{object{"op": "step", "actions": [][]int{{0, 0}}}, env.BadShape},
		{object{"op": "step", "actions": []float64{0, 1e300}}, env.BadValue},
		{object{"op": "step", "actions": [][]int{{0}, {0}}}, ""},
		{object{"op": "close"}, ""},
		{object{"op": "step", "actions": []int{0, 0}}, env.BadState},
		{object{"op": "make", "env": "Counter-v0"}, ""},
	}
	if err := conn.WriteMessage(websocket.TextMessage, []byte("{}")); err != nil {
		t.Fatal(err)
	}
	for _, line := range script {
		send(t, conn, line.request)
	}
	if got := code(t, conn); got != env.BadFrame {
		t.Errorf("a text frame gets %q", got)
	}
	for _, line := range script {
		if got := code(t, conn); got != line.want {
			t.Errorf("%v gets %q, want %q", line.request, got, line.want)
		}
	}
}

func TestHandshake(t *testing.T) {
	url, _ := start(t, &server.Server{Registry: registry()})
	host := strings.TrimPrefix(url, "ws://")
	for name, c := range map[string]struct {
		header      http.Header
		subprotocol string
		want        int
	}{
		"the server's own origin": {http.Header{"Origin": {"http://" + host}}, protocol.Subprotocol, http.StatusSwitchingProtocols},
		"another subprotocol":     {nil, "wakegym.v0", http.StatusBadRequest},
		"another origin":          {http.Header{"Origin": {"http://page.example"}}, protocol.Subprotocol, http.StatusForbidden},
		"a rebound name":          {http.Header{"Origin": {"http://page.example"}, "Host": {"page.example"}}, protocol.Subprotocol, http.StatusForbidden},
	} {
		if _, status := dial(t, url, c.header, c.subprotocol); status != c.want {
			t.Errorf("%s: status %d, want %d", name, status, c.want)
		}
	}
}

func TestAPanicEndsOneSessionAlone(t *testing.T) {
	url, _ := start(t, &server.Server{Registry: registry()})
	good, goodOut := open(t, url, "Counter-v0", 1)
	bad, badOut := open(t, url, "Faulty-v0", 64)
	if refusal, ok := errors.AsType[*env.Error](bad.Step(make([]float32, 64), nil, badOut)); !ok || refusal.Code != env.Internal {
		t.Errorf("a panic gets %v", refusal)
	}
	if err := bad.Reset(env.Start{}, badOut); err == nil {
		t.Error("the session outlives its panic")
	}
	if err := good.Step([]float32{0}, nil, goodOut); err != nil {
		t.Error(err)
	}
}

func TestAClientThatDoesNotReadStallsNobodyElse(t *testing.T) {
	url, _ := start(t, &server.Server{Registry: registry()})
	slow, _ := dial(t, url, nil, protocol.Subprotocol)
	send(t, slow, object{"op": "make", "env": "Counter-v0", "num_envs": server.MaxEnvs})
	for range 40 { // far more than the sockets hold
		send(t, slow, object{"op": "reset"})
	}
	e, out := open(t, url, "Counter-v0", 1)
	for range 100 {
		if err := e.Step([]float32{0}, nil, out); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheIdleLimitEndsASession(t *testing.T) {
	url, _ := start(t, &server.Server{Registry: registry(), IdleLimit: time.Millisecond})
	conn, _ := dial(t, url, nil, protocol.Subprotocol)
	if _, _, err := conn.ReadMessage(); err == nil {
		t.Error("the server spoke first")
	}
}

func TestAClientReportsAServerThatIsGone(t *testing.T) {
	url, stop := start(t, &server.Server{Registry: registry()})
	e, out := open(t, url, "Counter-v0", 1)
	stop()
	if err := e.Step([]float32{0}, nil, out); err == nil || !strings.Contains(err.Error(), "lost the server at "+url) {
		t.Errorf("stepping gets %v", err)
	}
	if _, err := (client.Client{URL: url}).List(); err == nil || !strings.Contains(err.Error(), "cannot reach a server at "+url) {
		t.Errorf("connecting gets %v", err)
	}
}
