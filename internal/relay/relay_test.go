package relay

import (
	"fmt"
	"math/rand"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"captions/internal/subtitle"
	"captions/ledger"
)

// A session is a relay in a run.
type session struct {
	*Relay
	t   *testing.T
	log strings.Builder
}

func start(t *testing.T, service Service, to *standIn, track string) *session {
	t.Helper()
	query := youTubeQuery
	if service.Name == Zoom.Name {
		query = zoomQuery + "&seq=99" // as copied from a request
	}
	s := &session{t: t}
	var err error
	s.Relay, err = New(service, "https://captions.test/closedcaption?"+query, track, zerolog.New(&s.log))
	if err != nil {
		t.Fatal(err)
	}
	to.t, s.endpoint.client.Transport = t, to
	s.show(ledger.Update{Event: ledger.Event{Type: ledger.TypeHeader, Header: &ledger.Header{}}})
	return s
}

func (s *session) show(u ledger.Update) {
	if err := s.Show(&subtitle.Update{Update: u, Layout: subtitle.LayoutOf(&ledger.Header{})}); err != nil {
		s.t.Error(err)
	}
	synctest.Wait()
}

func (s *session) say(c ledger.Caption) {
	c.Final = true
	s.show(ledger.Update{Caption: &c})
}

// end returns the log.
func (s *session) end() string {
	s.show(ledger.Update{Event: ledger.Event{Type: ledger.TypeEnd}})
	if strings.Contains(s.log.String(), secret) {
		s.t.Errorf("the key is in the log: %s", &s.log)
	}
	return s.log.String()
}

func TestFinalsOfOneTrackArriveInOrder(t *testing.T) {
	for _, c := range []struct {
		service     Service
		track, want string
	}{
		{Zoom, "", "We will |meet <br> today |\n- Yes.\n|Gladly.\n|你好|世界\n"},
		{YouTube, "", "We will |meet ‹br› today |<br>- Yes.<br>|Gladly.<br>|你好|世界<br>"},
		{Zoom, "de", "Ja.\n"},
	} {
		synctest.Test(t, func(t *testing.T) {
			to := &standIn{}
			s := start(t, c.service, to, c.track)
			one, two := ledger.Detail{Speaker: "1"}, ledger.Detail{Speaker: "2"}
			s.show(ledger.Update{Caption: &ledger.Caption{Text: "We well"}})
			s.say(ledger.Caption{Text: "We will", Continues: true, Detail: one})
			s.say(ledger.Caption{Utterance: 1, Text: "meet <br> today", Continues: true, Detail: one})
			s.say(ledger.Caption{Utterance: 2, Text: "Yes.", Detail: two})
			s.say(ledger.Caption{Utterance: 2, Text: "Yes. Gladly.", Detail: two})
			s.say(ledger.Caption{Utterance: 2, Text: "Ja.", Track: "de", Language: "de"})
			s.say(ledger.Caption{Utterance: 1, Text: "too late to correct", Edited: true})
			s.say(ledger.Caption{Utterance: 3, Text: "你好", Continues: true})
			s.say(ledger.Caption{Utterance: 4, Text: "世界"})
			if log := s.end(); to.texts() != c.want || strings.Contains(log, "warn") {
				t.Errorf("%s got %q, want %q; log: %s", c.service.Name, to.texts(), c.want, log)
			}
		})
	}
}

func TestZoomContinuesItsCountAndNamesTheLanguage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		to := &standIn{seq: 40}
		for _, code := range []string{"", "zh", "ja", "pt-PT", "de"} {
			s := start(t, Zoom, to, "")
			s.say(ledger.Caption{Text: "x", Language: code})
			s.end()
		}
		var got string
		for _, c := range to.taken {
			got += fmt.Sprint(c.seq, ":", c.language, " ")
		}
		if got != "41:en-US 42:zh-CN 43:jp-JP 44:pt-PT 45:de-DE " {
			t.Error(got)
		}
	})
}

func TestZoomWithoutACountStillGetsCaptions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		to := &standIn{noCount: true}
		s := start(t, Zoom, to, "")
		s.say(ledger.Caption{Text: "one"})
		s.say(ledger.Caption{Utterance: 1, Text: "two"})
		if log := s.end(); to.texts() != "one\n|two\n" || !strings.Contains(log, "Zoom is not ready") {
			t.Errorf("got %q; log: %s", to.texts(), log)
		}
	})
}

func TestZoomGetsALongFinalAScreenfulAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		to := &standIn{}
		s := start(t, Zoom, to, "")
		s.say(ledger.Caption{Text: strings.Repeat("123456789 ", 19) + "end"})
		time.Sleep(time.Minute)
		if s.end(); len(to.taken) != 3 || to.taken[1].at.Sub(to.taken[0].at) != 79*40*time.Millisecond {
			t.Errorf("got %+v", to.taken)
		}
	})
}

func TestYouTubeStampsSpeechByItsOwnClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		to := &standIn{ahead: -time.Hour}
		s := start(t, YouTube, to, "")
		began := time.Now()
		time.Sleep(25 * time.Second)
		words := &ledger.Words{{Text: "Hello", Start: 22_500_000, End: 23_000_000}}
		hello := &ledger.Caption{Text: "Hello", Final: true, Detail: ledger.Detail{Words: words}}
		s.show(ledger.Update{Position: 25 * time.Second, Caption: hello})
		late := *hello
		late.Utterance = 1
		time.Sleep(5 * time.Minute)
		s.show(ledger.Update{Position: 325 * time.Second, Caption: &late}) // too old for the stand-in, as it is
		s.end()
		if got := to.taken[0].stamp.Sub(began); got != 22500*time.Millisecond-time.Hour || to.heartbeats != 33 {
			t.Errorf("stamped at %v, with %d heartbeats", got, to.heartbeats)
		}

		again := &standIn{}
		s = start(t, YouTube, again, "")
		s.say(ledger.Caption{Text: "after a restart"})
		if s.end(); again.seq <= to.seq {
			t.Errorf("the count went from %d to %d", to.seq, again.seq)
		}
	})
}

func TestEveryFailureIsRetriedForFiveSecondsAndThenToldOf(t *testing.T) {
	for _, service := range []Service{Zoom, YouTube} {
		for _, status := range []int{0, 400, 403, 405, 408, 429, 500, 503} {
			synctest.Test(t, func(t *testing.T) {
				to := &standIn{fault: func(text string) (int, bool) { return status, strings.HasPrefix(text, "lost") }}
				s := start(t, service, to, "")
				s.say(ledger.Caption{Text: "lost"})
				time.Sleep(10 * time.Second)
				synctest.Wait()
				tried := to.attempts
				s.say(ledger.Caption{Utterance: 1, Text: "next"})
				log := s.end()
				if len(tried) < 3 || tried[len(tried)-1].Sub(tried[0]) > retryFor || len(to.taken) != 1 {
					t.Fatalf("%s, %d: tried at %v, and took %q", service.Name, status, tried, to.texts())
				}
				for i := 1; i < len(tried) && status != 0; i++ {
					if wait := tried[i].Sub(tried[i-1]); wait > firstBackOff<<(i-1) {
						t.Errorf("%s, %d: wait %d was %v", service.Name, status, i, wait)
					}
				}
				for _, want := range []string{"are not reaching", "is taking captions now", "1 of 2 captions"} {
					if !strings.Contains(log, want) {
						t.Errorf("%s, %d: no %q in %s", service.Name, status, want, log)
					}
				}
			})
		}
	}
}

func TestEachCaptionArrivesOnceInOrderOrIsCounted(t *testing.T) {
	for seed := range int64(40) {
		synctest.Test(t, func(t *testing.T) {
			r, faults := rand.New(rand.NewSource(seed)), rand.New(rand.NewSource(seed))
			share := r.Float64()
			to := &standIn{fault: func(string) (int, bool) { return 500 * faults.Intn(2), faults.Float64() < share }}
			s := start(t, []Service{Zoom, YouTube}[seed%2], to, "")
			const count = 2 * longestQueue
			gap := 1 + r.Intn(1<<r.Intn(12))
			for n := range count {
				s.say(ledger.Caption{Utterance: n, Text: fmt.Sprintf("%04d", n)})
				s.queue.mu.Lock()
				waiting := len(s.queue.captions)
				if s.queue.mu.Unlock(); waiting > longestQueue {
					t.Fatal("the queue has no bound")
				}
				time.Sleep(time.Duration(r.Intn(gap)) * time.Millisecond)
			}
			ended := time.Now()
			log, lost := s.end(), count-len(to.taken)
			for i := 1; i < len(to.taken); i++ {
				if to.taken[i].text <= to.taken[i-1].text {
					t.Fatalf("seed %d: %s", seed, to.texts())
				}
			}
			told := strings.Contains(log, fmt.Sprintf(`"%d of %d captions were not`, lost, count))
			if told != (lost > 0) || time.Since(ended) > drainFor {
				t.Errorf("seed %d: %d were lost, and the end took %v; log: %s", seed, lost, time.Since(ended), log)
			}
		})
	}
}

func TestEditsReachCaptionsThatStillWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		up := time.Now().Add(time.Second)
		to := &standIn{fault: func(string) (int, bool) { return 503, time.Now().Before(up) }}
		s := start(t, Zoom, to, "")
		s.say(ledger.Caption{Text: "first"})
		s.say(ledger.Caption{Utterance: 1, Text: "cleared"})
		s.show(ledger.Update{Event: ledger.Event{Type: ledger.TypeEdit, Edit: &ledger.Edit{Kind: ledger.EditClear}}})
		for n, text := range []string{"wrong", "private", "last"} {
			s.say(ledger.Caption{Utterance: 2 + n, Text: text})
		}
		s.say(ledger.Caption{Utterance: 2, Text: "right", Edited: true})
		s.say(ledger.Caption{Utterance: 3, Edited: true})
		if s.end(); to.texts() != "first\n|right\n|last\n" {
			t.Errorf("got %q", to.texts())
		}
	})
}

func TestCheckSaysWhatIsWrongWithoutTheKey(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL) }
	for want, handler := range map[string]http.HandlerFunc{
		"":           (&standIn{t: t}).ServeHTTP,
		"may not be": echo,
		"403 Forbidden": func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusForbidden)
			echo(w, r)
		},
		"302 Found": http.RedirectHandler("/other", http.StatusFound).ServeHTTP,
		"malformed": func(w http.ResponseWriter, r *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintf(conn, "%s\r\n\r\n", r.URL)
			conn.Close()
		},
	} {
		server := httptest.NewServer(handler)
		for query, service := range map[string]Service{zoomQuery: Zoom, youTubeQuery: YouTube} {
			r, err := New(service, server.URL+"/closedcaption?"+query, "", zerolog.Nop())
			if err == nil {
				err = r.Check(t.Context())
			}
			if text := fmt.Sprint(err); (err == nil) != (want == "") || !strings.Contains(text, want) ||
				strings.Contains(text, secret) {
				t.Errorf("%s: got %v, want %q", service.Name, err, want)
			}
		}
		server.Close()
	}
	for _, address := range []string{"captions.test/closedcaption?" + youTubeQuery, "https://a b/?" + youTubeQuery} {
		if _, err := New(YouTube, address, "", zerolog.Nop()); err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestAnEditOfWhatWaitsKeepsItsSpeakerAndNeitherDoublesNorLosesWords(t *testing.T) {
	first := strings.Repeat("x", 40) + " " + strings.Repeat("y", 40) + " "
	q, got := newQueue("de"), ""
	say := func(utterance int, speaker, text string, edited bool) {
		c := &ledger.Caption{Utterance: utterance, Text: text, Final: true, Track: "de", Edited: edited}
		c.Speaker = speaker
		q.add(&subtitle.Update{Update: ledger.Update{Caption: c}, Layout: subtitle.Layout{Columns: 42, Lines: 2}})
	}
	send := func() bool {
		c, found, _ := q.next()
		got += c.text
		return found
	}
	say(0, "1", first+"Ende", false)
	say(1, "2", "Nein.", false)
	say(2, "1", "Unsinn, der Rest.", false)
	send()
	say(0, "1", first+"Schluss", true)
	say(1, "2", "Ja.", true)
	say(2, "1", "", true)
	for send() {
	}
	say(2, "1", "Der Rest.", true)
	send()
	if want := first + "Schluss\n- Ja.\n- Der Rest.\n"; got != want {
		t.Errorf("sent %q, want %q", got, want)
	}
}
