package web

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"

	"captions/internal/subtitle"
	"captions/ledger"
)

type message struct {
	present
	Lines []line
	After int
	More  bool
}

// catchUp takes messages as a page does, and returns their lines.
func catchUp(t *testing.T, from *transcript, b *bookmark) (lines []line) {
	t.Helper()
	for more := true; more; {
		var data []byte
		data, more = from.next(b)
		var m message
		if err := json.Unmarshal(data, &m); err != nil || m.More != more || len(data) > 2*batchBytes {
			t.Fatalf("%v: %s", err, data)
		}
		lines, *b = append(lines, m.Lines...), bookmark{run: m.Run, serial: m.After}
	}
	return lines
}

func TestAReaderWhoSleepsIsSentWhatChangedAndNoMore(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		var talk transcript
		add := func(u ledger.Update) {
			if err := talk.add(&subtitle.Update{Update: u}); err != nil {
				t.Fatal(err)
			}
		}
		add(ledger.Update{Event: ledger.Event{Type: ledger.TypeHeader, Header: &ledger.Header{ID: "now"}}})
		said, changed := map[string]bool{}, map[string]string{}
		reader := bookmark{run: "before a restart", serial: 5}
		for step := range 600 {
			c := ledger.Caption{
				Utterance: random.IntN(step + 1), Track: []string{"", "en"}[random.IntN(2)], Final: random.IntN(3) > 0,
				Text: fmt.Sprint(step, strings.Repeat(" word", random.IntN(100))),
			}
			key := fmt.Sprint(c.Track, c.Utterance)
			if c.Edited = c.Final && said[key]; c.Edited && random.IntN(4) == 0 {
				c.Text = ""
			}
			if add(ledger.Update{Caption: &c}); c.Final {
				said[key], changed[key] = c.Text != "", c.Text
			}
			if random.IntN(100) > 0 {
				continue
			}
			lines, got := catchUp(t, &talk, &reader), map[string]string{}
			for _, l := range lines {
				got[fmt.Sprint(l.Track, l.Utterance)] = l.Text
			}
			if len(lines) != len(changed) || !maps.Equal(got, changed) {
				t.Fatalf("seed %d, step %d: %d lines differ from %d changes", seed, step, len(lines), len(changed))
			}
			clear(changed)
		}
	}
}

func TestReadersAreSentChangesAtABoundedPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := stream{pace: readersPace}, time.Now()
		var sent []time.Duration
		done := make(chan struct{})
		go func() {
			defer close(done)
			s.send(context.Background(), func() ([]byte, bool) { return nil, false }, func([]byte) error {
				sent = append(sent, time.Since(start)/time.Millisecond)
				return nil
			})
		}()
		for _, at := range []int{500, 510, 520, 530} {
			time.Sleep(time.Duration(at)*time.Millisecond - time.Since(start))
			s.wake()
		}
		time.Sleep(3 * time.Second)
		s.end()
		<-done
		if want := []time.Duration{0, 500, 600, 2600, 3530}; !slices.Equal(sent, want) {
			t.Errorf("sent at %d ms, want %d", sent, want)
		}
	})
}

func dialReader(t testing.TB, s *Server) *websocket.Conn {
	t.Helper()
	socket, response, err := websocket.DefaultDialer.Dial(
		"ws://"+s.address()+"/events/read",
		http.Header{"Origin": {s.URL}},
	)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	t.Cleanup(func() { socket.Close() })
	return socket
}

func TestAReaderBeyondTheLimitIsToldSo(t *testing.T) {
	s := start(t, "127.0.0.1:0")
	s.transcript.count(maxViewers - 1)
	defer s.transcript.count(1 - maxViewers)
	last := dialReader(t, s)
	if _, _, err := last.ReadMessage(); err != nil {
		t.Fatal(err)
	}
	if _, _, err := dialReader(t, s).ReadMessage(); !websocket.IsCloseError(err, 4503) {
		t.Errorf("one too many got %v", err)
	}
	last.Close()
	for deadline := time.Now().Add(time.Minute); s.transcript.count(0) >= maxViewers; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("a reader who left keeps the place")
		}
	}
}

func TestDownloadsFollowTheEdits(t *testing.T) {
	e := begin(t, "127.0.0.1:0", Options{}, "zh")
	e.say("", "Good mourning.", "zh", "早上好。")
	e.time()
	e.say("", "Off the record.")
	expectFile := func(path string, wantStatus int, want string) {
		t.Helper()
		if status, body := get(t, e.URL+path, ""); status != wantStatus || body != want {
			t.Errorf("/%s: status %d, %q; want %q", path, status, body, want)
		}
	}
	get(t, e.URL+"talk.txt", "") // before the line has its times
	e.time()
	expectFile("talk.txt", 200, "Good mourning.\nOff the record.\n")
	e.edit(ledger.EditCorrect, 1, "Good morning.")
	e.edit(ledger.EditRemove, 2, "")
	expectFile("talk.txt?track=original", 200, "Good morning.\n")
	expectFile("talk.txt?track=ZH", 200, "早上好。\n")
	expectFile("talk.srt", 200, "1\n00:00:04,000 --> 00:00:07,000\nGood morning.\n\n")
	expectFile("talk.srt?track=fr", 404, "there is no track \"fr\"; choose original or zh\n")
}

// BenchmarkReaders adds a line to a talk of two hours. show-ns is what the run's output spends on
// it, and all-ns is the time until the last reader has it. The readers share the process.
func BenchmarkReaders(b *testing.B) {
	for _, readers := range []int{0, 500} {
		b.Run(fmt.Sprint(readers), func(b *testing.B) {
			e := begin(b, "127.0.0.1:0", Options{})
			e.sayMany(1800)
			var received sync.WaitGroup
			received.Add(readers)
			for range readers {
				socket := dialReader(b, e.Server)
				go func() {
					for {
						_, data, err := socket.ReadMessage()
						if err != nil {
							return
						}
						text := string(data)
						if strings.HasSuffix(text, `"more":false}`) && !strings.Contains(text, `"lines":[]`) {
							received.Done()
						}
					}
				}()
			}
			received.Wait()
			var showing, all time.Duration
			for b.Loop() {
				time.Sleep(readersPace)
				received.Add(readers)
				began := time.Now()
				e.say("", "One more line.")
				showing += time.Since(began)
				received.Wait()
				all += time.Since(began)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(showing)/float64(b.N), "show-ns/op")
			b.ReportMetric(float64(all)/float64(b.N), "all-ns/op")
		})
	}
}
