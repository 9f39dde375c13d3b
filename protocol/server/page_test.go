package server_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
	"github.com/wakegym/wakegym/scenario"
)

// A page is the answer to a plain request, with its body open until the test ends.
type page struct {
	status int
	header http.Header
	io.ReadCloser
}

func get(t testing.TB, url, path string, header http.Header) page {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.PageURL(url)+path, nil)
	must(t, err)
	maps.Copy(request.Header, header)
	request.Host = header.Get("Host")
	transport := http.Transport{DisableKeepAlives: true}
	response, err := transport.RoundTrip(request) //nolint:bodyclose // the context closes it
	must(t, err)
	return page{response.StatusCode, response.Header, response.Body}
}

func (p page) text(t testing.TB) string {
	t.Helper()
	body, err := io.ReadAll(p)
	must(t, err)
	return string(body)
}

func TestWhoMaySeeThePage(t *testing.T) {
	open, _ := start(t, &server.Server{Registry: registry()})
	guarded, _ := start(t, &server.Server{Registry: registry(), Token: token})
	const ok, who, no = http.StatusOK, http.StatusUnauthorized, http.StatusForbidden
	bearer := []string{"Bearer " + token}
	for name, c := range map[string]struct {
		url         string
		header      http.Header
		files, data int
	}{
		"a user":                   {open, nil, ok, ok},
		"another origin":           {open, http.Header{"Origin": {"http://page.example"}}, no, no},
		"another site's link":      {open, http.Header{"Sec-Fetch-Site": {"cross-site"}}, ok, no},
		"a rebound page":           {open, http.Header{"Host": {"page.example"}}, no, no},
		"no token":                 {guarded, nil, ok, who},
		"no token, behind a proxy": {guarded, http.Header{"Host": {"lab.example"}}, ok, who},
		"the token in a cookie":    {guarded, http.Header{"Cookie": {"token=" + token}}, ok, who},
		"the token":                {guarded, http.Header{"Authorization": bearer}, ok, ok},
		"the token, from another origin": {
			guarded, http.Header{"Authorization": bearer, "Origin": {"http://page.example"}}, no, no,
		},
	} {
		frames := c.data
		if frames == ok {
			frames = http.StatusNotFound
		}
		for path, want := range map[string]int{
			"/": c.files, "/watch.js": c.files, "/sessions": c.data, "/frames?run=1": frames,
		} {
			got := get(t, c.url, path, c.header)
			if got.status != want || want == ok &&
				!strings.HasPrefix(got.header.Get("Content-Security-Policy"), "default-src 'none'") {
				t.Errorf("%s: %s gets %d with %v, want %d", name, path, got.status, got.header, want)
			}
		}
	}
}

// named returns a client whose run is listed at its first step.
func named(url, name string) client.Client { return client.Client{URL: url, Run: name} }

// listed returns the name and the state of each run.
func listed(t *testing.T, url string) string {
	t.Helper()
	var listing struct {
		Runs []struct{ Name, State string }
	}
	must(t, json.Unmarshal([]byte(get(t, url, "/sessions", nil).text(t)), &listing))
	return fmt.Sprint(listing.Runs)
}

func TestThePageSaysHowEachRunEnded(t *testing.T) {
	url, _ := start(t, &server.Server{Registry: append(registry(), hookedCounter("Late-v0", panicAfter(3)))})
	closing, out := begin(t, named(url, "a & b"), "Counter-v0", env.Values{"max_steps": 1}, 1, 2)
	stepAll(t, closing, out, 2)
	var conns []*websocket.Conn
	for _, id := range []string{"Counter-v0", "Late-v0"} {
		conn, _ := dial(t, url+"?run=%ff"+strings.Repeat("x", 1000), nil, protocol.Subprotocol)
		ask(t, conn, object{"op": "make", "env": id, "options": object{"max_steps": 1}}, "")
		ask(t, conn, object{"op": "reset"}, "")
		for range 3 {
			ask(t, conn, object{"op": "step", "actions": []int{0}}, "")
		}
		conns = append(conns, conn)
	}
	closing.Close()
	conns[0].Close()
	ask(t, conns[1], object{"op": "step", "actions": []int{0}}, env.Internal)
	want := fmt.Sprintf("[{a & b finished} {%s lost} {%[1]s failed}]", strings.Repeat("x", 199))
	eventually(t, "the page lists "+want, func() bool { return listed(t, url) == want })
	if got := get(t, url, "/sessions?curves=1", nil).text(t); !strings.Contains(got, `{"training":[[2,0,1],[4,0,1]]}`) {
		t.Errorf("the curve is not in %s", got)
	}
	if got := get(t, url, "/frames?run=1", nil).text(t); !strings.Contains(got, "Counter-v0 cannot be drawn") {
		t.Errorf("a task without a scene plays as %q", got)
	}
}

func panicAfter(steps int) func() {
	return func() {
		steps--
		if steps < 0 {
			panic("late fault")
		}
	}
}

func TestThePagePlaysAFinishedRunsLastEpisodeAsRenderDrawsIt(t *testing.T) {
	url, _ := start(t, &server.Server{Registry: scenario.Builtin()})
	options := env.Values{"max_steps": 3}
	watched, out := begin(t, client.Client{URL: url}, "Vortex-v0", options, 7, 8)
	actions := func(step int) []float32 { return []float32{float32(step) / 10, 0} }
	for step := range 4 {
		must(t, watched.Step(actions(step), nil, out))
	}
	watched.Close()
	awaitUsage(t, url, server.Usage{})
	stream := get(t, url, "/frames?run=1", nil)
	if usage(t, url).Bytes == 0 {
		t.Error("a watcher's memory is not booked")
	}

	twin, err := client.Client{URL: url}.Make(env.Config{ID: "Vortex-v0", Options: options, Size: 2, ManualReset: true})
	must(t, err)
	must(t, twin.Reset(env.Start{Seeds: []uint64{7, 8}}, out))
	// On a slow machine, the page skips steps to keep up.
	for lines, step, sum := json.NewDecoder(stream), 0, 0.0; step < 3; {
		var frame struct {
			Seed, Step     int
			Return, Ending string
			PNG            []byte
		}
		must(t, lines.Decode(&frame))
		for ; step < frame.Step; step++ {
			must(t, twin.Step(actions(step), nil, out))
			sum += float64(out.Reward[0])
		}
		picture, err := twin.(client.Renderer).Render(protocol.View{Width: 720, Format: protocol.PNG, Legend: true})
		must(t, err)
		if frame.Seed != 7 || frame.Step != step || (frame.Ending == "failure, time ran out") != (step == 3) ||
			frame.Return != fmt.Sprintf("%.1f", sum) || !bytes.Equal(frame.PNG, picture.Image) {
			t.Fatalf("at step %d, the page shows step %d of seed %d with return %s, or not what render draws",
				step, frame.Step, frame.Seed, frame.Return)
		}
	}
	twin.Close()
	stream.Close()
	awaitUsage(t, url, server.Usage{})
}

func TestAFullServerRefusesAPage(t *testing.T) {
	url, _ := start(t, &server.Server{Registry: scenario.Builtin(), Limits: server.Limits{TotalBytes: mebibyte}})
	e, out := begin(t, named(url, "small"), "Vortex-v0", nil, 1)
	stepAll(t, e, out, 1)
	if got := get(t, url, "/frames?run=1", nil); got.status != http.StatusServiceUnavailable ||
		!strings.Contains(got.text(t), "watching") {
		t.Errorf("the page gets %d", got.status)
	}
}

func TestPagesThatReadNothingAreFewAndStallNobody(t *testing.T) {
	url, _ := start(t, &server.Server{Registry: scenario.Builtin()})
	e, out := begin(t, named(url, "watched"), "Vortex-v0", nil, 1)
	stepAll(t, e, out, 1)
	pages := make([]page, 8)
	for i := range pages {
		pages[i] = get(t, url, "/frames?run=1", nil)
		if pages[i].status != http.StatusOK {
			t.Fatal(pages[i].text(t))
		}
	}
	if got := get(t, url, "/frames?run=1", nil); got.status != http.StatusServiceUnavailable {
		t.Errorf("a ninth page gets %d", got.status)
	}
	for step := range 300 {
		must(t, e.Step([]float32{0.5}, nil, out))
		if step%40 == 0 {
			must(t, e.Reset(env.Start{Seeds: []uint64{1}}, out))
		}
	}
	e.Close()
	for _, p := range pages {
		p.Close()
	}
	awaitUsage(t, url, server.Usage{})
}
