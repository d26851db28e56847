package engine

import (
	"context"
	"strings"
	"testing"
	"time"

	"captions/internal/engine/model"
)

// scripted gives its transcripts in turn.
type scripted struct {
	model.Decoder
	answers []model.Transcript
	asked   []model.Request
}

func (s *scripted) Transcribe(_ context.Context, r model.Request) (model.Transcript, error) {
	s.asked = append(s.asked, r)
	return s.answers[len(s.asked)-1], nil
}

func TestATranslationAccountsForItsSpeech(t *testing.T) {
	// Two sentences of about three seconds, with half a second between.
	u := utterance{recording: recording{Clip: model.Clip{PCM: make([]float32, 200*frameSize)}}}
	for i := range 200 {
		u.frames = append(u.frames, frame{speech: i < 92 || i >= 108})
	}
	upTo := func(at time.Duration, text string, looped bool) model.Transcript {
		return model.Transcript{Words: []model.Word{{Text: text, Last: samples(at), Probability: 0.5}}, Looped: looped}
	}
	first, whole := upTo(2*time.Second, " One.", false), upTo(6*time.Second, " Two.", false)
	loop := upTo(4*time.Second, " so, so,", true)
	for want, answers := range map[string][]model.Transcript{
		"Two.":                  {loop, whole},
		"One. Two.":             {first, whole},
		"One. [not translated]": {first, loop, loop},
		"Started over.":         {upTo(6*time.Second, " Started over.", true)},
		"":                      {upTo(time.Second, " Thank you.", false)},
	} {
		decoder := &scripted{answers: answers}
		s := &Stream{parts: parts{decoder: decoder}}
		o, err := s.translate(t.Context(), &pass{heard: u, end: u.End()})
		if got := model.Text(o.words); got != want || err != nil || len(decoder.asked) != len(answers) {
			t.Errorf("got %q, %v in %d attempts; want %q", got, err, len(decoder.asked), want)
		}
		if last := decoder.asked[len(decoder.asked)-1]; want == "One. Two." && last.Clips[0].Start < 92*frameSize {
			t.Errorf("the second sentence was heard from %v", duration(last.Clips[0].Start))
		}
	}
}

func TestRealTranslator(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the real recognizer")
	}
	e, err := Load(t.Context(), Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	translator, err := e.NewTranslator(t.Context(), "base")
	if err != nil || translator.model != e.model || !translator.Poor() {
		t.Fatalf("base should be shared, and known for poor: %v", err)
	}
	// The fixtures are English, which the task writes down as it is.
	pcm, lines := fixture(t, "a", 1)
	cfg := StreamConfig{SpeechPad: 384 * time.Millisecond}
	got, err := translator.Translate(t.Context(), cfg, pcm)
	if want := letters(strings.Join(lines, " ")); letters(got) != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	got, err = translator.Translate(t.Context(), cfg, make([]float32, 3*model.SampleRate))
	if got != "" || err != nil {
		t.Errorf("silence gave %q, %v", got, err)
	}
}
