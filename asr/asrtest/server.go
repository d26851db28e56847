// Package asrtest has a stand-in for each server that package asr speaks to.
// All share one recognizer, which hears numbered words in bursts of tone. They
// run in memory, so tests can use virtual time, and they fail the test when a
// client breaks one of the real server's rules.
package asrtest

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"captions/asr"
	"captions/transport"
)

// A StandIn imitates one server.
type StandIn struct {
	Name    string
	Dialect asr.Dialect
	// Path is what the user must add to the address, if anything.
	Path string
	// KeyPrefix comes before the key in the Authorization header.
	KeyPrefix string
	handle    handler
}

type handler func(*Server, http.ResponseWriter, *http.Request)

// signed adds a header by which the real server can be known.
func signed(name, value string, handle handler) handler {
	return func(s *Server, w http.ResponseWriter, r *http.Request) {
		w.Header().Set(name, value)
		handle(s, w, r)
	}
}

const pythonServer = "Python/3.11 websockets/15.0"

var (
	funCpp    = signed("Server", "WebSocket++/0.8.2", streaming(funASR(false)))
	funPython = signed("Server", pythonServer, streaming(funASR(true)))
)

// The stand-ins that tests ask for by name.
var (
	Builtin        = StandIn{"builtin", asr.Builtin, "", "Bearer ", streaming(builtin)}
	WhisperLive    = StandIn{"whisperlive", asr.WhisperLive, "", "Bearer ", streaming(whisperLive)}
	AssemblyAI     = StandIn{"assemblyai", asr.AssemblyAI, "", "", streaming(assembly)}
	OpenAIRealtime = StandIn{"openai-realtime", asr.OpenAIRealtime, "", "Bearer ", streaming(realtime(false))}
	OpenAIHTTP     = StandIn{"openai-http", asr.OpenAIHTTP, "", "Bearer ", signed("openai-version", "2020-10-01", transcriptions)}
)

// StandIns covers every dialect.
var StandIns = []StandIn{
	Builtin,
	{"vosk", asr.Vosk, "", "Bearer ", signed("Server", pythonServer, streaming(vosk))},
	{"vosk-cpp", asr.Vosk, "", "Bearer ", signed("Server", "Boost.Beast/322 websocket-server-async", streaming(voskCpp))},
	{"sherpa-cpp", asr.Sherpa, "", "Bearer ", streaming(sherpa(false))},
	{"sherpa-python", asr.Sherpa, "", "Bearer ", streaming(sherpa(true))},
	{"funasr-cpp", asr.FunASR, "", "Bearer ", funCpp},
	{"funasr-python", asr.FunASR, "", "Bearer ", funPython},
	{"funasr-online-cpp", asr.FunASROnline, "", "Bearer ", funCpp},
	{"funasr-online-python", asr.FunASROnline, "", "Bearer ", funPython},
	WhisperLive,
	{"deepgram", asr.Deepgram, "", "Token ", checkingLanguage(signed("dg-request-id", "1", streaming(deepgram(false))))},
	{"whisperlivekit", asr.Deepgram, "", "Token ", streaming(deepgram(true))},
	OpenAIRealtime,
	{"speech-to-speech", asr.OpenAIRealtime, "", "Bearer ", streaming(realtime(true))},
	AssemblyAI,
	OpenAIHTTP,
	{"whisperlivekit-http", asr.OpenAIHTTP, "", "Bearer ", transcriptions},
	{"whisper.cpp", asr.OpenAIHTTP, "/inference", "Bearer ", transcriptions},
	{"custom", customDialect(), "", "Bearer ", streaming(inHouse)},
}

// Options change how a stand-in behaves.
type Options struct {
	// TextDelay is how much later results come. Receipts and pongs stay prompt.
	TextDelay time.Duration
	// Silence replaces the endpoint silence of a server that takes none from its client.
	Silence time.Duration
	// Speaks, if set, is the language that the speaker uses. A server that is set for another fails the test.
	Speaks string
	// Key, if set, is required.
	Key string
	// Tamper, if set, returns what to send in place of each result.
	Tamper func(message string) []string
}

// A Server is a running stand-in.
type Server struct {
	t       testing.TB
	standIn StandIn
	options Options
	pending chan net.Conn
	stopped chan struct{}
	stop    func()

	mu    sync.Mutex
	conns []net.Conn
}

// Start runs the stand-in until the test ends.
func (s StandIn) Start(t testing.TB, options Options) *Server {
	server := &Server{t: t, standIn: s, options: options, pending: make(chan net.Conn), stopped: make(chan struct{})}
	server.stop = sync.OnceFunc(func() { close(server.stopped) })
	web := &http.Server{Handler: http.HandlerFunc(server.serve)}
	go func() { _ = web.Serve(listener{server}) }() // until it is closed
	t.Cleanup(server.Kill)
	return server
}

// Script returns a server that holds one conversation with each client, as script says.
func Script(t testing.TB, script func(transport.Conn)) *Server {
	return StandIn{handle: func(_ *Server, w http.ResponseWriter, r *http.Request) {
		if conn, err := transport.Accept(w, r, transport.MaxMessage); err == nil {
			defer conn.Close()
			script(conn)
		}
	}}.Start(t, Options{})
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	given := r.Header.Get("Authorization")
	if s.options.Key != "" && r.Method != http.MethodOptions && given != s.standIn.KeyPrefix+s.options.Key {
		transport.Refuse(w, http.StatusUnauthorized, "incorrect key: "+given) // as careless as some real ones
		return
	}
	s.standIn.handle(s, w, r)
}

// Target reaches the server without a network.
func (s *Server) Target() transport.Target {
	return transport.Target{
		Kind: transport.WebSocket, URL: &url.URL{Scheme: "ws", Host: "stand-in.invalid", Path: s.standIn.Path},
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			near, far := net.Pipe()
			s.mu.Lock()
			s.conns = append(s.conns, far)
			s.mu.Unlock()
			select {
			case s.pending <- far:
				return near, nil
			case <-s.stopped:
				return nil, net.ErrClosed
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		},
	}
}

// Connections counts those made so far.
func (s *Server) Connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.conns)
}

// Cut breaks every connection without a goodbye.
func (s *Server) Cut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
}

// Kill cuts every connection and refuses new ones.
func (s *Server) Kill() {
	if s.stop != nil {
		s.stop()
	}
	s.Cut()
}

type listener struct{ *Server }

func (l listener) Addr() net.Addr { return &net.UnixAddr{Name: "memory"} }

func (l listener) Close() error {
	l.stop()
	return nil
}

func (l listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.pending:
		return conn, nil
	case <-l.stopped:
		return nil, net.ErrClosed
	}
}
