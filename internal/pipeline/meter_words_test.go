package pipeline_test

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/ledger"
	"captions/transport"
)

// A known delay must show in one part of a word's waits, and in no other.
func TestMeterOfWords(t *testing.T) {
	type parts = map[string]ledger.Millis
	each := func(part string, by ledger.Millis) parts {
		return parts{"shown." + part: by, "stable." + part: by, "final." + part: by}
	}
	// The first word ends at 1.21 s, in the middle of chunk 60; the endpoint fires 500 ms later.
	base := parts{"final.unsure_passes": 500}
	maps.Copy(base, each("capture", 10))
	maps.Copy(base, each("decoding", 30))
	for _, test := range []struct {
		name   string
		inject func(*conditions)
		moves  parts
	}{
		{"nothing", func(*conditions) {}, nil},
		{"larger block", func(c *conditions) { c.block = 100 * ms }, each("capture", 80)},
		{"larger chunk", func(c *conditions) { c.chunk = 100 * ms }, each("capture", 80)},
		{"link delay", func(c *conditions) { c.link.Delay = 100 * ms }, each("transport", 100)},
		{"stalled writer", func(c *conditions) { c.stall = 21 * ms },
			parts{"shown.transport": 60, "stable.transport": 60, "final.transport": 85}},
		{"slower decoding", func(c *conditions) { c.decode = 130 * ms }, each("decoding", 100)},
		{"queue at the decoder", func(c *conditions) { c.queue = 100 * ms }, each("server_queue", 100)},
		// The final comes no later, so less of its wait is left for the passes that follow.
		{"later passes", func(c *conditions) { c.late = 100 * ms },
			parts{"shown.next_pass": 100, "stable.next_pass": 100, "final.next_pass": 100, "final.unsure_passes": -100}},
		{"wrong first pass", func(c *conditions) { c.doubt = 100 * ms },
			parts{"shown.unsure_passes": 100, "stable.unsure_passes": 100}},
		{"longer endpoint silence", func(c *conditions) { c.silence = 900 * ms }, parts{"final.unsure_passes": 400}},
		{"longer sentence", func(c *conditions) { c.words = 11 }, parts{"final.unsure_passes": 2400}},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := baseline
			c.words, c.lead = 1, 10*ms
			test.inject(&c)
			word := &measure(t, c).Utterances[0].Words[0]
			for _, m := range ledger.Metrics {
				name, ofWord := strings.CutPrefix(m.Name, "word_to_")
				if !ofWord || !strings.Contains(name, ".") || m.Segment == ledger.Recognition {
					continue
				}
				if got, want := *m.OfWord(word), base[name]+test.moves[name]; got != want {
					t.Errorf("%s = %v ms, want %v", name, got, want)
				}
			}
		})
	}
}

func TestPartsOfAWordSumToTheTimeSinceItsEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	for range 20 {
		u := measure(t, conditions{
			fake: fake{decode: upTo(100 * ms), queue: upTo(50 * ms),
				late: upTo(400 * ms).Round(ms), doubt: upTo(200 * ms).Round(ms)},
			block: 5*ms + upTo(200*ms), silence: 500 * ms, words: 5,
			link: transport.Link{Delay: upTo(300 * ms), Jitter: upTo(200 * ms), Seed: random.Uint64()},
		}).Utterances[0]
		for _, word := range u.Words {
			for _, w := range []*ledger.WordWait{word.Shown, word.Stable, word.Final} {
				recognition := *w.NextPass + *w.UnsurePasses + *w.ServerQueue + *w.Decoding
				if recognition.Duration() != w.Recognition.Duration() ||
					(w.Capture+w.Transport+recognition).Duration() != w.Total.Duration() {
					t.Errorf("the parts of %+v do not sum", w)
				}
			}
			// A paced file's positions are also times.
			if since := u.FinalAt - word.Audio.End; (word.Final.Total - since).Duration().Abs() > 100*time.Microsecond {
				t.Errorf("word_to_final is %v ms, but %v passed", word.Final.Total, since)
			}
		}
	}
}

func TestReferenceTimesAServerWithoutTimes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := newHost(t, fake{decode: 30 * ms, untimed: true})
		s := newRig(talk(1, 2), host.as("primary")).runWhole(t).Summary
		if s.Words != 2 || s.Metrics[ledger.WordToShown].P50 != nil {
			t.Errorf("without times: %+v", s.Reading)
		}
		r := newRig(talk(1, 2), host.as("primary"))
		r.Reference = []ledger.Word{{Text: "W2,", Start: 1e6, End: 1.2e6}, {Text: "w3.", Start: 1.24e6, End: 1.44e6}}
		run := r.runWhole(t)
		if shown := run.Summary.Metrics[ledger.WordToShown]; shown.N != 2 || *shown.Max != 50 {
			t.Errorf("with a reference: %+v", run.Utterances)
		}
	})
}

// Audio that is sent again keeps its place, and words that stayed on the screen are not shown anew.
func TestWordsThroughAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHost(t, fake{decode: 30 * ms})
		time.AfterFunc(2*time.Second, func() { h.setDown(true) })
		time.AfterFunc(6*time.Second, func() { h.setDown(false) })
		run := newRig(talk(1, 30), h.as("primary")).runWhole(t)
		words, s := run.Utterances[0].Words, run.Summary
		if words[0].Shown.Total != 50 || words[5].Shown.Transport < 3000 ||
			s.TimedWords != 30 || s.UncaptionedSpeech != 0 {
			t.Errorf("first word %+v, sixth %+v, %+v", words[0].Shown, words[5].Shown, s.Reading)
		}
		stall := s.Diagnoses[len(s.Diagnoses)-1]
		if *s.LongestStall < 4000 || stall.Name != "stall" || stall.Segment != ledger.Transport {
			t.Errorf("a stall of %v ms, told as %+v", *s.LongestStall, s.Diagnoses)
		}
	})
}

func TestFollowingTheVerdictShortensTheWait(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	const shown, final = ledger.WordToShown, "speech_end_to_final"
	type change = func(*conditions)
	says := func(c *conditions, settings ...string) { c.settings = settings }
	for _, test := range []struct {
		part, setting   string
		provoke, follow change
		wait            string
	}{
		{"capture", "blocksize",
			func(c *conditions) { c.block = 200 * ms }, func(c *conditions) { c.block = 20 * ms }, shown},
		{"capture", "chunk",
			func(c *conditions) { c.chunk = 200 * ms; says(c, "chunk", "200ms") },
			func(c *conditions) { c.chunk = 0 }, shown},
		{"transport", "region",
			func(c *conditions) { c.link.Delay = 200 * ms }, func(c *conditions) { c.link.Delay = 20 * ms }, shown},
		{"transport", "connection",
			func(c *conditions) { c.perUtterance, c.link.Delay, c.words, c.more = true, 300*ms, 1, 29 },
			func(c *conditions) { c.perUtterance = false }, shown},
		{"next_pass", "partial-model",
			func(c *conditions) { c.late, c.words = 700*ms, 15; says(c, "partial-model", "same") },
			func(c *conditions) { c.late = 200 * ms }, shown},
		{"unsure_passes", "model",
			func(c *conditions) { c.doubt = 200 * ms }, func(c *conditions) { c.doubt = 0 }, shown},
		{"unsure_passes", "stability",
			func(c *conditions) { says(c, "stability", "1") }, func(c *conditions) { says(c) }, shown},
		{"recognition", "endpoint-silence",
			func(c *conditions) { c.finalsOnly, c.words, c.more = true, 4, 7 },
			func(c *conditions) { c.silence = 200 * ms }, shown},
		{"recognition", "model",
			func(c *conditions) { c.finalsOnly, c.words, c.more = true, 8, 7; says(c, "partial-model", "same") },
			func(c *conditions) { c.finalsOnly = false }, shown},
		{"server_queue", "streams",
			func(c *conditions) { c.queue, c.streams = 150*ms, 4 },
			func(c *conditions) { c.queue, c.streams = 0, 1 }, shown},
		{"decoding", "model",
			func(c *conditions) { c.decode = 150 * ms }, func(c *conditions) { c.decode = 50 * ms }, shown},
		{"silence_wait", "endpoint-silence",
			func(c *conditions) { c.untimed = true }, func(c *conditions) { c.silence = 200 * ms }, final},
		{"converge", "model",
			func(c *conditions) { c.untimed, c.decode, c.silence = true, 220*ms, 200*ms },
			func(c *conditions) { c.decode = 50 * ms }, final},
	} {
		t.Run(test.part+" "+test.setting, func(t *testing.T) {
			c := baseline
			c.words, c.more = 6, 4
			test.provoke(&c)
			before := measure(t, c)
			v := before.Summary.Verdict
			if v == nil || !strings.HasSuffix(v.Part, "."+test.part) || v.Setting != test.setting {
				t.Fatalf("the verdict is %+v", v)
			}
			test.follow(&c)
			if was, is := median(t, before, test.wait), median(t, measure(t, c), test.wait); is > was-50 {
				t.Errorf("%s went from %v to %v ms after: %s", test.wait, was, is, v.Sentence)
			}
		})
	}
}

func TestNoVerdictOnAHandfulOfWords(t *testing.T) {
	c := baseline
	c.words = 20
	if v := measure(t, c).Summary.Verdict; v != nil {
		t.Error(v.Sentence)
	}
}
