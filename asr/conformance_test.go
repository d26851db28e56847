package asr_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/asr"
	"captions/asr/asrtest"
	"captions/transport"
)

func TestEveryDialectHasAStandIn(t *testing.T) {
	for _, name := range append(asr.DialectNames(), asr.CustomName) {
		if !slices.ContainsFunc(asrtest.StandIns, func(s asrtest.StandIn) bool { return s.Dialect.Name == name }) {
			t.Errorf("%s has none", name)
		}
	}
}

func TestSentencesComeOnceInOrderAndInPlace(t *testing.T) {
	for _, client := range []bool{false, true} {
		t.Run(fmt.Sprint("client endpoint ", client), func(t *testing.T) {
			eachStandIn(t, func(t *testing.T, s asrtest.StandIn) {
				options := usual
				options.ClientEndpoint = client
				r := open(t, s.Dialect, s.Start(t, asrtest.Options{TextDelay: 50 * ms}).Target(), options)
				var said []sentence
				for _, words := range [][]int{{1, 2, 3}, {4, 5}, {4, 5}} {
					r.pause(1500 * ms)
					said = append(said, r.say(words...))
				}
				r.pause(1500 * ms)
				events := r.finish()
				got := wantFinals(t, events, "w1 w2 w3", "w4 w5", "w4 w5")
				for i, e := range got {
					checkPlace(t, e.Result, said[i])
					checkWords(t, s.Name, e.Result, said[i])
					if i > 0 && e.Result.Utterance <= got[i-1].Result.Utterance {
						t.Errorf("final %d has number %d", i, e.Result.Utterance)
					}
				}
				first := ofKind(events, asr.Text)[0].Result
				if !s.Dialect.Batch && (first.Final || first.Text != "w1" || first.Utterance != got[0].Result.Utterance) {
					t.Errorf("the first text is %+v, want the partial w1", first)
				}
				if notes := ofKind(events, asr.Notice); len(notes) > 0 {
					t.Errorf("unexpected %+v", notes[0].Note)
				}
			})
		})
	}
}

// checkPlace wants positions, where there are any, from which resending neither loses nor doubles a word.
func checkPlace(t *testing.T, r asr.Result, s sentence) {
	t.Helper()
	if r.Start != nil && (*r.Start < s.start-900*ms || *r.Start > s.start+300*ms) {
		t.Errorf("%q starts at %v, want about %v", r.Text, *r.Start, s.start)
	}
	for name, at := range map[string]*time.Duration{"End": r.End, "Endpoint": r.Endpoint, "Consumed": r.Consumed} {
		if at != nil && (*at < s.end-20*ms || *at > s.end+silence+1500*ms || name == "End" && *at > s.end+silence+20*ms) {
			t.Errorf("%q has %s %v, but was spoken up to %v", r.Text, name, *at, s.end)
		}
	}
}

// untimed are the servers that give no word times that can be placed.
var untimed = []string{
	"sherpa-python", "funasr-python", "funasr-online-cpp", "funasr-online-python", "openai-realtime", "speech-to-speech",
	"openai-http", // by default; whisper-1 has them
}

// checkWords wants each word of a final where it was spoken, whatever silence the adapter has added.
func checkWords(t *testing.T, server string, r asr.Result, s sentence) {
	t.Helper()
	want, words := strings.Fields(r.Text), r.Words.All()
	if slices.Contains(untimed, server) {
		want = nil
	}
	if len(words) != len(want) {
		t.Fatalf("%q has the words %v", r.Text, words)
	}
	tolerance := 20 * ms
	if server == "sherpa-cpp" {
		tolerance = 80 * ms // it does not say where a token ends
	}
	for i, w := range words {
		start := s.start + time.Duration(i)*(asrtest.WordLength+asrtest.WordGap)
		off := max((w.Start.Duration() - start).Abs(), (w.End.Duration() - start - asrtest.WordLength).Abs())
		if strings.TrimSpace(w.Text) != want[i] || off > tolerance {
			t.Errorf("word %d of %q is %+v, but was spoken from %v", i, r.Text, w, start)
		}
	}
}

func TestABatchServerThatRefusesWordTimesStillCaptions(t *testing.T) {
	for model, wantPosts := range map[string]int{"plain": 3, "gpt-4o-transcribe": 2} {
		synctest.Test(t, func(t *testing.T) {
			var dump bytes.Buffer
			options := usual
			options.Model, options.Dump = model, &dump
			r := open(t, asr.OpenAIHTTP, asrtest.OpenAIHTTP.Start(t, asrtest.Options{}).Target(), options)
			r.say(1)
			r.say(2)
			wantFinals(t, r.finish(), "w1", "w2")
			if posts := strings.Count(dump.String(), "> POST"); posts != wantPosts {
				t.Errorf("%s took %d requests, want %d", model, posts, wantPosts)
			}
		})
	}
}

func TestForceGivesAFinalAtItsPosition(t *testing.T) {
	eachStandIn(t, func(t *testing.T, s asrtest.StandIn) {
		options := usual
		options.ClientEndpoint = true
		server := asrtest.Options{Silence: 1200 * ms}
		r := open(t, s.Dialect, s.Start(t, server).Target(), options)
		var forced []time.Duration
		var times []time.Time
		for n := range 3 {
			r.pause(300 * ms)
			r.say(2*n+1, 2*n+2)
			forced, times = append(forced, r.sent), append(times, time.Now())
			time.Sleep(time.Second) // with no audio to end it for us
		}
		for i, e := range wantFinals(t, r.finish(), "w1 w2", "w3 w4", "w5 w6") {
			if at := cmp.Or(e.Result.Endpoint, new(time.Duration(0))); (*at-forced[i]).Abs() > 10*ms || e.At.Sub(times[i]) >= time.Second {
				t.Errorf("forced at %v, the final has endpoint %v and came %v later", forced[i], *at, e.At.Sub(times[i]))
			}
		}
	})
}

func TestEndKeepsTheLastWords(t *testing.T) {
	for _, delay := range []time.Duration{0, 1500 * ms} {
		eachStandIn(t, func(t *testing.T, s asrtest.StandIn) {
			r := open(t, s.Dialect, s.Start(t, asrtest.Options{TextDelay: delay}).Target(), usual)
			r.pause(20 * ms)
			r.speak(7, 8)
			wantFinals(t, r.finish(), "w7 w8")
		})
	}
}

func TestIdleSessionsStayOpenAndEndBlank(t *testing.T) {
	eachStandIn(t, func(t *testing.T, s asrtest.StandIn) {
		r := open(t, s.Dialect, s.Start(t, asrtest.Options{}).Target(), usual)
		time.Sleep(25 * time.Second)
		r.pause(time.Second)
		wantFinals(t, r.finish())
	})
}

func TestABacklogIsTranscribedWhole(t *testing.T) {
	eachStandIn(t, func(t *testing.T, s asrtest.StandIn) {
		r := open(t, s.Dialect, s.Start(t, asrtest.Options{}).Target(), usual)
		words := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}
		for part := range slices.Chunk(asrtest.Speak(s.Dialect.Rate, words...), s.Dialect.Rate*60/1000) {
			if err := r.Send(asr.Audio{PCM: part, InUtterance: true}); err != nil {
				t.Fatal(err)
			}
		}
		wantFinals(t, r.finish(), "w1 w2 w3 w4 w5 w6 w7 w8 w9 w10 w11 w12 w13 w14")
	})
}

func TestKeysAreSentAndNeverShown(t *testing.T) {
	eachStandIn(t, func(t *testing.T, s asrtest.StandIn) {
		target := s.Start(t, asrtest.Options{Key: "right-key"}).Target()
		var dump bytes.Buffer
		options := usual
		options.Key, options.Dump = "right-key", &dump
		r := open(t, s.Dialect, target, options)
		r.say(1)
		wantFinals(t, r.finish(), "w1")

		options.Key, options.Dump = "wrong-key", nil
		session, err := s.Dialect.Open(t.Context(), target, options)
		if err == nil { // a batch server is first asked with the first utterance
			_ = errors.Join(session.Send(asr.Audio{PCM: asrtest.Speak(16000, 1), InUtterance: true}), session.End())
			for range session.Events() {
			}
			err = session.Err()
		}
		if !asr.Fatal(err) || !strings.Contains(err.Error(), "incorrect key") || strings.Contains(err.Error(), "wrong-key") {
			t.Errorf("a wrong key gives %v; want the server's reason, fatal, without the key", err)
		}
		if text := dump.String(); !strings.Contains(text, " < ") || !strings.Contains(text, " > ") || len(text) > 20_000 {
			t.Errorf("the dump lacks a direction, or holds audio: %.500s", text)
		}
	})
}

func TestABrokenConnectionIsRetryable(t *testing.T) {
	eachStandIn(t, func(t *testing.T, s asrtest.StandIn) {
		server := s.Start(t, asrtest.Options{TextDelay: 5 * time.Second})
		r := open(t, s.Dialect, server.Target(), usual)
		r.say(1)
		time.Sleep(ms)
		server.Kill()
		r.wait()
		if err := r.Err(); err == nil || asr.Fatal(err) {
			t.Errorf("got %v", err)
		}
	})
}

func TestJunkBetweenResultsChangesNothing(t *testing.T) {
	junk := []string{"", "\xff\xfe", "null", "[]", "7", `{"type":"news"}`, `{"type":7,"segments":{}}`, `{"a":`, strings.Repeat("[", 20_000)}
	eachStandIn(t, func(t *testing.T, s asrtest.StandIn) {
		if s.Dialect.Batch {
			t.Skip("it has one answer for each request")
		}
		next := 0
		r := open(t, s.Dialect, s.Start(t, asrtest.Options{Tamper: func(m string) []string {
			next++
			return []string{junk[next%len(junk)], junk[(next+4)%len(junk)], m}
		}}).Target(), usual)
		r.say(1, 2, 3, 4)
		wantFinals(t, r.finish(), "w1 w2 w3 w4")
	})
}

func TestAnOversizedMessageEndsTheSession(t *testing.T) {
	huge := []string{strings.Repeat(" ", transport.MaxMessage+1)}
	eachStandIn(t, func(t *testing.T, s asrtest.StandIn) {
		r := open(t, s.Dialect, s.Start(t, asrtest.Options{Tamper: func(string) []string { return huge }}).Target(), usual)
		r.say(1, 2)
		if r.wait(); !errors.Is(r.Err(), transport.ErrTooBig) {
			t.Errorf("got %v", r.Err())
		}
	})
}

func TestEffectiveSettings(t *testing.T) {
	want := map[string]string{
		"vosk": "", "sherpa-cpp": "", "funasr-cpp": "prompt", "funasr-online-cpp": "endpoint-silence",
		"whisperlive": "language model prompt vad-threshold", "deepgram": "endpoint-silence language model prompt",
		"whisperlivekit": "endpoint-silence language", "speech-to-speech": "endpoint-silence language vad-threshold",
		"openai-realtime": "endpoint-silence language model prompt speech-pad vad-threshold",
		"assemblyai":      "endpoint-silence language model prompt", "openai-http": "language model prompt",
		"whisper.cpp": "language prompt", "custom": "endpoint-silence language",
	}
	eachStandIn(t, func(t *testing.T, s asrtest.StandIn) {
		info := open(t, s.Dialect, s.Start(t, asrtest.Options{}).Target(), usual).Info()
		var names []string
		for name := range info.Effective {
			names = append(names, name)
		}
		slices.Sort(names)
		if expected, listed := want[s.Name]; listed && strings.Join(names, " ") != expected {
			t.Errorf("got %q, want %q", names, expected)
		}
		if declared := info.Silence != nil && *info.Silence == silence; declared != slices.Contains(names, "endpoint-silence") {
			t.Errorf("Silence is %v with %q", info.Silence, names)
		}
		if info.Timing.TCP == nil {
			t.Error("connecting was not timed")
		}
	})
}
