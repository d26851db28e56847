package engine

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agnivade/levenshtein"

	"captions/asr"
	"captions/internal/engine/model"
)

func loadBase(t *testing.T) *Engine {
	t.Helper()
	if testing.Short() {
		t.Skip("needs the real recognizer")
	}
	e, err := Load(t.Context(), Config{Model: "base", Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	return e
}

// TestHardSpeech makes, from the fixtures, the kinds of audio on which Whisper loses words.
func TestHardSpeech(t *testing.T) {
	e := loadBase(t)
	a, lines := fixture(t, "a", 1)
	first, second := a[:samples(2800*ms)], a[samples(3400*ms):samples(5400*ms)]
	otherVoice := make([]float32, len(second)*5/4) // slower and deeper
	for i := range otherVoice {
		otherVoice[i] = second[i*4/5] / 4
	}
	rumbling := slices.Clone(a)
	for i, v := range a {
		rumbling[i] = v/8 + 0.5*float32(math.Sin(2*math.Pi*20*float64(i)/model.SampleRate))
	}
	for name, c := range map[string]struct {
		pcm      []float32
		language string
		want     string
	}{
		"the speaker changes":       {slices.Concat(first, otherVoice), "", lines[0] + lines[1]},
		"a sentence said six times": {slices.Repeat(second, 6), "", strings.Repeat(lines[1], 6)},
		"rumble":                    {rumbling, "", strings.Join(lines, "")},
		"a choice of languages":     {first, "zh,en", lines[0]},
	} {
		var got string
		s, err := e.NewStream(StreamConfig{
			Language: c.language, MinSpeech: 96 * ms, SpeechPad: 384 * ms, EndpointSilence: time.Second,
			Wait: true, FinalsOnly: true,
		}, func(r asr.Result) { got += r.Text }, nil)
		if err != nil {
			t.Fatal(err)
		}
		s.Feed(c.pcm)
		if err := s.Flush(); err != nil || levenshtein.ComputeDistance(letters(got), letters(c.want)) > len(c.want)/12 {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
		s.Close()
	}
}

// With nothing before it, Whisper takes this for the middle of a sentence.
func TestSpeechFromTheFirstSample(t *testing.T) {
	e := loadBase(t)
	var got asr.Result
	s, err := e.NewStream(StreamConfig{
		Language: "en", MinSpeech: 96 * ms, SpeechPad: 384 * ms, EndpointSilence: time.Second,
		Wait: true, FinalsOnly: true,
	}, func(r asr.Result) { got = r }, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	pcm, _ := fixture(t, "pause", 1)
	s.Feed(pcm[samples(520*ms):samples(2770*ms)])
	if err := s.Flush(); err != nil || !strings.HasPrefix(got.Text, "When the rain") {
		t.Fatalf("got %q, %v", got.Text, err)
	}
	if start := got.Words.All()[1].Start.Duration(); start > 250*ms {
		t.Errorf("the second word begins at %v, as if the silence before the first were audio", start)
	}
}
