package asr_test

import (
	"testing"

	"captions/asr"
)

func TestWhoseLanguageHolds(t *testing.T) {
	for _, c := range []struct {
		server, client string
		chosen         bool
		want           string
	}{
		{"de", "auto", false, "de"}, {"de", "auto", true, "auto"}, {"de", "fr", true, "fr"},
		{"auto", "auto", false, "auto"}, {"de", "auto-Hant", false, "de"},
		{"auto", "auto-Hant", false, "auto-Hant"}, {"ZH", "auto-Hant", false, "zh-Hant"},
		{"zh-Hans", "auto-Hant", false, "zh-Hans"}, {"", "auto-Hant", false, "auto-Hant"},
	} {
		hello := asr.Options{Language: c.client, DefaultLanguage: !c.chosen}.Wire()
		if got := (asr.Options{Language: c.server}).WithWire(hello).Language; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
