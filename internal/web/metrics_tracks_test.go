package web

import (
	"net/http/httptest"
	"strings"
	"testing"

	"captions/internal/promtext"
	"captions/ledger"
)

func TestEachTrackHasItsMetrics(t *testing.T) {
	var m trackMetrics
	m.add(&ledger.Update{Event: ledger.Event{Header: &ledger.Header{Tracks: []string{"en", "de"}}}})
	m.add(&ledger.Update{Translated: []ledger.TimedTranslation{{
		Translation: ledger.Translation{Track: "en"},
		Wait:        &ledger.TranslationWait{Translate: 500, Total: new(ledger.Millis(1500))},
	}, {
		Translation: ledger.Translation{Track: "de", Error: "it broke"},
	}}})
	page, served := new(promtext.Page), httptest.NewRecorder()
	m.write(page)
	page.Send(served)
	for _, want := range []string{
		`captions_translations_total{outcome="translated",track="en"} 1`,
		`captions_translations_total{outcome="untranslated",track="de"} 1`,
		`captions_translation_part_seconds_sum{part="translate",track="en"} 0.5`,
		`captions_translation_wait_seconds_sum{track="en"} 1.5`,
		`captions_translation_wait_seconds_count{track="de"} 0`,
	} {
		if !strings.Contains(served.Body.String(), want+"\n") {
			t.Errorf("no %s in\n%s", want, served.Body)
		}
	}
}
