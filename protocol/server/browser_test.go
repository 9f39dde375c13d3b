//go:build browser

package server_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	neturl "net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
	"github.com/wakegym/wakegym/scenario"
)

var screenshots = flag.String("screenshots", "", "save the page's screenshots in this directory")

// A browser is one tab of headless Chromium, driven by the DevTools protocol.
type browser struct {
	t      *testing.T
	socket *websocket.Conn
	tab    string
	calls  int
	// requests and complaints hold the URLs fetched, and the errors logged, so far.
	requests, complaints []string
}

func launch(t *testing.T) *browser {
	profile := t.TempDir()
	flags := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking " +
		"--disable-component-update --disable-sync --no-proxy-server --remote-debugging-port=0 --window-size=1200,860")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // or it will not start
	}
	chromium := exec.Command(cmp.Or(os.Getenv("CHROMIUM"), "chromium"), append(flags, "--user-data-dir="+profile)...)
	var log bytes.Buffer
	chromium.Stderr = &log // so that Wait also waits for its children
	must(t, chromium.Start())
	b := &browser{t: t}
	t.Cleanup(func() {
		if b.socket == nil || b.socket.WriteJSON(object{"id": 0, "method": "Browser.close"}) != nil {
			_ = chromium.Process.Kill() // it may have gone already
		} else {
			defer b.socket.Close()
		}
		if err := chromium.Wait(); err != nil {
			t.Logf("chromium: %v\n%s", err, &log)
		}
	})
	var address []string
	eventually(t, "Chromium listens", func() bool {
		text, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		address = strings.Fields(string(text))
		return len(address) == 2
	})
	socket, response, err := new(websocket.Dialer).Dial("ws://127.0.0.1:"+address[0]+address[1], nil)
	must(t, err)
	response.Body.Close()
	b.socket = socket
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", object{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.tab = tab.SessionID
	for _, domain := range []string{"Network", "Log", "Runtime"} {
		b.call(domain+".enable", object{}, new(object))
	}
	return b
}

func (b *browser) call(method string, params object, result any) {
	b.t.Helper()
	b.calls++
	must(b.t, b.socket.WriteJSON(object{"id": b.calls, "sessionId": b.tab, "method": method, "params": params}))
	for {
		var message struct {
			ID                    int
			Method                string
			Params, Result, Error json.RawMessage
		}
		must(b.t, b.socket.ReadJSON(&message))
		switch {
		case message.Error != nil:
			b.t.Fatalf("%s: %s", method, message.Error)
		case message.ID == b.calls:
			must(b.t, json.Unmarshal(message.Result, result))
			return
		case message.Method == "Network.requestWillBeSent":
			var sent struct{ Request struct{ URL string } }
			must(b.t, json.Unmarshal(message.Params, &sent))
			b.requests = append(b.requests, sent.Request.URL)
		case message.Method == "Runtime.exceptionThrown",
			message.Method == "Log.entryAdded" && bytes.Contains(message.Params, []byte(`"source":"security"`)):
			b.complaints = append(b.complaints, string(message.Params))
		}
	}
}

func (b *browser) evaluate(expression string) any {
	b.t.Helper()
	var reply struct{ Result struct{ Value any } }
	b.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true}, &reply)
	return reply.Result.Value
}

// await waits until the page shows the text.
func (b *browser) await(text string) {
	b.t.Helper()
	eventually(b.t, "the page shows "+text, func() bool {
		shown, _ := b.evaluate("document.body?.innerText").(string)
		return strings.Contains(shown, text)
	})
}

func (b *browser) enter(text string) {
	b.call("Input.insertText", object{"text": text}, new(object))
	b.call("Input.dispatchKeyEvent", object{"type": "keyDown", "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13},
		new(object))
}

// look checks that the page fits a desktop's window and a phone's, and keeps a screenshot of each if asked to.
func (b *browser) look(name string) {
	b.t.Helper()
	for _, size := range [][2]int{{390, 844}, {1280, 800}} {
		b.call("Emulation.setDeviceMetricsOverride",
			object{"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": false}, new(object))
		b.awaitTrue(`innerWidth === ` + strconv.Itoa(size[0]) + ` && document.documentElement.scrollWidth <= innerWidth &&
			[...document.querySelectorAll(".uplot")].every((plot) => plot.clientWidth === charts.clientWidth)`)
		if *screenshots != "" {
			var shot struct{ Data []byte }
			b.call("Page.captureScreenshot", object{"captureBeyondViewport": true}, &shot)
			must(b.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d.png", name, size[0])), shot.Data, 0o644))
		}
	}
}

func (b *browser) awaitTrue(expression string) {
	b.t.Helper()
	eventually(b.t, expression, func() bool { return b.evaluate(expression) == true })
}

// click clicks the first button that starts with that text.
func (b *browser) click(text string) {
	b.t.Helper()
	button := `[...document.querySelectorAll("button")].find((b) => b.innerText.startsWith(` + strconv.Quote(text) + `))`
	b.awaitTrue(button + " !== undefined")
	b.evaluate(button + ".click()")
}

// behindPrefix returns the address of a reverse proxy that serves a server under a path.
func behindPrefix(t *testing.T, url string) string {
	target, err := neturl.Parse(server.PageURL(url))
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, proxy.ErrorLog = &http.Transport{DisableKeepAlives: true}, log.New(io.Discard, "", 0)
	front := httptest.NewServer(http.StripPrefix("/lab/gym", proxy))
	t.Cleanup(front.Close)
	return front.URL + "/lab/gym/"
}

func TestThePageInABrowser(t *testing.T) {
	const markup = "<img src=x>"
	var serverLog bytes.Buffer
	url, stop := start(t, &server.Server{
		Registry: append(scenario.Builtin(), envtest.Counter()), Token: token,
		Log: slog.New(slog.NewTextHandler(&serverLog, nil)),
	})
	address := behindPrefix(t, url)
	b := launch(t)
	b.call("Page.navigate", object{"url": address}, new(object))
	b.await("This server needs its token")
	b.enter("wrong-horse")
	b.await("That token is wrong")
	b.enter(token)
	b.await("wakegym train --server ws" + strings.Trim(address[len("http"):], "/"))
	b.look("empty")

	// Two trainings of one environment that say nothing of themselves.
	remote, options := client.Client{URL: url, Token: token}, faultySensors().With(env.Values{"max_steps": 6})
	first, firstOut := begin(t, remote, "Vortex-v0", options, 11, 12)
	second, secondOut := begin(t, remote, "Vortex-v0", options, 13, 14)
	for range 3 {
		stepAll(t, first, firstOut, 2)
		stepAll(t, second, secondOut, 4)
	}
	episodes := &env.Evaluation{FirstSeed: env.FirstValidationSeed, Episodes: 2}
	validation, err := remote.Make(env.Config{ID: "Vortex-v0", Options: options, Size: 2, Evaluate: episodes})
	must(t, err)
	must(t, validation.Reset(env.Start{}, secondOut))
	stepAll(t, validation, secondOut, 6)
	validation.Close()
	b.await("2 runs, 2 live")
	b.await("24 steps in")
	b.await("Latest validation: success 0.0 %")
	first.Close()
	b.click("Training 1")
	b.await("Failure, time ran out")
	b.await("Play again")
	b.awaitTrue(`state.innerText === "finished" && moment.innerText.startsWith("Step 6,")`)
	b.evaluate(`document.querySelector("#others input").click()`)
	b.await("line with dots: validation")
	b.look("swimmers")
	const colours = `new Set(new Uint32Array(frame.getContext("2d").getImageData(0, 0, 720, 400).data.buffer)).size`
	if count, _ := b.evaluate(colours).(float64); count < 200 {
		t.Errorf("the canvas has %v colours", count)
	}

	b.call("Page.reload", object{}, new(object))
	b.await("This server needs its token")
	b.enter(token)
	b.awaitTrue(`document.querySelector("h2").innerText === "Training 1" && others.querySelector("input").checked`)

	counter, _ := dial(t, url+"?run="+neturl.QueryEscape(markup), http.Header{"Authorization": {"Bearer " + token}},
		protocol.Subprotocol)
	ask(t, counter, object{"op": "make", "env": "Counter-v0"}, "")
	ask(t, counter, object{"op": "reset"}, "")
	ask(t, counter, object{"op": "step", "actions": []int{0}}, "")
	counter.Close()
	b.click(markup)
	b.await("Counter-v0 cannot be drawn")
	b.await("client lost")

	remote.Run = "sinks"
	sinks, sinksOut := begin(t, remote, "Sink-v0", env.Values{"observe": "sensors", "sensors": "surrounding"}, 21)
	stepAll(t, sinks, sinksOut, 2)
	b.click("sinks")
	b.await("Step 2,")
	b.click("Pause")
	stepAll(t, sinks, sinksOut, 2)
	b.await("4 steps in")
	b.await("Step 2,")
	b.click("Play")
	b.await("Step 4,")

	stop()
	b.await("The server is gone")
	b.awaitTrue(`state.innerText === "server gone" && !document.querySelector("#screen").hidden`)
	b.click("Training 2")
	b.awaitTrue(`document.querySelectorAll(".uplot").length === 2`)
	b.look("gone")

	kept := b.evaluate(`document.cookie + location.search +
		(localStorage.length + sessionStorage.length + document.images.length)`)
	if kept != "0" {
		t.Errorf("the page stores something, or has read a name as markup: %v", kept)
	}
	for _, request := range b.requests {
		if !strings.HasPrefix(request, address) || strings.Contains(request, "horse") {
			t.Errorf("the page asked for %s", request)
		}
	}
	if len(b.requests) == 0 || b.complaints != nil || strings.Contains(serverLog.String(), "horse") {
		t.Errorf("after %d requests, the browser logged %v and the server:\n%s", len(b.requests), b.complaints, &serverLog)
	}
}
