package web

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"captions/internal/subtitle"
	"captions/ledger"
)

var layout = subtitle.LayoutOf(&ledger.Header{})

func start(t *testing.T, address string) *Server {
	t.Helper()
	return startWith(t, address, Options{})
}

func startWith(t testing.TB, address string, options Options) *Server {
	t.Helper()
	s, err := Listen(address, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	header := &ledger.Header{ID: time.Now().String(), Input: ledger.Input{Name: "USB"}, Server: "builtin"}
	show(t, s, subtitle.Update{Update: ledger.Update{Event: ledger.Event{Type: ledger.TypeHeader, Header: header}}})
	return s
}

func (s *Server) address() string { return strings.Trim(strings.TrimPrefix(s.URL, "http:"), "/") }

func show(t testing.TB, s *Server, u subtitle.Update) {
	t.Helper()
	u.Layout = layout
	if err := s.Show(&u); err != nil {
		t.Error(err)
	}
}

// finalOf is the update for a final whose lines are given.
func finalOf(lines ...string) subtitle.Update {
	u := subtitle.Update{Update: ledger.Update{Caption: &ledger.Caption{Text: strings.Join(lines, " "), Final: true}}}
	for _, line := range lines {
		u.Lines = append(u.Lines, subtitle.Line{Text: line, Final: true})
	}
	return u
}

func utterance(text string) ledger.Utterance {
	guessed := &ledger.WordWait{Capture: 20, Transport: 3, Recognition: -123, Total: -100}
	return ledger.Utterance{
		Text: text, Valid: true, Words: []ledger.TimedWord{{Shown: guessed}},
		Final: &ledger.FinalWait{Wait: ledger.Wait{Capture: 20, Queue: 1, SendToFirstResp: 2, Total: 600}},
	}
}

var reading = ledger.Reading{
	Words: 8, ErasedWords: 2, Erasure: new(0.25), LongestStall: new(ledger.Millis(4800)), UncaptionedSpeech: 2500,
}

func get(t *testing.T, url, host string) (status int, body string) {
	t.Helper()
	request, _ := http.NewRequest(http.MethodGet, url, nil)
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func TestAddress(t *testing.T) {
	for given, want := range map[string]string{
		":8080": "127.0.0.1:8080", "8080": "127.0.0.1:8080", "[::1]:1": "[::1]:1", "0.0.0.0:80": "0.0.0.0:80", "talk.wav": "", ":99999": "", "http://a:1": "",
	} {
		if got, err := Address(given); got != want || (err == nil) != (want != "") {
			t.Errorf("Address(%q) = %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestLoopbackAnswersOnlyToItsOwnNames(t *testing.T) {
	s := start(t, "127.0.0.1:0")
	for host, want := range map[string]int{"": 200, "localhost:1": 200, "[::1]:1": 200, "rebound.example:7341": 403, "localhost.example": 403} {
		for _, path := range []string{"", "operator", "metrics"} {
			if got, _ := get(t, s.URL+path, host); got != want {
				t.Errorf("/%s as %q: status %d, want %d", path, host, got, want)
			}
		}
	}
}

func TestMetricsCountValidUtterancesOnly(t *testing.T) {
	s := start(t, "127.0.0.1:0")
	invalid := utterance("b")
	invalid.Valid = false
	timed := []ledger.Utterance{utterance("a"), invalid}
	show(t, s, subtitle.Update{Update: ledger.Update{Timed: timed, Reading: reading}})
	_, body := get(t, s.URL+"metrics", "")
	for _, want := range []string{
		`captions_segment_seconds_sum{segment="capture",wait="final"} 0.02`,
		`captions_segment_seconds_sum{segment="transport",wait="final"} 0.003`,
		`captions_segment_seconds_sum{segment="recognition",wait="final"} 0.577`,
		`captions_segment_seconds_bucket{segment="recognition",wait="final",le="0.5"} 0`,
		`captions_segment_seconds_bucket{segment="recognition",wait="final",le="+Inf"} 1`,
		`captions_wait_seconds_count{wait="final"} 1`, `captions_wait_seconds_count{wait="first"} 0`,
		`captions_utterances_total{valid="false"} 1`, `captions_lag_seconds NaN`,
		`captions_word_wait_seconds_sum{wait="shown"} -0.1`, `captions_word_wait_seconds_count{wait="final"} 0`,
		`captions_word_segment_seconds_sum{segment="recognition",wait="shown"} -0.123`,
		`captions_final_words 8`, `captions_erased_words_total 2`,
		`captions_longest_stall_seconds 4.8`, `captions_uncaptioned_speech_seconds 2.5`,
	} {
		if !strings.Contains(body, want+"\n") {
			t.Errorf("no line %s", want)
		}
	}
}

func TestViewerThatStopsReadingHoldsUpNothing(t *testing.T) {
	s := start(t, "127.0.0.1:0")
	stuck, err := net.Dial("tcp", s.address())
	if err != nil {
		t.Fatal(err)
	}
	defer stuck.Close()
	fmt.Fprint(stuck, "GET /events/overlay HTTP/1.1\r\nHost: localhost\r\n\r\n")
	if _, err := stuck.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	// One state that is more than the sockets can hold.
	s.overlay.state.Store(new(make([]byte, 32<<20)))
	s.overlay.wake()
	if _, err := io.CopyN(io.Discard, stuck, 4096); err != nil {
		t.Fatal(err)
	}
	for n := range 100 {
		show(t, s, finalOf(fmt.Sprint("caption ", n)))
	}

	if s.overlay.count(0) != 1 {
		t.Error("captions waited until the viewer was dropped")
	}
	s.overlay.end()
	if _, body := get(t, s.URL+"events/overlay", ""); !strings.Contains(body, "caption 99") {
		t.Errorf("another viewer got %q", body)
	}
}
