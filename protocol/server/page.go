package server

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"path"
	"strconv"

	"github.com/wakegym/wakegym/protocol/dashboard"
)

//go:embed page/*.* page/third_party/uplot/*.min.* page/third_party/uplot/LICENSE
var pageFiles embed.FS

const (
	sessionsPath = "/sessions"
	framesPath   = "/frames"
	// pagePolicy lets the page load its own files and ask its own server, and no more.
	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// isPageFile tells whether a URL's path names the page or one of its files.
func isPageFile(name string) bool {
	info, err := fs.Stat(pageFiles, "page"+name)
	return name == "" || name == "/" || err == nil && !info.IsDir()
}

func (h *handler) page(w http.ResponseWriter, r *http.Request, keyed bool) {
	header := w.Header()
	header.Set("Content-Security-Policy", pagePolicy)
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	switch r.URL.Path {
	case sessionsPath:
		h.listRuns(w, r, keyed)
	case framesPath:
		h.play(w, r)
	case "", "/":
		http.ServeFileFS(w, r, pageFiles, "page/watch.html")
	default:
		if path.Ext(r.URL.Path) == ".js" {
			header.Set("Content-Type", "text/javascript; charset=utf-8") // Windows may have another on record
		}
		http.ServeFileFS(w, r, pageFiles, "page"+r.URL.Path)
	}
}

// listRuns answers with the runs, and the curves of those that the query names.
func (h *handler) listRuns(w http.ResponseWriter, r *http.Request, keyed bool) {
	var withCurves []int
	for _, text := range r.URL.Query()["curves"] {
		number, _ := strconv.Atoi(text) // no run is numbered 0
		withCurves = append(withCurves, number)
	}
	listing := struct {
		dashboard.Listing
		// Private means that the page was opened by its key, so its user may have no token to train with.
		Private bool `json:"private"`
	}{h.board.List(withCurves), keyed && h.Token != ""}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(listing) // an error means that the client has gone
}
