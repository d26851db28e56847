// Package web serves a run to browsers: an overlay, a page for readers, an operator's page, and Prometheus metrics.
//
// No viewer has a queue. It is sent the latest state and the lines that it lacks, so a slow one only sees fewer states.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"io/fs"
	"log"
	"net"
	"net/http"
	"net/url"
	"time"

	"captions/internal/subtitle"
	"captions/ledger"
)

// closePatience is how long viewers get to take the last state.
const closePatience = 500 * time.Millisecond

//go:embed pages
var pages embed.FS

// Options say who may do what.
type Options struct {
	// Apply makes the operator's edits, or says why not.
	Apply func(ledger.Edit) error
	// Token gives control. The default is a random one.
	Token string
	// Code, if set, is needed for everything that has the text.
	Code string
	// Public is from PublicURL. The default is an address of this machine.
	Public *url.URL
	// ErrorLog takes the HTTP server's own complaints.
	ErrorLog *log.Logger
}

// A Server is a subtitle.Output that browsers watch.
type Server struct {
	// URL is the address on this machine. It ends with a slash.
	URL string
	// Loopback means that only this machine can connect.
	Loopback bool

	options Options
	port    int
	// outside is URL for other machines, if they can connect.
	outside string
	http    *http.Server
	// hangUp ends the WebSockets, which the HTTP server has let go of.
	hangUp context.CancelFunc

	guesses           guesses
	overlay, operator topic
	transcript        transcript
	caption           caption
	status            status
	metrics           metrics
}

// Listen starts serving on an address from Address.
func Listen(address string, options Options) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	options.Token = cmp.Or(options.Token, rand.Text())
	bound := *listener.Addr().(*net.TCPAddr)
	s := &Server{Loopback: bound.IP.IsLoopback(), options: options, port: bound.Port}
	s.outside = outsideURL(bound.AddrPort(), options.Public)
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	s.URL = "http://" + bound.String() + "/"
	s.transcript.pace = readersPace
	s.status.Code = options.Code
	if link, reachable := s.ReadersLink(); reachable {
		s.status.ReadersLink = link
	} else {
		s.status.PhonesHint = s.PhonesHint()
	}

	ctx, hangUp := context.WithCancel(context.Background())
	s.hangUp, s.http = hangUp, &http.Server{
		Handler: s.admit(s.routes()), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		ErrorLog: options.ErrorLog, BaseContext: func(net.Listener) context.Context { return ctx },
	}
	go s.http.Serve(listener) //nolint:errcheck // it retries what can be retried, and so ends only with Close
	return s, nil
}

func (s *Server) routes() http.Handler {
	noCode := forbidden("this needs the readers' code: add ?code=CODE to the address")
	noToken := forbidden("this needs the operator's token: open the link that captions printed when it started")
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", only(s.mayRead, page("overlay", http.StatusOK), page("code", http.StatusForbidden)))
	for name, handler := range map[string]http.Handler{
		"overlay":  only(s.mayRead, page("overlay", http.StatusOK), page("code", http.StatusForbidden)),
		"read":     only(s.mayRead, page("read", http.StatusOK), page("code", http.StatusForbidden)),
		"operator": unframed(only(s.mayWatch, page("operator", http.StatusOK), noToken)),
	} {
		mux.Handle("GET /"+name, handler)
		mux.Handle("GET /"+name+".html", handler)
		mux.HandleFunc("GET /"+name+"/{$}", func(w http.ResponseWriter, r *http.Request) {
			// Relative, unlike http.Redirect's, so that it holds under a proxy's prefix.
			w.Header().Set("Location", (&url.URL{Path: "../" + name, RawQuery: r.URL.RawQuery}).String())
			w.WriteHeader(http.StatusFound)
		})
	}
	files, _ := fs.Sub(pages, "pages") // the name is valid
	mux.Handle("GET /{file}", http.FileServerFS(files))
	mux.Handle("GET /events/overlay", only(s.mayRead, &s.overlay, noCode))
	mux.Handle("GET /events/read", only(s.mayRead, &s.transcript, noCode))
	mux.Handle("GET /events/operator", only(s.mayWatch, &s.operator, noToken))
	for _, kind := range fileKinds {
		mux.Handle("GET /talk."+kind.extension, only(s.mayRead, s.transcript.download(kind), noCode))
	}
	mux.Handle("GET /qr.svg", only(s.mayRead, http.HandlerFunc(s.serveQR), noCode))
	mux.Handle("POST /control", only(s.hasToken, http.HandlerFunc(s.control), noToken))
	mux.Handle("GET /metrics", &s.metrics)
	return mux
}

func page(name string, status int) http.HandlerFunc {
	html, _ := pages.ReadFile("pages/" + name + ".html") // it is embedded
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = w.Write(html) // a viewer who has gone needs no answer
	}
}

// Show implements subtitle.Output. It never waits for a viewer.
func (s *Server) Show(u *subtitle.Update) error {
	s.metrics.add(u)
	s.caption.add(u)
	s.status.add(u)
	s.status.Readers = s.transcript.count(0)
	return errors.Join(publish(&s.overlay, &s.caption), publish(&s.operator, &s.status), s.transcript.add(u))
}

// Close gives viewers a moment to take the last state, and stops serving.
func (s *Server) Close() error {
	defer s.hangUp()
	streams := []*stream{&s.overlay.stream, &s.operator.stream, &s.transcript.stream}
	for _, stream := range streams {
		stream.end()
	}
	ctx, cancel := context.WithTimeout(context.Background(), closePatience)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		return s.http.Close()
	}
	for _, stream := range streams {
		for stream.count(0) > 0 && ctx.Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
	}
	return nil
}
