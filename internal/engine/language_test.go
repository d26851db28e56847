package engine

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"captions/internal/engine/model"
)

func TestParseLanguage(t *testing.T) {
	for tag, want := range map[string]languageChoice{
		"": {}, "AUTO": {}, "auto-Hant": {traditional: true},
		"en-US": {code: "en"}, "pt_BR": {code: "pt"}, "nb": {code: "no"}, "zh": {code: "zh"}, "zh-Hans-HK": {code: "zh"},
		"zh-TW, EN": {among: []string{"zh", "en"}, traditional: true}, "en,en-GB": {code: "en"},
		"ZH-hant": {code: "zh", traditional: true}, "zh-TW": {code: "zh", traditional: true}, "zh-HK": {code: "zh", traditional: true},
	} {
		if got, err := parseLanguage(tag); !reflect.DeepEqual(got, want) || err != nil {
			t.Errorf("parseLanguage(%q) = %+v, %v; want %+v", tag, got, err, want)
		}
	}
	for tag, remedy := range map[string]string{"german": "try --language de", "xx": "use auto", "-": "use auto",
		"zh,xx": "use auto", "zh,auto": "only codes", "zh,": "only codes",
	} {
		if err := CheckLanguage(tag); err == nil || !strings.Contains(err.Error(), remedy) {
			t.Errorf("CheckLanguage(%q) = %v, want %q in it", tag, err, remedy)
		}
	}
}

func TestChineseComesOutInTheChosenScript(t *testing.T) {
	mixed := []model.Word{{Text: "广州"}, {Text: "房地產"}}
	for _, c := range []struct{ tag, heard, want string }{
		{"zh", "zh", "广州房地产"}, {"auto", "zh", "广州房地产"},
		{"zh-TW", "zh", "廣州房地產"}, {"auto-Hant", "zh", "廣州房地產"},
		{"auto", "ja", "广州房地產"},
	} {
		choice, _ := parseLanguage(c.tag)
		if got := choice.write(mixed, c.heard); got != c.want {
			t.Errorf("%s hearing %s wrote %s, want %s", c.tag, c.heard, got, c.want)
		}
	}
}

func TestLanguageChangesOnlyOnGoodEvidence(t *testing.T) {
	var b belief
	for i, step := range []struct {
		heard     string
		certainty float32
		speech    time.Duration
		want      string
	}{
		{"cy", 0.3, 400 * ms, ""},
		{"nl", 0.7, 400 * ms, "nl"},
		{"en", 0.7, 1500 * ms, "en"}, // a word is little to go on
		{"de", 0.99, 500 * ms, "en"},
		{"de", 0.5, 9000 * ms, "en"},
		{"de", 0.7, 1500 * ms, "en"},
		{"en", 0.9, 1500 * ms, "en"},
		{"de", 0.7, 1500 * ms, "en"},
		{"de", 0.7, 1500 * ms, "de"}, // twice in a row
		{"zh", 0.95, 3000 * ms, "zh"},
	} {
		if b = b.after(model.Transcript{Heard: step.heard, Certainty: step.certainty}, step.speech); b.code != step.want {
			t.Fatalf("step %d: believes %q, want %q", i, b.code, step.want)
		}
	}
}
