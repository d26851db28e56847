package ledger

import (
	"slices"
	"strings"
)

// A Stabilizer trades flicker for delay: it holds back the words of a partial
// until further partials agree on them. It is the rule by which words are both
// shown and timed. The zero value holds back nothing.
type Stabilizer struct {
	// Stability is how many further partials must agree on a word, and on all before it.
	Stability int

	open map[int]*agreement
	// rest is what the partials before the last final had beyond it.
	rest [][]string
}

// Add takes an utterance's next partial or its final, and returns the
// utterance's whole text to show now, with single spaces. A final is shown whole.
func (s *Stabilizer) Add(utterance int, text string, final bool) string {
	if s.Stability > 0 {
		if shown := s.show(utterance, tokenize(text), final); !final {
			return joinTokens(shown)
		}
	}
	return strings.Join(strings.Fields(text), " ")
}

func (s *Stabilizer) show(utterance int, text []token, final bool) []token {
	if s.Stability <= 0 {
		return text
	}
	a := s.open[utterance]
	if a == nil {
		a, s.rest = &agreement{recent: s.rest}, nil
	}
	if final {
		// When a phrase is closed early, its tail opens the next utterance, and need not be agreed on anew.
		delete(s.open, utterance)
		s.rest = nil
		for _, partial := range a.recent {
			s.rest = append(s.rest, partial[min(len(text), len(partial)):])
		}
		return text
	}
	if s.open == nil {
		s.open = map[int]*agreement{}
	}
	s.open[utterance] = a
	a.add(text, s.Stability)
	return a.tokens
}

// An agreement is what one utterance shows, and the partials that led to it.
type agreement struct {
	tokens []token
	// recent holds the keys of the last partials, oldest first.
	recent [][]string
}

// add takes a word back only for another that is agreed on. Words that stay
// keep their spelling, except the last, whose punctuation depends on what follows.
func (a *agreement) add(partial []token, stability int) {
	agreed := keysOf(partial)
	a.recent = append(a.recent, agreed)
	if len(a.recent) <= stability {
		return
	}
	for _, earlier := range a.recent {
		agreed = agreed[:commonStart(agreed, earlier)]
	}
	a.recent = slices.Delete(a.recent, 0, 1)
	if common := commonStart(keysOf(a.tokens), agreed); common < len(agreed) {
		kept := max(0, common-1)
		a.tokens = slices.Concat(a.tokens[:kept], partial[kept:len(agreed)])
	}
}

func joinTokens(tokens []token) string {
	var text strings.Builder
	for i, t := range tokens {
		if i > 0 && !t.joined {
			text.WriteByte(' ')
		}
		text.WriteString(t.text)
	}
	return text.String()
}
