package translate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"captions/capture"
	"captions/ledger"
)

const second = time.Second

var silence = make([]float32, 5*capture.Rate)

// A shouter translates into capitals, or tells how much audio it heard.
type shouter struct {
	listens bool
	// takes is the time for a line, which fails if it holds "fail".
	takes func(Request) time.Duration

	mu    sync.Mutex
	asked []Request
}

func taking(d time.Duration) *shouter {
	return &shouter{takes: func(Request) time.Duration { return d }}
}

func (s *shouter) Listens() bool { return s.listens }

func (s *shouter) Translate(ctx context.Context, r Request) (string, error) {
	s.mu.Lock()
	s.asked = append(s.asked, r)
	s.mu.Unlock()
	select {
	case <-time.After(s.takes(r)):
	case <-ctx.Done():
		return "", ctx.Err()
	}
	switch {
	case strings.Contains(r.Text, "fail"):
		return "", errors.New("it broke")
	case s.listens:
		return fmt.Sprintf("%d s heard", len(r.Audio)/capture.Rate), nil
	}
	return strings.ToUpper(r.Text), nil
}

// A talk plays the pipeline's part.
type talk struct {
	*Session
	updates chan ledger.Update
	done    chan struct{}
	began   time.Time
	number  int
	heard   time.Duration

	mu       sync.Mutex
	told     []ledger.Event
	warnings int
}

func startTalk(ctx context.Context, cfg Config) *talk {
	if cfg.Tracks == nil {
		cfg.Tracks = []string{"en"}
	}
	k := &talk{
		Session: NewSession(cfg), updates: make(chan ledger.Update), done: make(chan struct{}), began: time.Now(),
	}
	go func() {
		defer close(k.done)
		k.Run(ctx, k.updates, func(e ledger.Event) {
			k.mu.Lock()
			defer k.mu.Unlock()
			e.T = ledger.ToMicros(time.Since(k.began))
			if e.Translation != nil {
				k.told = append(k.told, e)
			} else {
				k.warnings++
			}
		})
	}()
	return k
}

// say speaks for some time, and then gives the final.
func (k *talk) say(length time.Duration, c ledger.Caption) {
	start := k.heard
	k.Hear(capture.Chunk{Pos: start, PCM: silence[:length*capture.Rate/second]})
	if !k.Unpaced {
		k.updates <- ledger.Update{Caption: &ledger.Caption{Utterance: k.number, Text: "so"}}
		time.Sleep(length)
	}
	k.heard += length
	c.Utterance, c.Final = k.number, true
	k.number++
	text := &ledger.Text{Start: new(ledger.ToMicros(start)), End: new(ledger.ToMicros(k.heard))}
	k.updates <- ledger.Update{Event: ledger.Event{Type: ledger.TypeFinal, Text: text}, Caption: &c}
}

func (k *talk) sentences(length time.Duration, texts ...string) {
	for _, text := range texts {
		k.say(length, ledger.Caption{Text: text})
	}
}

func (k *talk) rest(length time.Duration) {
	time.Sleep(length)
	k.heard += length
}

func (k *talk) edit(number int, text string) {
	k.updates <- ledger.Update{Caption: &ledger.Caption{Utterance: number, Text: text, Final: true, Edited: true}}
	synctest.Wait()
}

func (k *talk) end() {
	close(k.updates)
	<-k.done
}

// want ends the talk, and compares what was recorded.
func (k *talk) want(t *testing.T, want ...string) {
	t.Helper()
	k.end()
	var got []string
	for _, e := range k.told {
		out := e.Translation
		text := fmt.Sprintf("%v %s %d-%d %s", e.T.Duration(), out.Track, out.First, out.Last, out.Shown())
		for _, mark := range []struct {
			set  bool
			text string
		}{{out.Verbatim, "verbatim"}, {out.Revised, "revised"}, {out.Error != "", out.Error}} {
			if mark.set {
				text += " (" + mark.text + ")"
			}
		}
		got = append(got, text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestPhrasesAreGatheredIntoSentences(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := startTalk(t.Context(), Config{Translator: taking(second / 2)})
		k.sentences(2*second, "er griff an,", "was kam.", "ohne punkt")
		k.rest(4 * second)
		k.sentences(5*second, "und", "so", "immer", "weiter.")
		k.say(second, ledger.Caption{Text: "我们", Detail: ledger.Detail{Speaker: "1"}})
		k.say(second, ledger.Caption{Text: "你们，", Detail: ledger.Detail{Speaker: "2"}})
		k.say(second, ledger.Caption{Text: "他们", Detail: ledger.Detail{Speaker: "2"}})
		k.want(t,
			"4.5s en 0-1 ER GRIFF AN, WAS KAM.",
			"7.5s en 2-2 OHNE PUNKT", // a pause ends it
			"23.5s en 3-4 UND SO",    // the first phrase has waited long enough
			"30.5s en 5-6 IMMER WEITER.",
			"32.5s en 7-7 我们", // another voice ends it
			"33.5s en 8-9 你们，他们")
	})
}

func TestSpeechInTheTracksLanguageIsPassedThroughInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := startTalk(t.Context(),
			Config{Translator: taking(3 * second), Tracks: []string{"en", "de"}, Language: "de"})
		k.say(second, ledger.Caption{Text: "Hallo."})
		k.say(second, ledger.Caption{Text: "Hello.", Language: "en"})
		k.want(t, "1s de 0-0 Hallo. (verbatim)", "4s en 0-0 HALLO.", "4s en 1-1 Hello. (verbatim)", "5s de 1-1 HELLO.")
	})
}

func TestSameLanguage(t *testing.T) {
	for _, c := range []struct {
		written, setting, track string
		same                    bool
	}{
		{"en", "auto", "en-GB", true}, {"en-US", "de", "en", true}, {"zh", "zh,en", "zh", true},
		{"zh", "auto", "zh-Hant", false}, {"zh", "zh-TW", "zh-Hant", true}, {"zh", "zh-TW", "zh", false},
		{"auto", "auto", "en", false}, {"", "en", "en", false}, {"und", "auto", "en", false}, {"de", "en", "en", false},
	} {
		if sameLanguage(c.written, c.setting, c.track) != c.same {
			t.Errorf("%+v is wrong", c)
		}
	}
}

func TestWhatIsNotTranslatedIsSaidSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := &shouter{takes: func(r Request) time.Duration {
			return map[bool]time.Duration{true: time.Hour, false: second}[strings.Contains(r.Text, "hang")]
		}}
		k := startTalk(t.Context(), Config{Translator: slow})
		k.sentences(4*second, "fail.", "hang.", "late.", "just.")
		k.rest(20 * second)
		k.sentences(second, "hang on.", "last.")
		k.want(t,
			"5s en 0-0 [not translated] fail. (it broke)",
			"28s en 1-1 [not translated] hang. (the translator took too long)",
			"28s en 2-2 [not translated] late. (the translator fell behind)",
			"29s en 3-3 JUST.",
			"48s en 4-4 [not translated] hang on. (the run ended first)",
			"48s en 5-5 [not translated] last. (the run ended first)")
		if k.warnings != 1 {
			t.Errorf("%d warnings for one bad spell", k.warnings)
		}
	})
}

func TestAnAbandonedRunDoesNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, abandon := context.WithCancel(t.Context())
		k := startTalk(ctx, Config{Translator: taking(time.Hour)})
		k.sentences(second, "eins.")
		abandon()
		k.want(t, "1s en 0-0 [not translated] eins. (the run ended first)")
	})
}

func TestEditsReachATextTranslation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		translator := taking(second)
		k := startTalk(t.Context(), Config{Translator: translator})
		k.sentences(2*second, "eins", "geheim.")
		k.rest(2 * second)
		k.edit(0, "zwei")
		k.rest(2 * second)
		k.edit(1, "")
		k.sentences(2*second, "privat.")
		k.rest(second / 2)
		k.edit(2, "") // while it is being translated
		k.sentences(2*second, "drei.")
		k.want(t, "5s en 0-1 EINS GEHEIM.", "7s en 0-1 ZWEI GEHEIM. (revised)",
			"8s en 0-1  (revised)", "9s en 0-1 ZWEI (revised)", "13.5s en 3-3 DREI.")
		if got := translator.asked[len(translator.asked)-1].Recent; !slices.Equal(got, []Pair{{"zwei", "ZWEI"}}) {
			t.Errorf("the context is %q", got)
		}
	})
}

func TestEditsReachATranslationOfAudio(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		translator := taking(second)
		translator.listens = true
		k := startTalk(t.Context(), Config{Translator: translator})
		k.sentences(2*second, "eins", "zwei", "drei.")
		k.rest(2 * second)
		k.edit(0, "anders") // the audio is the same
		k.edit(1, "")
		k.rest(keptAudio)
		k.sentences(second, "vier.")
		k.edit(2, "")
		k.want(t, "7s en 0-2 6 s heard", "8s en 0-2  (revised)", "9s en 0-2 4 s heard (revised)",
			"5m9s en 0-2  (revised)", "5m10s en 3-3 1 s heard",
			"5m10s en 0-2 [not translated] anders (revised) (its audio is no longer held)")
	})
}

func TestAFileWaitsForItsTranslation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := startTalk(t.Context(), Config{Translator: taking(time.Minute), Unpaced: true})
		const lines = 5 * fileBacklog
		for range lines {
			k.sentences(second, "satz.")
			synctest.Wait()
		}
		if read := time.Since(k.began); read != (lines-fileBacklog)*time.Minute {
			t.Errorf("the file was read in %v, however far behind the translation was", read)
		}
		k.end()
		if len(k.told) != lines || k.warnings > 0 {
			t.Errorf("%d translations, %d warnings", len(k.told), k.warnings)
		}
	})
}

func TestAFileGivesUp(t *testing.T) {
	for stopped, want := range map[bool]time.Duration{false: mostTimeouts * fileTimeout, true: lastLines} {
		synctest.Test(t, func(t *testing.T) {
			stop := make(chan struct{})
			if stopped {
				close(stop)
			}
			k := startTalk(t.Context(), Config{Translator: taking(time.Hour), Unpaced: true, Stop: stop})
			k.sentences(second, slices.Repeat([]string{"satz."}, 100)...)
			k.end()
			if took := time.Since(k.began); took != want || len(k.told) != 100 {
				t.Errorf("stopped %v: %d lines in %v", stopped, len(k.told), took)
			}
		})
	}
}

// Whatever happens, each track ends with every word that stands, once and in order, and never shows a removed one.
func TestRandomTalks(t *testing.T) {
	for seed := range uint64(100) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			uneven := &shouter{takes: func(r Request) time.Duration {
				return time.Duration(len(r.Text)*len(r.Track)%13*int(seed%4)) * second
			}}
			k := startTalk(t.Context(),
				Config{Translator: uneven, Tracks: []string{"en", "zh-Hant"}, Unpaced: seed%7 == 0})
			var lines []string
			removed := map[string]int{}
			for i := range 60 {
				text := fmt.Sprintf("w%dw%s", i, []string{"", ",", ".", ".", "fail"}[random.IntN(5)])
				switch n := random.IntN(len(lines) + 1); {
				case random.IntN(4) > 0 || n == len(lines):
					language := []string{"en", "de", "de"}[random.IntN(3)]
					k.say(time.Duration(1+random.IntN(4))*second, ledger.Caption{Text: text, Language: language})
					lines = append(lines, text)
				case random.IntN(2) == 0:
					k.edit(n, text)
					lines[n] = text
				case lines[n] != "":
					k.edit(n, "")
					k.mu.Lock()
					removed[lines[n]], lines[n] = len(k.told), ""
					k.mu.Unlock()
				}
			}
			k.end()
			for _, track := range k.Tracks {
				shown := make([]string, len(lines))
				for i, e := range k.told {
					text := strings.ToLower(e.Translation.Text)
					if e.Translation.Track == track {
						shown[e.Translation.Last] = text
					}
					for word, since := range removed {
						if i >= since && strings.Contains(text, word) {
							t.Fatalf("seed %d: %q came after its removal", seed, word)
						}
					}
				}
				got, want := strings.Fields(strings.Join(shown, " ")), strings.Fields(strings.Join(lines, " "))
				if !slices.Equal(got, want) {
					t.Fatalf("seed %d, track %s:\ngot  %v\nwant %v", seed, track, got, want)
				}
			}
		})
	}
}
