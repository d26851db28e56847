package ledger_test

import (
	"testing"

	"captions/ledger"
)

func TestStabilizer(t *testing.T) {
	english := []string{"We.", "we well", "We will meet", "We will meet in", "We", "We will eat", "We will eat in"}
	for _, c := range []struct {
		stability      int
		partials, want []string
	}{
		{0, english, english},
		{1, english, []string{"", "we", "we", "We will meet", "We will meet", "We will meet", "We will eat"}},
		{2, english, []string{"", "", "We", "We", "We", "We", "We"}},
		{1, []string{"今天", "今天天汽", "今天天气很"}, []string{"", "今天", "今天天"}},
		{1, []string{"用 Go 写，好", "用 Go 写。好的"}, []string{"", "用 Go 写。好"}},
		// Words are those that the ledger times: punctuation inside one neither divides it nor changes it.
		{1, []string{"a well-kept", "a well-known"}, []string{"", "a"}},
		{1, []string{"its 314000 jobs", "It's 314,000 jobs"}, []string{"", "It's 314,000 jobs"}},
		{1, []string{"« oui » — non", "« Oui » — non !"}, []string{"", "« Oui » — non !"}},
	} {
		s := ledger.Stabilizer{Stability: c.stability}
		for i, partial := range c.partials {
			if got := s.Add(7, partial, false); got != c.want[i] {
				t.Errorf("stability %d, partial %d: %q, want %q", c.stability, i, got, c.want[i])
			}
		}
		if got := s.Add(7, " Other  words.", true); got != "Other words." {
			t.Errorf("stability %d: the final is %q", c.stability, got)
		}
		if got := s.Add(7, c.partials[0], false); got != c.want[0] {
			t.Errorf("stability %d: after the final, %q is left", c.stability, got)
		}
	}
}

func TestTheTailOfAClosedPhraseStaysShown(t *testing.T) {
	for next, want := range map[string]string{"c d e f": "c d e", "x y": ""} {
		s := ledger.Stabilizer{Stability: 1}
		s.Add(0, "a b c d", false)
		s.Add(0, "a b c d e", false)
		s.Add(0, "A b.", true)
		if got := s.Add(1, next, false); got != want {
			t.Errorf("of %q, %q is shown; want %q", next, got, want)
		}
	}
}
