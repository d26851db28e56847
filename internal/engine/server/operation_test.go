package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"captions/asr"
	"captions/asr/wire"
	"captions/internal/engine"
	"captions/transport"
)

// A puppet is a stream whose state and results a test sets.
type puppet struct {
	stuck
	emit    func(asr.Result)
	notify  func(asr.Note)
	lag     atomic.Int64
	speaks  atomic.Bool
	closed  chan struct{}
	earlier chan asr.Earlier
}

func (p *puppet) Feed([]float32)       {}
func (p *puppet) Lag() time.Duration   { return time.Duration(p.lag.Load()) }
func (p *puppet) Idle() bool           { return !p.speaks.Load() }
func (p *puppet) Close()               { close(p.closed) }
func (p *puppet) Resume(e asr.Earlier) { p.earlier <- e }

func (p *puppet) Flush() error {
	<-p.closed
	return errors.New("closed")
}

// A site is a server on a network of pipes, for virtual time. It is its own recognizer, meter, listener and log.
type site struct {
	*Server
	t        *testing.T
	shutDown func()
	served   chan struct{}
	streams  chan *puppet
	conns    chan net.Conn

	mu   sync.Mutex
	cost float64
	log  bytes.Buffer
}

func open(t *testing.T, s *Server) *site {
	ctx, cancel := context.WithCancel(context.Background())
	h := &site{
		Server: s, t: t, shutDown: cancel, cost: 0.5,
		served: make(chan struct{}), streams: make(chan *puppet, 1), conns: make(chan net.Conn),
	}
	s.Recognizer, s.Meter, s.Log = h, h, zerolog.New(h)
	go func() {
		defer close(h.served)
		if err := s.Serve(ctx, h); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-h.served
	})
	return h
}

func (h *site) Info() engine.Info { return engine.Info{Model: "puppet"} }
func (h *site) Addr() net.Addr    { return &net.TCPAddr{} }

func (h *site) NewStream(cfg engine.StreamConfig, emit func(asr.Result), notify func(asr.Note)) (Stream, error) {
	p := &puppet{emit: emit, notify: notify, closed: make(chan struct{}), earlier: make(chan asr.Earlier, 9)}
	p.cfg = cfg
	h.streams <- p
	return p, nil
}

func (h *site) Load() engine.Usage {
	h.mu.Lock()
	defer h.mu.Unlock()
	return engine.Usage{Slots: 2, Cost: h.cost}
}

func (h *site) setCost(cost float64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.cost = cost
}

func (h *site) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.log.Write(p)
}

func (h *site) Close() error {
	close(h.conns)
	return nil
}

func (h *site) Accept() (net.Conn, error) {
	if conn, ok := <-h.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (h *site) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	h.conns <- far
	return near, nil
}

func (h *site) get(path string) string {
	client := http.Client{Transport: &http.Transport{DialContext: h.dial, DisableKeepAlives: true}}
	response, err := client.Get("http://site" + path)
	if err != nil {
		h.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func (h *site) expect(path string, parts ...string) {
	h.t.Helper()
	synctest.Wait()
	got := h.get(path)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			h.t.Errorf("%s lacks %q: %s", path, part, got)
		}
	}
}

// join connects a client, or returns nil if it is turned away.
func (h *site) join(header http.Header) (transport.Conn, *puppet) {
	target := transport.Target{
		Kind: transport.WebSocket, URL: &url.URL{Scheme: "ws", Host: "127.0.0.1"}, DialContext: h.dial, Header: header,
	}
	conn, _, err := transport.Dial(h.t.Context(), target)
	if refused, ok := errors.AsType[*transport.RefusedError](err); ok && refused.Temporary() {
		return nil, nil
	} else if err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(func() { conn.Close() })
	exchange(h.t, conn, wire.TypeReady, hello)
	return conn, <-h.streams
}

func (h *site) admits() (count int) {
	for conn, _ := h.join(nil); conn != nil; conn, _ = h.join(nil) {
		count++
	}
	return count
}

func TestSilentClientsAreAdmittedAsIfTheySpoke(t *testing.T) {
	for _, c := range []struct {
		cost, maxLoad float64
		want          int
		reason        string
	}{{0.25, 0.8, 6, "load"}, {50, 0.8, 1, "load"}, {50, 0, 9, "full"}, {0.01, 0.8, 9, "full"}, {0, 0.8, 9, "full"}} {
		synctest.Test(t, func(t *testing.T) {
			h := open(t, &Server{MaxLoad: c.maxLoad, MaxClients: 9})
			h.setCost(c.cost)
			h.expect("/readyz", "200 ok")
			if got := h.admits(); got != c.want {
				t.Errorf("%+v: admitted %d", c, got)
			}
			h.expect("/readyz", "503 "+c.reason)
			h.expect("/healthz", "200 ok")
			h.expect("/metrics", `refusals_total{reason="`+c.reason+`"} 1`, `unready{reason="`+c.reason+`"} 1`,
				fmt.Sprintln(`streams{protocol="captions"}`, c.want), fmt.Sprintln("capacity_streams", c.want))
		})
	}
}

func TestCapacityDoesNotFlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, random := open(t, &Server{MaxLoad: 1}), rand.New(rand.NewPCG(1, 2))
		changes, last := 0, h.Capacity()
		for range 500 {
			h.setCost(0.5 * (0.96 + 0.08*random.Float64())) // about the edge between 3 and 4
			if now := h.Capacity(); now != last {
				changes, last = changes+1, now
			}
		}
		if h.setCost(0.2); changes != 1 || last != 3 || h.Capacity() != 9 {
			t.Errorf("%d changes to %d, and then %d", changes, last, h.Capacity())
		}
	})
}

func TestLagRefusesForAWhileUnlessTheAudioWasHeldUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := open(t, &Server{MaxLoad: 1})
		conn, stream := h.join(nil)
		stream.lag.Store(int64(2 * time.Second))
		exchange(t, conn, wire.TypeAck, audio(0, 8000))
		h.expect("/metrics", "worst_lag_seconds 2\n", `lag_seconds_bucket{le="1.5"} 0`, "lag_seconds_count 1")
		time.Sleep(behindFor - time.Millisecond)
		h.expect("/readyz", "503 behind")
		time.Sleep(time.Millisecond)
		exchange(t, conn, wire.TypeAck, audio(1, 8000)) // after a gap
		h.expect("/readyz", "200 ok")
	})
}

func TestLogAndMetricsTellOfAClientButNotWhatItSaid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := open(t, &Server{Token: "secret-token", ClientLevel: zerolog.InfoLevel})
		conn, stream := h.join(http.Header{
			"Authorization": {"Bearer secret-token"}, "X-Forwarded-For": {"secret, 192.0.2.7"},
		})
		exchange(t, conn, wire.TypeAck, audio(0, 16000))
		stream.emit(asr.Result{Final: true, Text: "secret", Queue: new(time.Second), Compute: new(2 * time.Second)})
		stream.notify(asr.Note{Kind: asr.NoteDropped, Start: time.Second, End: 4 * time.Second})
		exchange(t, conn, wire.TypeNotice)
		conn.Goodbye(transport.CloseNormal, "secret")
		conn.Close()
		h.expect("/healthz", "200")
		h.expect("/readyz", "200")
		h.expect("/metrics?token=secret-token", `queue_seconds_sum{result="final"} 1`, "dropped_audio_seconds_total 3",
			`decode_seconds_sum{result="final"} 2`, `departures_total{reason="closed"} 1`,
			"server_audio_seconds_total 1")
		const who = `{"level":"info","protocol":"captions","client":"192.0.2.7","via":"pipe",`
		want := who + `"message":"client came"}` + "\n" +
			who + `"reason":"closed","stayed":"0s","audio":"1s","dropped":"3s","message":"client left"}` + "\n"
		if got := h.log.String(); got != want {
			t.Errorf("logged\n%swant\n%s", got, want)
		}
		h.expect("/metrics", "401")
	})
}

func TestDrainMovesEachClientAtItsBestMoment(t *testing.T) {
	final := func(reason string) func(transport.Conn, *puppet) {
		return func(_ transport.Conn, p *puppet) { p.emit(asr.Result{Final: true, Text: "word", Reason: reason}) }
	}
	for name, c := range map[string]struct {
		at, want time.Duration
		do       func(transport.Conn, *puppet)
	}{
		"goes silent":     {time.Second, time.Second, func(_ transport.Conn, p *puppet) { p.speaks.Store(false) }},
		"pauses":          {2 * time.Second, 2 * time.Second, final(engine.ReasonSilence)},
		"an early phrase": {time.Second, 6 * time.Second, final(engine.ReasonLength)},
		"a late phrase":   {5 * time.Second, 5 * time.Second, final(engine.ReasonLength)},
		"an endless flush": {time.Second, 8 * time.Second, func(conn transport.Conn, _ *puppet) {
			_ = conn.Send(transport.Text(`{"type":"flush"}`)) // the answer tells
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			h := open(t, &Server{Drain: 9 * time.Second})
			conn, stream := h.join(nil)
			stream.speaks.Store(true)
			h.shutDown()
			began := time.Now()
			h.expect("/readyz", "503 draining")
			if h.admits() > 0 {
				t.Error("a client was admitted")
			}
			time.AfterFunc(c.at, func() { c.do(conn, stream) })
			reply := exchange(t, conn, wire.TypeError)
			if took := time.Since(began); reply.Kind != wire.KindMove || !reply.Retry || took < c.want ||
				took > c.want+pollPeriod {
				t.Errorf("%s: after %v, %+v", name, took, reply)
			}
			conn.Close()
			if <-h.served; time.Since(began) > c.want+3*pollPeriod {
				t.Errorf("%s: left after %v", name, time.Since(began))
			}
		})
	}
}

func TestDrainEndsInTimeThoughAClientDoesNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := open(t, &Server{Drain: DefaultDrain})
		h.join(nil)
		time.Sleep(time.Second)
		h.shutDown()
		began := time.Now()
		if <-h.served; time.Since(began) > DefaultDrain {
			t.Errorf("left after %v", time.Since(began))
		}
	})
}

func TestOnlyTheFirstMessageMayResume(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, stream := open(t, &Server{}).join(nil)
		data, _ := json.Marshal(wire.Resume{Type: wire.TypeResume, Audio: []byte{0, 64}, Text: "and", Language: "en"})
		resume := transport.Message{Data: data}
		exchange(t, conn, wire.TypeAck, resume, resume, audio(0, 320))
		synctest.Wait()
		if got := fmt.Sprint(<-stream.earlier, len(stream.earlier)); got != "{[0.5] and en} 0" {
			t.Error(got)
		}
	})
}
