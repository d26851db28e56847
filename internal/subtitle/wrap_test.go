package subtitle

import (
	"math/rand"
	"slices"
	"strings"
	"testing"
	"testing/quick"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// vocabulary mixes scripts, closing punctuation, clusters and a word wider than a line.
var vocabulary = []string{
	"a ", "the ", "garden, ", "lunch. ", "well-known ", "(so) ", "“yes” ", "quoi ? ", "cafe\u0301 ", "👩‍👩‍👧 ",
	"今天", "天气很好，", "结束了。", "「はい」、", "ちょっと", "한국어 ", strings.Repeat("long", 15) + "! ",
}

func randomText(r *rand.Rand, most int) string {
	var text strings.Builder
	for range 1 + r.Intn(most) {
		text.WriteString(vocabulary[r.Intn(len(vocabulary))])
	}
	return text.String()
}

// forSeeds runs a property on the same random cases each time.
func forSeeds(t *testing.T, property func(*rand.Rand) bool) {
	t.Helper()
	holds := func(seed int64) bool { return property(rand.New(rand.NewSource(seed))) }
	if err := quick.Check(holds, &quick.Config{MaxCount: 80, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func unspaced(texts ...string) string { return strings.ReplaceAll(strings.Join(texts, ""), " ", "") }

func wellFormed(t *testing.T, lines []string, columns int) bool {
	t.Helper()
	for _, line := range lines {
		first, _ := utf8.DecodeRuneInString(line)
		if line == "" || uniseg.StringWidth(line) > columns || strings.ContainsRune(" ,.!?)”，。、」\u0301\u200d", first) {
			t.Logf("bad line %q at %d columns", line, columns)
			return false
		}
	}
	return true
}

func TestWrap(t *testing.T) {
	for text, want := range map[string][]string{
		"one two three four":     {"one two", "three four"},
		"今天天气好。我们走":              {"今天天气", "好。我们走"},
		"abcdefghijklmnop q":     {"abcdefghij", "klmnop q"},
		"abcdefghij.":            {"abcdefghi", "j."},
		"il a dit oui »":         {"il a dit", "oui »"},
		"a\n\n b\x1b[2J\u3000  ": {"a b\ufffd[2J"},
		" \n":                    nil,
	} {
		if got := Wrap(text, 10); !slices.Equal(got, want) {
			t.Errorf("Wrap(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestWrapKeepsTextWithinTheRules(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) bool {
		text, columns := randomText(r, 40), 10+r.Intn(50)
		lines := Wrap(text, columns)
		added := slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(text, line) })
		return wellFormed(t, lines, columns) && unspaced(lines...) == unspaced(text) && !added
	})
}

func TestMoreWordsMoveNoEarlierOnes(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) bool {
		text, columns := randomText(r, 20)+" ", 10+r.Intn(50)
		before, after := Wrap(text, columns), Wrap(text+randomText(r, 5), columns)
		last := len(before) - 1
		return slices.Equal(before[:last], after[:last]) && strings.HasPrefix(after[last], before[last])
	})
}
