package server

import (
	"cmp"
	"crypto/subtle"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gorilla/websocket"

	"captions/transport"
)

// A Use says what a route's requests take of the server.
type Use int

// The uses.
const (
	// Live audio takes a place, and needs room on the cores.
	Live Use = iota
	// File takes a place. It may be slow, so its lag counts for nothing.
	File
	// Query takes nothing and is not logged. Only its origin and token are checked.
	Query
)

// A Route serves one protocol, under the server's checks, limits, metrics, log and drain.
type Route struct {
	// Pattern is as in http.ServeMux. Requests that match no route are taken for the built-in protocol.
	Pattern string
	// Protocol names it in the log and the metrics.
	Protocol string
	Use      Use
	// Token, if set, finds a token that came neither as a bearer token nor as ?token=.
	Token func(*http.Request) string
	// Refuse, if set, writes a refusal in the protocol's shape. It need not read the body.
	Refuse func(http.ResponseWriter, Refusal)
	// Serve answers an admitted client. Its error is logged as the reason for leaving, so it must hold none
	// of the client's text: nil for an orderly end, and ErrMoved for one that the drain brought about.
	Serve func(*Client, http.ResponseWriter, *http.Request) error

	// resends is set where clients send again what no final has covered, so that they can move in mid-speech.
	resends bool
}

// Reasons for a Refusal.
const (
	RefusedOrigin   = "origin"
	RefusedToken    = "token"
	RefusedFull     = "full"   // every place is taken
	RefusedFiles    = "files"  // every place for an upload is taken
	RefusedLoad     = "load"   // the cores have no room for another stream
	RefusedBehind   = "behind" // the streams that are there already lag
	RefusedDraining = "draining"
)

// A Refusal turns a request away. Trying again may help if Status is 503 or 429.
type Refusal struct {
	Status int
	Reason string
	// Text gives cause and remedy.
	Text string
}

// handler routes every request of a listener.
func (s *Server) handler(d *drain) http.HandlerFunc {
	routes := http.NewServeMux()
	scrape := Route{Pattern: "GET /metrics", Protocol: "prometheus", Use: Query, Serve: s.serveMetrics}
	for _, route := range slices.Concat(s.Routes, []Route{scrape}) {
		routes.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) { s.handle(route, d, w, r) })
	}
	return func(w http.ResponseWriter, r *http.Request) {
		switch _, pattern := routes.Handler(r); {
		case r.URL.Path == "/healthz":
			fmt.Fprintln(w, "ok")
		case r.URL.Path == "/readyz":
			if refused := s.readiness(d); refused != nil {
				http.Error(w, refused.Reason+": "+refused.Text, refused.Status)
			} else {
				fmt.Fprintln(w, "ok")
			}
		case pattern != "":
			routes.ServeHTTP(w, r)
		default:
			own := Route{Protocol: ownProtocol, Serve: s.serveOwn, resends: true}
			if !websocket.IsWebSocketUpgrade(r) && r.Header.Get("Content-Type") != transport.ContentType {
				own.Use = Query // it will only be told what was expected
			}
			s.handle(own, d, w, r)
		}
	}
}

func (s *Server) handle(route Route, d *drain, w http.ResponseWriter, r *http.Request) {
	c := s.newClient(route, d, s.clientLog(route, r))
	refused := s.authorize(route, r)
	if refused == nil && route.Use != Query {
		refused = s.admit(c)
	}
	switch {
	case refused != nil:
		s.metrics.countRefusal(refused.Reason)
		c.log.Warn().Str("reason", refused.Reason).Msg("refused: " + refused.Text)
		refuse(route, w, *refused)
	case route.Use == Query:
		_ = route.Serve(c, w, r) // it has answered, and is no client to log
	default:
		defer s.leave(c)
		_ = c.attend(func() error { return route.Serve(c, w, r) }) // logged there
	}
}

func refuse(route Route, w http.ResponseWriter, refused Refusal) {
	if route.Refuse == nil {
		transport.Refuse(w, refused.Status, refused.Text)
		return
	}
	_ = http.NewResponseController(w).EnableFullDuplex() // fails only where nothing would wait for the body
	w.Header().Set("Connection", "close")
	route.Refuse(w, refused)
}

func (s *Server) authorize(route Route, r *http.Request) *Refusal {
	if origin := r.Header.Get("Origin"); origin != "" && !slices.Contains(s.Origins, origin) {
		return &Refusal{http.StatusForbidden, RefusedOrigin,
			"this page's origin is not allowed; start the server with --allow-origin"}
	}
	token := r.Header.Get("Authorization")
	if scheme, rest, found := strings.Cut(token, " "); found && strings.EqualFold(scheme, "Bearer") {
		token = rest
	}
	token = cmp.Or(token, r.URL.Query().Get("token"))
	if route.Token != nil {
		token = cmp.Or(route.Token(r), token)
	}
	if s.Token != "" && subtle.ConstantTimeCompare([]byte(token), []byte(s.Token)) != 1 {
		return &Refusal{http.StatusUnauthorized, RefusedToken,
			"the token is missing or wrong; give it in CAPTIONS_KEY or with --key-file"}
	}
	return nil
}
