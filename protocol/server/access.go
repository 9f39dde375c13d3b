package server

import (
	"net"
	"net/http"
	"net/url"
	"strings"
)

// originAllowed keeps web pages out. Programs send no Origin, or the server's
// own. A page that DNS rebinding has given the server's address also sends the
// server's own, but under the page's name; so on loopback an Origin must name
// loopback.
func originAllowed(r *http.Request) bool {
	header := r.Header.Get("Origin")
	if header == "" {
		return true
	}
	origin, err := url.Parse(header)
	if err != nil || !strings.EqualFold(origin.Host, r.Host) {
		return false
	}
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	name := origin.Hostname()
	return local == nil || !local.IP.IsLoopback() || strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}
