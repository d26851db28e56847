package speaker

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gonum.org/v1/gonum/floats"

	"captions/capture"
	"captions/ledger"
)

const (
	wordLength = 320 * time.Millisecond
	chunk      = 20 * time.Millisecond
)

// fakeModels read a sample as the number of who is speaking. Two people's prints have
// about the given cosine, and each print has as much noise as the real model's.
func fakeModels(likeness float64) Models {
	random := rand.New(rand.NewPCG(3, 4))
	return Models{
		Speech: func(frame []float32) (float32, error) { return min(1, frame[Frame/2]), nil },
		Print: func(pcm []float32) ([]float32, error) {
			v := make([]float64, 128)
			for i := 0; i < len(pcm); i += Frame {
				v[int(pcm[i])]++
			}
			v[0] = 0
			v = unit(v)
			floats.Scale(math.Sqrt(1-likeness), v)
			v[0] = math.Sqrt(likeness)
			for i := 64; i < len(v); i++ {
				v[i] = 0.07 * random.NormFloat64()
			}
			vector := make([]float32, len(v))
			for i, x := range unit(v) {
				vector[i] = float32(x)
			}
			return vector, nil
		},
	}
}

// A talk plays words to a Labeller. A word's first letter says who speaks it, and "_" is a pause.
type talk struct {
	*Labeller
	pos     time.Duration
	number  int
	untimed bool
}

func newTalk(t *testing.T, cfg Config) *talk {
	if cfg.Print == nil {
		cfg.Models, cfg.Wait = fakeModels(0.6), true
	}
	l := Start(cfg)
	t.Cleanup(l.Close)
	return &talk{Labeller: l}
}

func (t *talk) say(script string) string {
	final, words := ledger.Text{Utterance: t.number}, ledger.Words{}
	for text := range strings.FieldsSeq(script) {
		who := float32(0)
		if text != "_" {
			who, final.Text = float32(text[0]-'a'+1), strings.TrimSpace(final.Text+" "+text)
			start := ledger.ToMicros(t.pos)
			words = append(words, ledger.Word{Text: text, Start: start, End: start + ledger.ToMicros(wordLength)})
		}
		pcm := slices.Repeat([]float32{who}, int(chunk*capture.Rate/time.Second))
		for range wordLength / chunk {
			t.Hear(capture.Chunk{Pos: t.pos, Length: chunk, PCM: pcm})
			t.pos += chunk
		}
	}
	if !t.untimed {
		final.Words = &words
	}
	finals := t.Label(final, ledger.ToMicros(t.pos))
	t.number += len(finals)
	return describe(finals)
}

func (t *talk) expect(test *testing.T, lines ...string) {
	test.Helper()
	for line := range slices.Chunk(lines, 2) {
		if got := t.say(line[0]); got != line[1] {
			test.Fatalf("%s\ngot  %s\nwant %s", line[0], got, line[1])
		}
	}
}

func TestAConversation(t *testing.T) {
	for _, untimed := range []bool{false, true} {
		talk := newTalk(t, Config{})
		talk.untimed = untimed
		talk.expect(t,
			"a a a a a a. _ b b b b b b. _ _", "1: a a a a a a. | 2: b b b b b b.",
			"a a a a? _ _", "1: a a a a?",
			"b. _ _", "2: b.",
			"a a a. _ a a a? _ b. _ a a a a. _ _", "1: a a a. a a a? | 2: b. | 1: a a a a.",
			"c c c c c c c. a a a a a a a. _ _", "3: c c c c c c c. | 1: a a a a a a a.",
			"b b", "2: b b", // the input ends, with no pause to close the speech
		)
	}
}

func TestACountIsNeverExceeded(t *testing.T) {
	talk := newTalk(t, Config{Count: 2})
	random := rand.New(rand.NewPCG(5, 6))
	for range 100 {
		got := talk.say(strings.Repeat(string(rune('a'+random.IntN(4)))+" ", 1+random.IntN(20)) + "_")
		if strings.ContainsAny(got, "03456789") {
			t.Fatal(got)
		}
	}
}

func TestSimilarVoicesArePartedWithHindsight(t *testing.T) {
	talk := newTalk(t, Config{Models: fakeModels(0.85), Wait: true})
	a, b := strings.Repeat("a ", 8), strings.Repeat("b ", 4)
	talk.expect(t, a+"_ _", "1: a a a a a a a a", b+"_ _", "1: b b b b")
	for range 4 {
		talk.say(a + "_ _")
		talk.say(b + "_ _")
	}
	talk.expect(t, a+"_ _", "1: a a a a a a a a", b+"_ _", "2: b b b b")
}

func TestALongTalkKeepsOneVoiceAndBoundedMemory(t *testing.T) {
	talk := newTalk(t, Config{})
	random := rand.New(rand.NewPCG(7, 8))
	for talk.pos < 15*time.Minute {
		text := strings.Repeat("a ", random.IntN(25)) + "a."
		talk.expect(t, text+" _ _", "1: "+text)
		if random.IntN(20) == 0 {
			talk.pos += 1234 * time.Millisecond // lost, or paused
		}
	}
	talk.mu.Lock()
	defer talk.mu.Unlock()
	oldest := ledger.ToMicros(talk.pos-time.Minute) - remembered
	if talk.timeline.prints[0].start < oldest || talk.timeline.speech[0].start < oldest ||
		len(talk.voices.last.clauses) > keptClauses {
		t.Errorf("it holds prints from %v, and %d clauses", talk.timeline.prints[0].start, len(talk.voices.last.clauses))
	}
}

func TestLiveTextAndAudioDoNotWaitForAStuckModel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		models := fakeModels(0.6)
		models.Print = func([]float32) ([]float32, error) {
			time.Sleep(time.Hour)
			return nil, errors.New("broken")
		}
		failures := make(chan error, 1)
		talk := newTalk(t, Config{Models: models, Failed: func(err error) { failures <- err }})
		long := strings.Repeat("a ", 400) + "a"
		began := time.Now()
		talk.expect(t, long, "1: "+long)
		if waited := time.Since(began); waited != patience {
			t.Errorf("the final waited %v", waited)
		}
		if err := <-failures; err.Error() != "broken" {
			t.Errorf("it reported %v", err)
		}
		synctest.Wait()
		began = time.Now()
		talk.expect(t, "b b", "1: b b")
		if waited := time.Since(began); waited != 0 {
			t.Errorf("after the failure a final waited %v", waited)
		}
	})
}
