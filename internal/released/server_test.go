package released_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"
)

const (
	// oneWord has "Yes." in its first two seconds.
	oneWord            = "../../audio-fixtures/words.wav"
	pipeServerArgument = "protocol-1-server"
)

// results are what the protocol 1 server says, each once it has the audio that it claims to have consumed.
var results = []string{
	`{"type":"partial","seq":1,"utterance":0,"text":"Yes","language":"en","start":6400,"end":14080,` +
		`"consumed":14080,"window_us":96000,"queue_us":2000,"compute_us":30000}`,
	`{"type":"final","seq":2,"utterance":0,"text":"Yes.","language":"en","reason":"silence","start":6400,` +
		`"end":17600,"consumed":17600,"endpoint":25600,"queue_us":3000,"compute_us":40000,"hidden_us":0}`,
}

// samplesOf returns the s16le samples of a fixture.
func samplesOf(path string) []byte {
	_, data, _ := bytes.Cut(must(os.ReadFile(path)), []byte("data"))
	return data[4:]
}

// A session is the server's side of one connection. Its audio must be the start of oneWord.
type session struct {
	client          peer
	expected        []byte
	samples, chunks int
	results         []string
}

func serve(client peer, greeted func(hello gjson.Result)) error {
	opcode, payload, err := client.ReadMessage()
	hello := gjson.ParseBytes(payload)
	if err != nil || opcode != opText || hello.Get("type").Str != "hello" || hello.Get("version").Raw != "1" {
		return errors.Join(fmt.Errorf("%q is no hello of version 1", payload), err)
	}
	greeted(hello)
	s := session{client: client, expected: samplesOf(oneWord), results: results}
	err = s.say(`{"type":"ready","version":1,"model":"openai/whisper-tiny","threads":2,"settings":` +
		hello.Get("settings").Raw + `}`)
	for err == nil {
		opcode, payload, err = client.ReadMessage()
		switch {
		case err != nil:
		case opcode == opBinary:
			err = s.hear(payload)
		case gjson.GetBytes(payload, "type").Str == "end":
			return errors.Join(s.say(`{"type":"done"}`), client.WriteMessage(opClose, []byte{0x03, 0xe8}))
		}
	}
	return err
}

func (s *session) say(text string) error { return s.client.WriteMessage(opText, []byte(text)) }

func (s *session) hear(chunk []byte) error {
	if len(chunk) < 4 || int(binary.LittleEndian.Uint32(chunk)) != s.chunks ||
		!bytes.HasPrefix(s.expected[2*s.samples:], chunk[4:]) {
		return s.say(fmt.Sprintf(`{"type":"error","text":"chunk %d has the wrong number or samples"}`, s.chunks))
	}
	err := s.say(fmt.Sprintf(`{"type":"ack","chunk":%d}`, s.chunks))
	s.chunks++
	s.samples += len(chunk[4:]) / 2
	if err != nil || len(s.results) == 0 {
		return err
	}
	result := s.results[0]
	if s.samples < int(max(gjson.Get(result, "consumed").Int(), gjson.Get(result, "endpoint").Int())) {
		return nil
	}
	s.results = s.results[1:]
	time.Sleep(50 * time.Millisecond) // the time that the result claims
	return errors.Join(s.say(result), s.say(`{"type":"status","lag_us":7000}`))
}

func servePipe() (exitCode int) {
	if err := serve(frames{os.Stdin, os.Stdout}, func(gjson.Result) {}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

type greeting struct {
	header http.Header
	hello  gjson.Result
}

// A server speaks protocol 1 over WebSocket and streamed HTTP.
type server struct {
	address string
	// greetings has the first client's.
	greetings chan greeting
}

func startServer(t *testing.T) *server {
	s := &server{greetings: make(chan greeting, 1)}
	listening := httptest.NewServer(s)
	t.Cleanup(listening.Close)
	s.address = listening.Listener.Addr().String()
	return s
}

// ServeHTTP drops a client that departs from the protocol, whose run then fails.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	greeted := func(hello gjson.Result) {
		select {
		case s.greetings <- greeting{r.Header, hello}:
		default:
		}
	}
	if r.Method == http.MethodPost && r.Header.Get("Content-Type") == framesType {
		control := http.NewResponseController(w)
		w.Header().Set("Content-Type", framesType)
		if errors.Join(control.EnableFullDuplex(), control.Flush()) == nil {
			_ = serve(frames{r.Body, flushingWriter{w}}, greeted)
		}
		return
	}
	if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
		defer conn.Close()
		_ = serve(conn, greeted)
	}
}

type flushingWriter struct{ http.ResponseWriter }

func (w flushingWriter) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p)
	return n, errors.Join(err, http.NewResponseController(w.ResponseWriter).Flush())
}

func TestOurClientSpeaksToAProtocol1Server(t *testing.T) {
	t.Parallel()
	address := startServer(t).address
	for transport, server := range map[string]string{
		"ws":   "ws://" + address,
		"http": "http://" + address,
		"pipe": "'" + must(os.Executable()) + "' " + pipeServerArgument,
	} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			archive := t.TempDir()
			printed := output(t, "live", "--input", oneWord, "--duration", "2s", "--language", "en", "--max-lag", "60s",
				"--transport", transport, "--server", server, "--archive", archive, "--format", "json")
			run := gjson.Parse(output(t, "runs", "show", "last", "--archive", archive, "--format", "json"))
			facts := printedFields(printed)
			for _, path := range []string{
				"header.model", "summary.utterances", "summary.valid", "summary.connections", "summary.disconnects",
				"summary.lost_audio_ms", "summary.skipped_results", "utterances.0.text", "utterances.0.language",
				"utterances.0.basis", "utterances.0.first.server_queue_ms", "utterances.0.first.server_compute_ms",
				"utterances.0.final.server_queue_ms", "utterances.0.final.server_compute_ms",
				"utterances.0.final.silence_wait_estimated",
			} {
				facts = append(facts, jsonFacts(path, run.Get(path))...)
			}
			checkPins(t, "protocol-client", facts)
		})
	}
}

// printedFields names the fields of each type of line that live --format json prints.
func printedFields(printed string) (facts []string) {
	for line := range strings.Lines(printed) {
		record := gjson.Parse(line)
		kind := record.Get("type").Str
		for field := range record.Map() {
			if kind == "partial" || kind == "final" {
				facts = append(facts, "printed "+kind+" has "+field)
			}
		}
	}
	return facts
}
