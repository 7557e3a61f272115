package httpapi

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

var sameOrigin http.CrossOriginProtection

// checkOrigin refuses what a web page from another origin has asked for.
func (s *Server) checkOrigin(r *http.Request) error {
	unsafe := *r
	unsafe.Method = http.MethodPost // the check would let any GET through
	if err := sameOrigin.Check(&unsafe); err != nil {
		return crossOrigin.errorf("web pages from other origins may not use this API: %w", err)
	}
	if host := (&url.URL{Host: r.Host}).Hostname(); isPlainLoopback(r) && !s.isOwnHost(host) {
		return crossOrigin.errorf("this listener is on loopback and does not answer to the name %q: use localhost or its IP address", host)
	}
	return nil
}

func isPlainLoopback(r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ok && local.IP.IsLoopback() && r.TLS == nil
}

// isOwnHost tells our names from those of a site that has pointed its own at loopback (DNS
// rebinding), whose pages a browser takes to be of the same origin.
func (s *Server) isOwnHost(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	return host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") ||
		slices.ContainsFunc(s.hosts, func(own string) bool { return strings.EqualFold(own, host) })
}
