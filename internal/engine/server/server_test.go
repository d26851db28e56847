package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"captions/asr"
	"captions/asr/wire"
	"captions/internal/engine"
	"captions/transport"
)

// stuck is a recognizer that decodes nothing until it is released.
type stuck struct {
	release chan struct{}
	cfg     engine.StreamConfig
}

func (stuck) Info() engine.Info { return engine.Info{Model: "stuck"} }

func (s stuck) NewStream(cfg engine.StreamConfig, _ func(asr.Result), _ func(asr.Note)) (Stream, error) {
	s.cfg = cfg
	return s, engine.CheckLanguage(cfg.Language)
}

func (s stuck) Config() engine.StreamConfig { return s.cfg }
func (s stuck) Feed([]float32)              { <-s.release }
func (stuck) Flush() error                  { return nil }
func (stuck) KeepUntil(time.Duration)       {}
func (stuck) Lag() time.Duration            { return 0 }
func (stuck) Idle() bool                    { return true }
func (stuck) Close()                        {}

// start serves on loopback, and returns the address and a function that shuts down.
func start(t *testing.T, s *Server) (string, func()) {
	recognizer := stuck{release: make(chan struct{})}
	s.Recognizer, s.Defaults = recognizer, engine.StreamConfig{Language: "en", EndpointSilence: time.Second, EndpointAuto: true}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- s.Serve(ctx, listener) }()
	t.Cleanup(func() {
		close(recognizer.release)
		cancel()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	return listener.Addr().String(), cancel
}

func dial(t *testing.T, kind transport.Kind, address string, header http.Header) (transport.Conn, error) {
	conn, _, err := transport.Dial(t.Context(), transport.Target{Kind: kind, URL: &url.URL{Scheme: "ws", Host: address}, Header: header})
	if err == nil {
		t.Cleanup(func() { conn.Close() })
	}
	return conn, err
}

// exchange sends messages, and returns the first reply of the wanted type, or an error.
func exchange(t *testing.T, conn transport.Conn, want string, messages ...transport.Message) wire.Reply {
	t.Helper()
	var sender sync.WaitGroup
	defer sender.Wait() // a connection takes one writer at a time
	sender.Go(func() {
		for _, m := range messages {
			_ = conn.Send(m) // the server may have refused already
		}
	})
	for {
		var reply wire.Reply
		m, err := conn.Receive()
		if closed, ok := errors.AsType[*transport.CloseError](err); ok {
			return wire.Reply{Type: wire.TypeError, Text: closed.Error()}
		}
		if err := errors.Join(err, json.Unmarshal(m.Data, &reply)); err != nil {
			t.Fatalf("waiting for %s: %v", want, err)
		}
		if reply.Type == want || reply.Type == wire.TypeError {
			return reply
		}
	}
}

var hello = transport.Text(`{"type":"hello"}`)

func audio(number uint32, samples int) transport.Message {
	return transport.Message{Binary: true, Data: wire.EncodeChunk(number, make([]float32, samples))}
}

func TestAdmission(t *testing.T) {
	for _, kind := range []transport.Kind{transport.WebSocket, transport.HTTP} {
		address, _ := start(t, &Server{Token: "open-sesame", Origins: []string{"https://ours.example"}, MaxClients: 1})
		for _, step := range []struct {
			token, origin string
			status        int
		}{
			{"", "", 401}, {"wrong", "", 401}, {"open-sesame", "https://theirs.example", 403},
			{"open-sesame", "https://ours.example", 0}, {"open-sesame", "", 503},
		} {
			_, err := dial(t, kind, address, http.Header{"Authorization": {"Bearer " + step.token}, "Origin": {step.origin}})
			refused, _ := errors.AsType[*transport.RefusedError](err)
			if (err == nil) != (step.status == 0) || err != nil && (refused == nil || refused.Status != step.status || !strings.Contains(refused.Body, "--")) {
				t.Errorf("%s %+v: got %v", kind, step, err)
			}
		}
		response, err := http.Get("http://" + address + "/healthz")
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		if response.Body.Close(); string(body) != "ok\n" {
			t.Errorf("/healthz: %s %q", response.Status, body)
		}
	}
}

func TestEachConnectionHasItsOwnSettingsAndReceiptsComeBeforeDecoding(t *testing.T) {
	address, _ := start(t, &Server{})
	for request, want := range map[string]string{
		`{"type":"hello"}`: "en 1s true", `{"type":"hello","settings":{"language":"de","endpoint_silence_us":250000}}`: "de 250ms false",
		`{"type":"hello","settings":{"endpoint_auto":true}}`: "en 1s true",
	} {
		conn, err := dial(t, transport.WebSocket, address, nil)
		if err != nil {
			t.Fatal(err)
		}
		ready := exchange(t, conn, wire.TypeReady, transport.Text(request)).Settings
		if got := fmt.Sprint(ready.Language, " ", ready.EndpointSilence.Duration(), ready.EndpointAuto); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		for number := range uint32(3) {
			if ack := exchange(t, conn, wire.TypeAck, audio(number, 320)); *ack.Chunk != number {
				t.Errorf("receipt %d for chunk %d", *ack.Chunk, number)
			}
		}
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	address, _ := start(t, &Server{MaxMessage: 40_000, MaxBacklog: 1500 * time.Millisecond})
	for want, messages := range map[string][]transport.Message{
		"first message must be":    {audio(0, 320)},
		"speaks protocol 1, not 9": {transport.Text(`{"type":"hello","version":9}`)},
		"klingon":                  {transport.Text(`{"type":"hello","settings":{"language":"klingon"}}`)},
		"whole 16-bit samples":     {hello, {Binary: true, Data: []byte{1, 2, 3, 4, 5}}},
		"must be a JSON object":    {hello, transport.Text("eof")},
		"over 40000 bytes":         {hello, audio(0, 20_000)},
		"no faster than real time": {hello, audio(0, 16000), audio(1, 16000), audio(2, 16000)},
	} {
		conn, err := dial(t, transport.HTTP, address, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := exchange(t, conn, wire.TypeError, messages...).Text; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestShutdownTellsClientsToRetry(t *testing.T) {
	address, shutDown := start(t, &Server{})
	conn, err := dial(t, transport.WebSocket, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	exchange(t, conn, wire.TypeReady, hello)
	shutDown()
	if reply := exchange(t, conn, wire.TypeError); !reply.Retry || !strings.Contains(reply.Text, "shutting down") {
		t.Errorf("%+v", reply)
	}
}
