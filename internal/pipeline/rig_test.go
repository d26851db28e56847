package pipeline_test

import (
	"context"
	"errors"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"captions/asr"
	"captions/capture"
	"captions/internal/engine/server"
	"captions/internal/pipeline"
	"captions/ledger"
	"captions/settings"
	"captions/transport"
)

// A host runs the real server on a network of pipes that a test can break.
type host struct {
	server *server.Server
	accept chan net.Conn
	// stall is the time that each write of the client's takes.
	stall time.Duration
	// While slow is shut, recognition takes 1.6 times as long as speech.
	slow *gate

	mu    sync.Mutex
	down  bool
	conns []*cable
	stop  func()
	done  chan struct{}
}

func newHost(t *testing.T, recognizer fake) *host {
	recognizer.slow = new(gate)
	h := &host{slow: recognizer.slow, server: &server.Server{Recognizer: recognizer, MaxClients: 100}, accept: make(chan net.Conn)}
	h.start()
	t.Cleanup(func() {
		h.stop()
		time.Sleep(time.Minute) // for the emulated link's timers
	})
	return h
}

func (h *host) start() {
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan struct{})
	listener := &pipeListener{h.accept, make(chan struct{})}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.down, h.done = false, listener.closed
	h.stop = func() {
		cancel()
		<-served
	}
	go func() {
		defer close(served)
		_ = h.server.Serve(ctx, listener)
	}()
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

func (l *pipeListener) Close() error {
	close(l.closed)
	return nil
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (h *host) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	conn := &cable{Conn: near, far: far, stall: h.stall}
	h.mu.Lock()
	down, done := h.down, h.done
	h.conns = append(h.conns, conn)
	h.mu.Unlock()
	if !down {
		select {
		case h.accept <- far:
			return conn, nil
		case <-done:
		}
	}
	return nil, errors.New("connection refused")
}

func (h *host) each(do func(*cable)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, c := range h.conns {
		do(c)
	}
}

// reset breaks every connection, and mute makes them half-open.
func (h *host) reset() { h.each(func(c *cable) { c.far.Close() }) }
func (h *host) mute()  { h.each(func(c *cable) { c.muted.Store(true) }) }

func (h *host) setDown(down bool) {
	h.mu.Lock()
	h.down = down
	h.mu.Unlock()
	if down {
		h.reset()
	}
}

type cable struct {
	net.Conn
	far           net.Conn
	stall         time.Duration
	muted, closed atomic.Bool
}

func (c *cable) Close() error {
	c.closed.Store(true)
	return c.Conn.Close()
}

func (c *cable) Read(p []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(p); err != nil || !c.muted.Load() {
			return n, err
		}
	}
}

func (c *cable) Write(p []byte) (int, error) {
	if c.muted.Load() {
		return len(p), nil
	}
	n, err := c.Conn.Write(p)
	if len(p) > 500 { // audio
		time.Sleep(c.stall)
	}
	return n, err
}

func (h *host) as(name string) pipeline.Server {
	return pipeline.Server{
		Name: name, Dialect: asr.Builtin,
		Target:  transport.Target{Kind: transport.WebSocket, URL: &url.URL{Scheme: "ws", Host: "127.0.0.1"}, DialContext: h.dial},
		Options: asr.Options{EndpointSilence: 500 * ms, MaxLag: 3 * time.Second},
	}
}

// A rig is one run of a script.
type rig struct {
	pipeline.Config
	ctx      context.Context
	unpaced  bool
	script   *script
	block    time.Duration
	settings map[string]ledger.Setting
	streams  int
	onEvent  func(ledger.Event)
	events   []ledger.Event
	// updates holds those that came with an outage under way, and the first after.
	updates []ledger.Update
}

func newRig(s *script, primary pipeline.Server) *rig {
	r := &rig{ctx: context.Background(), script: s, block: 20 * ms, Config: pipeline.Config{
		Primary: primary, Buffer: 30 * time.Second, Policy: settings.Policy{Errors: 3, Cooldown: 10 * time.Second},
	}}
	r.onEvent = func(e ledger.Event) { r.events = append(r.events, e) }
	return r
}

// asFile makes the run what transcribe makes it.
func (r *rig) asFile() {
	r.unpaced, r.GiveUp = true, 30*time.Second
	r.Primary.Options.Wait, r.Primary.Options.FinalsOnly = true, true
}

func (r *rig) audio() capture.Audio { return &scriptAudio{pieces: r.script.pieces} }

func (r *rig) try() (*ledger.Run, error) {
	if r.Source == nil {
		r.Source = capture.Paced(r.audio(), capture.Blocksize{Duration: r.block})
	}
	conn, err := pipeline.Connect(context.Background(), r.Config)
	if err != nil {
		return nil, err
	}
	info := r.Source.Info()
	header := ledger.Header{
		RealTime: !r.unpaced, ConnectionReuse: !conn.Server().PerUtterance, Settings: r.settings, Streams: r.streams,
		Input: ledger.Input{Kind: info.Kind, Rate: info.Format.Rate, Blocksize: info.Blocksize},
	}
	return conn.Run(r.ctx, header, func(u ledger.Update) {
		r.onEvent(u.Event)
		if n := len(r.updates); len(u.Outages) > 0 || n > 0 && len(r.updates[n-1].Outages) > 0 {
			r.updates = append(r.updates, u)
		}
	})
}

func (r *rig) run(t *testing.T) *ledger.Run {
	t.Helper()
	run, err := r.try()
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// runWhole also insists on every word, once and in order.
func (r *rig) runWhole(t *testing.T) *ledger.Run {
	t.Helper()
	run := r.run(t)
	if got, want := transcript(run), r.script.text(); got != want {
		t.Fatalf("heard\n%s\nwant\n%s", got, want)
	}
	return run
}

func (r *rig) eventsOf(kind ledger.Type) []ledger.Event {
	var found []ledger.Event
	for _, e := range r.events {
		if e.Type == kind {
			found = append(found, e)
		}
	}
	return found
}

func transcript(run *ledger.Run) string {
	var finals []string
	for _, u := range run.Utterances {
		finals = append(finals, u.Text)
	}
	return strings.Join(finals, " ")
}

func median(t *testing.T, run *ledger.Run, metric string) ledger.Millis {
	t.Helper()
	value, ok := run.Summary.Median(metric)
	if !ok {
		t.Fatalf("no %s in %+v", metric, run.Utterances)
	}
	return value
}
