package ledger

import (
	"reflect"
	"testing"
)

// translatedStory has finals at 2610 and 4610 ms, each 610 ms after its speech, and their translation.
func translatedStory(more ...Event) *story {
	s := newStory(20_000*milli).sentence(1000, brisk).sentence(3000, brisk).sentence(9000, brisk)
	s.header.Tracks = []string{"en", "de"}
	s.events = append(s.events, translationAt(4900, Translation{Track: "en", Last: 1, Text: "both", Took: pos(200)}))
	s.events = append(s.events, more...)
	return s
}

func translationAt(at Micros, t Translation) Event {
	return Event{Type: TypeTranslation, T: at * milli, Translation: &t}
}

func TestTheWaitForATranslation(t *testing.T) {
	run := translatedStory(
		translationAt(4611, Translation{Track: "de", Last: 1, Text: "beide", Verbatim: true}),
		translationAt(11_000, Translation{Track: "en", First: 2, Last: 2, Text: "drei", Error: "it broke"}),
		translationAt(15_000, Translation{Track: "en", Last: 1, Text: "mended", Took: pos(900), Revised: true}),
	).run()
	for name, want := range map[string]Millis{
		TranslationOriginal: 610, TranslationQueue: 90, TranslationTranslate: 200, TranslationTotal: 900,
		TranslationGather: 2000,
	} {
		if got := run.Summary.Metrics[name]; got.N != 1 || *got.P50 != want {
			t.Errorf("%s is %v of %d, want %v", name, valueOr(got.P50, -1), got.N, want)
		}
	}
	en, de := run.Summary.Tracks[0], run.Summary.Tracks[1]
	if en.Translated != 1 || en.Untranslated["it broke"] != 1 || en.Total.N != 1 ||
		de.Verbatim != 1 || de.Lines() != 1 {
		t.Errorf("tracks: %+v", run.Summary.Tracks)
	}
	if all := run.Translations; len(all) != 3 || all[1].Text != "mended" || *all[1].Wait.Total != 900 ||
		all[2].Shown() != "[not translated] drei" {
		t.Errorf("translations: %+v", all)
	}
}

func TestABriefAnalysisTimesEachTranslationOnce(t *testing.T) {
	s, brief, timed := translatedStory(), Analysis{Brief: true}, 0
	for _, e := range s.all() {
		timed += len(brief.Update(e).Translated)
	}
	run := brief.Finish()
	if timed != 1 || run.Translations != nil || !reflect.DeepEqual(run.Summary, s.run().Summary) {
		t.Errorf("%d timed; %+v", timed, run)
	}
}

func TestARunWithNoTrackHasNoFigureOfOne(t *testing.T) {
	summary := newStory(5000*milli).sentence(1000, brisk).run().Summary
	if _, has := summary.Metrics[TranslationTotal]; has || summary.Tracks != nil {
		t.Errorf("%+v", summary)
	}
}
