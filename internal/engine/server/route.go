package server

import (
	"cmp"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"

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
	RefusedLoad     = "load"   // the cores have no room for another stream
	RefusedBehind   = "behind" // the streams that are there already lag
	RefusedDraining = "draining"
)

// A Refusal turns a request away. Trying again may help if Status is 503.
type Refusal struct {
	Status int
	Reason string
	// Text gives cause and remedy.
	Text string
}

// handler routes every request of a listener.
func (s *Server) handler() http.Handler {
	routes := http.NewServeMux()
	for _, route := range s.Routes {
		routes.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) { s.handle(route, w, r) })
	}
	own := Route{Protocol: ownProtocol, Serve: s.serveOwn, resends: true}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		defer s.requests.Done()
		if r.URL.Path == "/healthz" {
			_, _ = w.Write([]byte("ok\n")) // a checker that has left needs no answer
		} else if _, pattern := routes.Handler(r); pattern != "" {
			routes.ServeHTTP(w, r)
		} else {
			s.handle(own, w, r)
		}
	})
}

func (s *Server) handle(route Route, w http.ResponseWriter, r *http.Request) {
	c := s.newClient(route, r.RemoteAddr)
	refused := s.authorize(route, r)
	if refused == nil && route.Use != Query {
		refused = s.admit(c)
	}
	if refused != nil {
		c.log.Warn().Str("reason", refused.Reason).Msg("refused: " + refused.Text)
		refuse(route, w, *refused)
		return
	}
	var err error
	if route.Use != Query {
		defer func() { s.leave(c, err) }()
	}
	err = route.Serve(c, w, r)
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
	token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.URL.Query().Get("token"))
	if route.Token != nil {
		token = cmp.Or(route.Token(r), token)
	}
	if s.Token != "" && subtle.ConstantTimeCompare([]byte(token), []byte(s.Token)) != 1 {
		return &Refusal{http.StatusUnauthorized, RefusedToken,
			"the token is missing or wrong; give it in CAPTIONS_KEY or with --key-file"}
	}
	return nil
}
