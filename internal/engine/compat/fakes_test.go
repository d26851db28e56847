package compat

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"captions/asr"
	"captions/internal/engine"
	"captions/internal/engine/server"
	"captions/ledger"
	"captions/transport"
)

const (
	ms    = time.Millisecond
	token = "secret"
)

// A fakeStream takes sound for speech. Each second of it is a phrase of one word, and 300 ms of silence ends it.
// The prompt "fail" makes its second phrase fail, and "hang" makes Feed wait for Close.
// With "movable", a shutdown does not wait for a pause.
type fakeStream struct {
	cfg      engine.StreamConfig
	notify   func(asr.Note)
	watcher  engine.Watcher
	patience time.Duration
	closed   chan struct{}
	hanging  chan struct{}

	mu                  sync.Mutex
	position, from, end time.Duration
	open                bool
	words               int
}

func (s *fakeStream) Config() engine.StreamConfig  { return s.cfg }
func (s *fakeStream) Watch(w engine.Watcher)       { s.watcher = w }
func (s *fakeStream) Yield(patience time.Duration) { s.patience = patience }
func (*fakeStream) KeepUntil(time.Duration)        {}
func (*fakeStream) Lag() time.Duration             { return 0 }

func (s *fakeStream) Close() {
	close(s.closed)
	s.Idle() // waits for a Feed
}

func (s *fakeStream) Idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.open || s.cfg.Prompt == "movable"
}

func (s *fakeStream) Feed(pcm []float32) {
	if s.cfg.Prompt == "hang" {
		select {
		case s.hanging <- struct{}{}:
		default:
		}
		<-s.closed
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sample := range pcm {
		s.position += length(1)
		loud := sample > 0.25
		if loud && !s.open {
			s.open, s.from = true, s.position.Round(100*ms)
			s.watcher.Began(s.from)
		}
		if loud {
			s.end = s.position.Round(100 * ms)
		}
		switch {
		case loud && s.position-s.from == 400*ms && !s.cfg.FinalsOnly:
			s.say("Wrong", "")
		case loud && s.position-s.from == time.Second:
			s.say(fmt.Sprintf("Word%d,", s.words), engine.ReasonLength)
		case s.open && s.position-s.end == 300*ms:
			s.say(fmt.Sprintf("Word%d.", s.words), engine.ReasonSilence)
		}
	}
}

func (s *fakeStream) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open {
		s.say(fmt.Sprintf("Word%d.", s.words), engine.ReasonFlush)
	}
	return nil
}

func (s *fakeStream) say(text, reason string) {
	r := engine.Reading{Probabilities: []float32{0.5}, Tokens: []int{s.words}, Result: asr.Result{
		Text: text, Final: reason != "", Reason: reason, Language: "en",
		Start: new(s.from), End: new(s.end), Endpoint: new(s.position),
	}}
	r.Words = &ledger.Words{{Text: text, Start: ledger.ToMicros(s.from), End: ledger.ToMicros(s.end)}}
	if s.cfg.Prompt == "fail" && s.words == 1 {
		s.notify(asr.Note{Kind: asr.NoteError, Text: "Some speech could not be decoded."})
		r = engine.Reading{Result: asr.Result{Final: true, Start: r.Start, End: r.End, Endpoint: r.Endpoint}}
	}
	s.watcher.Read(r)
	if r.Final {
		s.words, s.from, s.open = s.words+1, s.end, reason == engine.ReasonLength
	}
}

// A rig is a server on loopback.
type rig struct {
	address  string
	shutDown func()
	newest   atomic.Pointer[fakeStream]
	opened   chan *fakeStream
}

// start serves with fake streams, unless adjust puts others in their place.
func start(t *testing.T, adjust ...func(*Service)) *rig {
	r := &rig{opened: make(chan *fakeStream, 100)}
	fake := Model{Info: engine.Info{Model: "fake"}}
	fake.NewStream = func(cfg engine.StreamConfig, _ func(asr.Result), notify func(asr.Note)) (Stream, error) {
		s := &fakeStream{cfg: cfg, notify: notify, closed: make(chan struct{}), hanging: make(chan struct{}, 1)}
		r.newest.Store(s)
		r.opened <- s
		return s, engine.CheckLanguage(cfg.Language)
	}
	s := &Service{
		Server: &server.Server{Token: token, Drain: time.Minute, Defaults: engine.StreamConfig{
			Language: "de", EndpointAuto: true, SpeechPad: 200 * ms, MinSpeech: 96 * ms,
		}},
		Transcriber: fake, MaxUpload: 1 << 20, MaxAudio: 20 * time.Second,
	}
	s.Server.Recognizer = watched{Model: fake} // the metrics name it
	for _, change := range adjust {
		change(s)
	}
	s.Server.Routes = s.Routes()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- s.Server.Serve(ctx, listener) }()
	t.Cleanup(func() {
		cancel()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	r.address, r.shutDown = listener.Addr().String(), cancel
	return r
}

// sound returns silence and sound by turns, each for so many milliseconds.
func sound(rate int, lengths ...int) (pcm []float32) {
	for i, n := range lengths {
		pcm = append(pcm, slices.Repeat([]float32{float32(i%2) / 2}, rate*n/1000)...)
	}
	return pcm
}

// talk has a sentence of two phrases and one of one.
func talk(rate int) []float32 { return sound(rate, 500, 1500, 2000, 700, 500) }

func wav(pcm []float32) []byte {
	header := []byte("RIFF\xff\xff\xff\xffWAVEfmt \x10\x00\x00\x00" +
		"\x01\x00\x01\x00\x80\x3e\x00\x00\x00\x7d\x00\x00\x02\x00\x10\x00data")
	return append(binary.LittleEndian.AppendUint32(header, uint32(2*len(pcm))), asr.S16(pcm)...)
}

// A peer is a client's end of a WebSocket.
type peer struct {
	t      *testing.T
	conn   transport.Conn
	header http.Header
}

func (r *rig) tryDial(t *testing.T, path string, header http.Header, subprotocols ...string) (*peer, error) {
	address, err := url.Parse("ws://" + r.address + path)
	if err != nil {
		t.Fatal(err)
	}
	p := &peer{t: t}
	p.conn, _, err = transport.Dial(t.Context(), transport.Target{
		Kind: transport.WebSocket, URL: address, Header: header, Subprotocols: subprotocols,
		OnAnswer: func(answer http.Header) { p.header = answer },
	})
	if err == nil {
		t.Cleanup(func() { p.conn.Close() })
	}
	return p, err
}

func (r *rig) dial(t *testing.T, path string) *peer {
	t.Helper()
	p, err := r.tryDial(t, path, http.Header{"Authorization": {"Bearer " + token}})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *peer) send(m transport.Message) {
	p.t.Helper()
	if err := p.conn.Send(m); err != nil {
		p.t.Fatal(err)
	}
}

func (p *peer) say(text string) { p.send(transport.Message{Data: []byte(text)}) }

// expect compares the next messages, as summed up by describe, with those wanted. A close reads "close CODE".
func expect[T any](p *peer, describe func(T) string, want ...string) (last T) {
	p.t.Helper()
	defer time.AfterFunc(time.Minute, func() { p.conn.Close() }).Stop()
	for i, wanted := range want {
		m, err := p.conn.Receive()
		var got string
		if closed, ok := errors.AsType[*transport.CloseError](err); ok {
			got = fmt.Sprint("close ", closed.Code)
		} else {
			last = *new(T)
			if err := errors.Join(err, json.Unmarshal(m.Data, &last)); err != nil {
				p.t.Fatalf("waiting for %q: %v", wanted, err)
			}
			got = describe(last)
		}
		if got != wanted {
			p.t.Fatalf("message %d is %q, want %q: %s", i, got, wanted, m.Data)
		}
	}
	return last
}
