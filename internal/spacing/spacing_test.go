package spacing

import (
	"regexp"
	"strings"
	"testing"
)

func TestJoin(t *testing.T) {
	for parts, want := range map[string]string{
		"good|morning": "good morning", "|morning": "morning", "good|": "good",
		"早上|好": "早上好", "好。|「你": "好。「你", "コーヒー|です": "コーヒーです", "ภาษา|ไทย": "ภาษาไทย",
		"用|Go": "用 Go", "Go|语言": "Go 语言", "좋은|아침": "좋은 아침",
	} {
		before, after, _ := strings.Cut(parts, "|")
		if got := Join(before, after); got != want {
			t.Errorf("%s gives %q, want %q", parts, got, want)
		}
	}
}

func TestCharactersAreThoseOfIsCharacter(t *testing.T) {
	pattern := regexp.MustCompile("[" + Characters + "]")
	for r := rune(0); r < 0x10000; r += 7 {
		if pattern.MatchString(string(r)) != IsCharacter(r) {
			t.Fatalf("they disagree on %q", r)
		}
	}
}
