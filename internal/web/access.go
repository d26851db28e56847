package web

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/gorilla/websocket"

	"captions/transport"
)

// Secrets travel in links and never in cookies, so a browser adds none to a request that another site makes.

const contentPolicy = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'"

// admit keeps out other sites, which could point a name of their own at
// loopback (DNS rebinding), open a WebSocket, or post a control.
func (s *Server) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		acts := r.Method == http.MethodPost || websocket.IsWebSocketUpgrade(r)
		switch {
		case s.Loopback && !transport.IsLoopback((&url.URL{Host: r.Host}).Hostname()) && !s.isPublic(r.Host):
			http.Error(w, "captions answers only to localhost; open "+s.URL, http.StatusForbidden)
		case acts && !s.fromOwnPage(r):
			http.Error(w, "captions answers only its own pages; behind a proxy, give --web-url", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) isPublic(host string) bool {
	return s.options.Public != nil && strings.EqualFold(host, s.options.Public.Host)
}

// fromOwnPage reports whether a request comes from one of these pages, or from no page at all.
func (s *Server) fromOwnPage(r *http.Request) bool {
	if r.Header.Get("Origin") == "" {
		return true
	}
	origin, err := url.Parse(r.Header.Get("Origin"))
	return err == nil && (strings.EqualFold(origin.Host, r.Host) || s.isPublic(origin.Host))
}

func equalSecrets(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func (s *Server) hasToken(r *http.Request) bool {
	bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return equalSecrets(bearer, s.options.Token) || equalSecrets(r.URL.Query().Get("token"), s.options.Token)
}

// mayRead takes a code in any letter case, since people type it on phones.
func (s *Server) mayRead(r *http.Request) bool {
	if s.options.Code == "" || s.hasToken(r) {
		return true
	}
	code := strings.ToLower(strings.TrimSpace(r.URL.Query().Get("code")))
	right := equalSecrets(code, strings.ToLower(s.options.Code))
	from, err := netip.ParseAddrPort(r.RemoteAddr)
	// All readers share a proxy's address, so a limit would let one of them shut out the rest.
	proxied := from.Addr().IsLoopback() || s.options.Public != nil && s.options.Public.Scheme == "https"
	if code == "" || err != nil || proxied {
		return right
	}
	return s.guesses.try(from.Addr(), code, right)
}

// mayWatch reports whether a request may see the operator's page. With a public address, loopback is not private.
func (s *Server) mayWatch(r *http.Request) bool {
	return s.Loopback && s.options.Public == nil && s.options.Code == "" || s.hasToken(r)
}

// only serves next to the requests that are allowed, and otherwise to the rest.
func only(allowed func(*http.Request) bool, next, otherwise http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if allowed(r) {
			next.ServeHTTP(w, r)
		} else {
			otherwise.ServeHTTP(w, r)
		}
	})
}

func forbidden(why string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { refuse(w, r, http.StatusForbidden, why) }
}

// unframed keeps a page out of other sites' frames, where a click could be stolen.
func unframed(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy+"; frame-ancestors 'none'")
		w.Header().Set("X-Frame-Options", "DENY")
		next.ServeHTTP(w, r)
	}
}
