package pipeline_test

import (
	"reflect"
	"slices"
	"testing"
	"testing/synctest"

	"captions/internal/speaker"
	"captions/ledger"
)

// A final that is cut between speakers came when it came, so no wait may change.
func TestCuttingFinalsChangesNoFigure(t *testing.T) {
	summary := func(cut func(ledger.Text, ledger.Micros) []ledger.Text) (s ledger.Summary) {
		synctest.Test(t, func(t *testing.T) {
			said := new(script).pause(1000 * ms)
			for i := 1; i < 20; i += 4 {
				said.say(i, i+1).pause(350*ms).say(i+2, i+3).pause(1500 * ms)
			}
			r := newRig(said, newHost(t, fake{decode: 30 * ms}).as("primary"))
			r.Speakers = cut
			s = r.runWhole(t).Summary
		})
		return s
	}
	whole := summary(nil)
	cut := summary(func(final ledger.Text, _ ledger.Micros) []ledger.Text {
		words := slices.Clone(*final.Words)
		words[0].Speaker, words[2].Speaker = "1", "2"
		final.Words = &words
		return speaker.AsGiven(final)
	})
	if whole.Utterances != 5 || cut.Utterances != 10 || cut.UncaptionedSpeech != whole.UncaptionedSpeech ||
		!reflect.DeepEqual(cut.Deadline, whole.Deadline) {
		t.Errorf("whole: %+v\ncut: %+v", whole, cut)
	}
	waits := []string{"speech_to_first_text", "speech_end_to_final", ledger.WordToShown, ledger.WordToFinal}
	for _, name := range waits {
		if a, b := whole.Metrics[name], cut.Metrics[name]; a.N == 0 || !reflect.DeepEqual(a, b) {
			t.Errorf("%s was %+v, and is %+v", name, a, b)
		}
	}
}
