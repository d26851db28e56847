package speaker

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"captions/ledger"
)

// given makes words of "text/speaker", a second each.
func given(words string) *ledger.Words {
	var all ledger.Words
	for i, field := range strings.Fields(words) {
		text, speaker, _ := strings.Cut(field, "/")
		start := ledger.Micros(i) * 1e6
		all = append(all, ledger.Word{Text: text, Start: start, End: start + 8e5, Speaker: speaker})
	}
	return &all
}

func describe(finals []ledger.Text) string {
	var parts []string
	for _, final := range finals {
		parts = append(parts, final.Speaker+": "+final.Text)
	}
	return strings.Join(parts, " | ")
}

func TestAServersLabelsCutItsText(t *testing.T) {
	for _, c := range []struct{ text, words, want string }{
		{"Any pain? No.", "any/0 pain/0 no/1", "0: Any pain? | 1: No."},
		{`Well - "no", he said`, "well/A no/B he/B said/B", `A: Well - | B: "no", he said`},
		{"Ça va ? ¿Qué?", "ça/0 va/0 qué/1", "0: Ça va ? | 1: ¿Qué?"},
		{"你好吗？「很好」。OK", "你好/0 吗/0 很/1 好/1 OK/0", "0: 你好吗？ | 1: 「很好」。 | 0: OK"},
		{"It costs $25. Fine.", "it/0 costs/0 twenty/0 five/0 dollars/0 fine/1", "0: It costs $25. | 1: Fine."},
		{"so a b c", "a b/1 c", "1: so a b c"},
		{"well-known fact", "well/0 known/1 fact/1", "0: well-known | 1: fact"},
		{"...", "x/2", "2: ..."},
		{"a b", "a b", ""},
	} {
		final := ledger.Text{Text: c.text, Detail: ledger.Detail{Words: given(c.words)}}
		if got := describe(AsGiven(final)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestCuttingLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "İ", "it's", "你", "。", "「", "-", "25", " ", " ", " ", "?", "é", "ก่"}
	some := func(most int) (text string) {
		for range 1 + random.IntN(most) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 3000 {
		final := ledger.Text{Text: strings.TrimSpace("a" + some(20)), Start: new(ledger.Micros), Reason: "silence"}
		var words []string
		for word := range strings.FieldsSeq(final.Text) {
			if random.IntN(5) == 0 {
				word = "x" + strings.ReplaceAll(some(2), " ", "")
			}
			words = append(words, word+"/"+string(rune('0'+random.IntN(2))))
		}
		final.Words = given(strings.Join(words, " "))
		finals := AsGiven(final)
		var text string
		var timed []ledger.Word
		for i, part := range finals {
			text, timed = text+part.Text, append(timed, part.Words.All()...)
			last := i+1 == len(finals)
			if part.Text == "" || last != (part.Reason == "silence") || !last && *part.End != *finals[i+1].Start {
				t.Fatalf("%q: part %d is %+v", final.Text, i, part)
			}
		}
		if strings.ReplaceAll(text, " ", "") != strings.ReplaceAll(final.Text, " ", "") ||
			!slices.Equal(timed, *final.Words) {
			t.Fatalf("%q with %v became %s", final.Text, words, describe(finals))
		}
	}
}
