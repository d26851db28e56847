package engine

import (
	"strings"
	"testing"
	"time"

	"captions/asr"
	"captions/settings"
)

// Without what came before, base begins each of these with the word before it again.
func TestResumedStreamBeginsWithTheNextWord(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the real recognizer")
	}
	e, err := Load(t.Context(), Config{Model: "base", Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	first := func(earlier asr.Earlier, pcm []float32) asr.Result {
		var finals []asr.Result
		cfg := StreamConfig{
			MinSpeech: settings.DefaultMinSpeech, SpeechPad: settings.DefaultSpeechPad, FinalsOnly: true, Wait: true,
		}
		s, err := e.NewStream(cfg, func(r asr.Result) { finals = append(finals, r) }, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		s.Resume(earlier)
		s.Feed(pcm)
		if err := s.Flush(); err != nil || len(finals) == 0 {
			t.Fatalf("%d finals: %v", len(finals), err)
		}
		return finals[0]
	}
	pcm, _ := fixture(t, "pause", 1)
	words := first(asr.Earlier{PCM: pcm[:frameSize], Text: "unusable", Language: "klingon"}, pcm).Words.All()
	for _, n := range []int{6, 7} {
		earlier := asr.Earlier{Language: "en"}
		for _, w := range words[n-6 : n] {
			earlier.Text += w.Text
		}
		cut := alignDown(samples(words[n-1].End.Duration()))
		earlier.PCM = pcm[samples(words[n-6].Start.Duration()):cut]
		got := first(earlier, pcm[cut:cut+samples(2*time.Second)])
		if want := strings.TrimSpace(words[n].Text); !strings.HasPrefix(got.Text, want) || *got.Start < 0 {
			t.Errorf("after %q came %q from %v; want %q first", earlier.Text, got.Text, *got.Start, want)
		}
	}
}
