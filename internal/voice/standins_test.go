package voice_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"captions/asr/asrtest"
	"captions/asr/wire"
	"captions/internal/service"
	"captions/internal/voice/reply"
	"captions/transport"
)

const (
	ms      = time.Millisecond
	rate    = reply.RealtimeRate
	packet  = 40 * ms
	testKey = "sk-secret-key"
)

// A script says how the stand-ins behave.
type script struct {
	// The delay of each stage.
	recognize, firstToken, sentence, synthesize, generate time.Duration
	// Audio lasts length a sentence, comes at real time if paced, and stops for stall after a second.
	length, stall time.Duration
	paced         bool
	// slow adds to the synthesis of a sentence that has the given word.
	slow map[string]time.Duration
	// chatStatus refuses every chat, and lost is a word that cannot be synthesized.
	chatStatus int
	lost       string
	// overloaded is the realtime responses that fail with a rate limit, and repeat sends audio twice.
	overloaded int
	repeat     bool
}

func tone(d time.Duration, level float64) []byte {
	pcm := make([]float32, d*rate/time.Second)
	for i := range pcm {
		pcm[i] = float32(level * math.Cos(2*math.Pi*400*float64(i)/rate))
	}
	return wire.AppendS16(nil, pcm)
}

// stream hands out a sentence's audio in packets.
func (s script) stream(level float64, send func([]byte)) {
	for sent := time.Duration(0); sent < s.length; sent += packet {
		if s.paced && sent > 0 {
			time.Sleep(packet)
		}
		if sent == time.Second {
			time.Sleep(s.stall)
		}
		send(tone(packet, level))
	}
}

// servers are the chat model and the synthesizer, with what they were asked.
type servers struct {
	script
	mu       sync.Mutex
	asked    []string
	requests []time.Time
}

func (s *servers) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Input    string
		Messages []service.Message
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	send := func(data []byte) {
		_, _ = w.Write(data) // the client may have left
		w.(http.Flusher).Flush()
	}
	s.mu.Lock()
	if r.URL.Path == service.ChatPath {
		s.asked = append(s.asked, request.Messages[len(request.Messages)-1].Content)
	} else {
		s.requests = append(s.requests, time.Now())
	}
	s.mu.Unlock()
	switch {
	case r.URL.Path == service.ChatPath && s.chatStatus != 0:
		http.Error(w, "refused "+r.Header.Get("Authorization"), s.chatStatus)
	case r.URL.Path == service.ChatPath:
		say := func(text string) {
			send(fmt.Appendf(nil, "data: {\"choices\":[{\"delta\":{\"content\":%s}}]}\n\n", text))
		}
		say("null")
		time.Sleep(s.firstToken)
		say(`"Soft"`)
		time.Sleep(s.sentence)
		say(`" one. Loud two."`)
		send([]byte("data: [DONE]\n\n"))
	case s.lost != "" && strings.Contains(request.Input, s.lost):
		http.Error(w, "busy", http.StatusServiceUnavailable)
	default:
		word := strings.Fields(request.Input)[0]
		w.Header().Set("Content-Type", "audio/pcm")
		send(nil) // headers are no audio
		time.Sleep(s.synthesize + s.slow[word])
		s.stream(map[string]float64{"Soft": 0.3, "Loud": 0.5}[word], send)
	}
}

// serve runs a handler on a network of pipes.
func serve(t *testing.T, handler http.Handler, path string) *service.Service {
	l := &listener{conns: make(chan net.Conn), closed: make(chan struct{})}
	web := &http.Server{Handler: handler}
	go func() { _ = web.Serve(l) }() // until it is closed
	s := service.New(transport.Target{
		Kind: transport.HTTP, URL: &url.URL{Scheme: "http", Host: "stand-in.invalid"},
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			near, far := net.Pipe()
			l.conns <- far
			return near, nil
		},
	}, path, "", testKey)
	t.Cleanup(func() {
		s.Close()
		web.Close()
	})
	return s
}

type listener struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (l *listener) Addr() net.Addr { return &net.TCPAddr{} }

func (l *listener) Close() error {
	close(l.closed)
	return nil
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// realtimeServer answers every utterance, and heeds no cancel: its audio is already on the way.
func (s script) realtimeServer(t *testing.T) *asrtest.Server {
	return asrtest.Script(t, func(conn transport.Conn) {
		events := make(chan string, 1000)
		go func() {
			for e := range events {
				_ = conn.Send(transport.Text(e)) // the client may have left
			}
		}()
		var responding sync.WaitGroup
		defer close(events)
		defer responding.Wait()
		events <- `{"type":"session.created"}`
		recognizer, responses := asrtest.Recognizer{Rate: rate, Silence: 500 * ms}, 0
		for {
			message, err := conn.Receive()
			var e struct{ Audio []byte }
			if err != nil || json.Unmarshal(message.Data, &e) != nil {
				return
			}
			_, pcm, _ := wire.DecodeChunk(append(make([]byte, 4), e.Audio...), nil) // empty for other events
			for _, heard := range recognizer.Feed(pcm) {
				if heard.Final && len(heard.Words) > 0 {
					responses++
					number := responses
					responding.Go(func() { s.respond(number, heard.Text(), events) })
				}
			}
		}
	})
}

func (s script) respond(number int, heard string, events chan<- string) {
	events <- `{"type":"input_audio_buffer.speech_stopped"}`
	time.Sleep(s.recognize)
	events <- fmt.Sprintf(`{"type":"conversation.item.input_audio_transcription.completed","transcript":%q}`, heard)
	events <- fmt.Sprintf(`{"type":"response.created","response":{"id":"r%d"}}`, number)
	if number <= s.overloaded {
		events <- fmt.Sprintf(`{"type":"response.done","response":{"id":"r%d","status":"failed","status_details":{"error":{"code":"rate_limit_exceeded"}}}}`, number)
		return
	}
	time.Sleep(s.generate)
	sent := 0
	s.stream(0.3, func(audio []byte) {
		sent++
		delta := fmt.Sprintf(`{"type":"response.output_audio.delta","event_id":"e%d","response_id":"r%d","delta":%q}`, sent, number, base64.StdEncoding.EncodeToString(audio))
		if events <- delta; s.repeat {
			events <- delta
		}
	})
	events <- fmt.Sprintf(`{"type":"response.done","response":{"id":"r%d","status":"completed"}}`, number)
}
