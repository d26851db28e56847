package ledger

import (
	"slices"
	"strconv"
	"strings"
)

// A viewer sees one running text, whichever utterances it came in. So words are
// followed on a screen that joins the last final and everything after it.
const (
	// blink is the longest gap between texts of different utterances that make
	// one change, as when a phrase is closed and its tail opens the next.
	blink = 100_000

	// A word that comes back is known again if it is this near to where it
	// stood, and among this many that were taken off last.
	returnReach = 2
	keptErased  = 256
	// keptShowings bounds what is remembered of a word that keeps flickering.
	keptShowings = 8
)

// A showing is a text that put words on the screen. It has only the text's stamps.
type showing struct {
	arrival
	connection *Connection
}

func newShowing(text arrival, c *Connection) *showing {
	stamps := *text.Text
	stamps.Text, stamps.Words = "", nil
	return &showing{arrival{&stamps, text.at}, c}
}

// A screenWord is a word and its history.
type screenWord struct {
	// text is blank if the glossary kept the word from viewers.
	key, text, replaced string
	// showings has each time that it appeared.
	showings []*showing
}

// An erasedWord remembers its place among the screen's words.
type erasedWord struct {
	screenWord
	place int
}

// A caption is what one utterance shows.
type caption struct {
	number int
	by     *showing
	tokens []token
}

// A screenText is a text that has arrived. final is set if it is one.
type screenText struct {
	*showing
	tokens []token
	final  *turn
}

// A screen follows each word from text to text.
type screen struct {
	stabilizer Stabilizer

	// pending are the texts of the change that is under way.
	pending  []screenText
	captions []caption
	words    []screenWord
	erased   []erasedWord

	// erasedWords counts for the whole run, and erasedAtFinal is its value at the last final.
	erasedWords, erasedAtFinal int
	// news has the times at which new words appeared, until a stallMeter takes them.
	news []Micros
}

func stabilityOf(h *Header) int {
	stability, _ := strconv.Atoi(h.Effective("stability"))
	return stability
}

// add takes a partial, or a final and its turn.
func (s *screen) add(text arrival, c *Connection, final *turn) {
	s.pass(text.at)
	if slices.ContainsFunc(s.pending, func(p screenText) bool { return p.Utterance == text.Utterance }) {
		s.draw()
	}
	s.pending = append(s.pending, screenText{newShowing(text, c), tokenize(text.Text.Text), final})
}

// pass draws the pending change once nothing more can join it.
func (s *screen) pass(now Micros) {
	if n := len(s.pending); n > 0 && now > s.pending[n-1].at+blink {
		s.draw()
	}
}

// draw makes the pending change, and gives each final the history of its words.
func (s *screen) draw() {
	for _, text := range s.pending {
		c := s.captionOf(text.Utterance)
		c.by, c.tokens = text.showing, s.stabilizer.show(text.Utterance, text.tokens, text.final != nil)
	}
	s.rewrite()
	for _, text := range s.pending {
		if u := text.final; u != nil {
			start := s.wordsBefore(text.Utterance)
			u.drawn, u.tokens = text.showing, text.tokens
			u.words = slices.Clone(s.words[start : start+len(text.tokens)])
			if len(text.tokens) > 0 {
				u.erased, s.erasedAtFinal = s.erasedWords-s.erasedAtFinal, s.erasedWords
			}
		}
	}
	for _, text := range s.pending {
		if text.final != nil {
			s.forgetBefore(text.Utterance)
		}
	}
	s.pending = nil
}

func (s *screen) captionOf(number int) *caption {
	i, found := slices.BinarySearchFunc(s.captions, number, func(c caption, n int) int { return c.number - n })
	if !found {
		s.captions = slices.Insert(s.captions, i, caption{number: number})
	}
	return &s.captions[i]
}

func (s *screen) wordsBefore(number int) (count int) {
	for _, c := range s.captions {
		if c.number < number {
			count += len(c.tokens)
		}
	}
	return count
}

// forgetBefore drops the utterances that can no longer change. The one named may yet be reopened.
func (s *screen) forgetBefore(number int) {
	count := s.wordsBefore(number)
	s.captions = slices.DeleteFunc(s.captions, func(c caption) bool { return c.number < number })
	s.words = slices.Delete(s.words, 0, count)
	for i := range s.erased {
		s.erased[i].place -= count
	}
	s.erased = slices.DeleteFunc(s.erased, func(e erasedWord) bool { return e.place < -returnReach })
}

// rewrite brings the words into line with the captions.
func (s *screen) rewrite() {
	var tokens []token
	var by []*showing
	for _, c := range s.captions {
		tokens = append(tokens, c.tokens...)
		by = append(by, slices.Repeat([]*showing{c.by}, len(c.tokens))...)
	}
	same := 0
	for same < min(len(s.words), len(tokens)) && s.words[same].key == tokens[same].key {
		same++
	}
	old := slices.Clone(s.words[same:])
	s.erasedWords += len(old)
	s.words = s.words[:same]

	stayed := follow(old, tokens[same:])
	s.erase(old, stayed, same)
	next := match{}
	for _, m := range append(stayed, match{len(old), len(tokens) - same}) {
		for j := next.b; j < m.b; j++ {
			word := s.appear(tokens[same+j], by[same+j])
			if i := next.a + j - next.b; i < m.a {
				word.replaced = old[i].text
			}
			s.words = append(s.words, word)
		}
		if m.a < len(old) {
			s.words = append(s.words, old[m.a])
		}
		next = match{m.a + 1, m.b + 1}
	}
}

// follow finds the old words that are still there.
func follow(old []screenWord, tokens []token) []match {
	keys := make([]string, len(old))
	for i, w := range old {
		keys[i] = w.key
	}
	stayed := align(keys, keysOf(tokens))
	// Text grows at its end. A lone last word that turns up well beyond its
	// place is another of the same spelling, said later.
	if n := len(stayed); n > 0 {
		before := match{-1, -1}
		if n > 1 {
			before = stayed[n-2]
		}
		if last := stayed[n-1]; last.b-before.b > last.a-before.a+1 {
			return stayed[:n-1]
		}
	}
	return stayed
}

// erase remembers the old words that did not stay. The first of them stood at the given place.
func (s *screen) erase(old []screenWord, stayed []match, place int) {
	// A place moves as far as the last word before it that stayed.
	moves, move := make([]int, len(old)+1), 0
	for i, word := range old {
		moves[i] = move
		if len(stayed) > 0 && stayed[0].a == i {
			move, stayed = stayed[0].b-i, stayed[1:]
		} else {
			s.erased = append(s.erased, erasedWord{word, place + i})
		}
	}
	moves[len(old)] = move
	s.erased = slices.Delete(s.erased, 0, max(0, len(s.erased)-keptErased))
	for i, e := range s.erased {
		s.erased[i].place += moves[min(max(e.place-place, 0), len(old))]
	}
}

// appear returns the word that comes next on the screen, with its history if it has been there before.
func (s *screen) appear(t token, by *showing) screenWord {
	if n := len(s.news); n == 0 || s.news[n-1] < by.at {
		s.news = append(s.news, by.at)
	}
	nearest, least := -1, returnReach+1
	for i, e := range s.erased {
		if distance := max(e.place-len(s.words), len(s.words)-e.place); distance < least && e.key == t.key {
			nearest, least = i, distance
		}
	}
	// A copy, lest each word keep the whole of its partial in memory.
	word := screenWord{key: strings.Clone(t.key), text: strings.Clone(t.text), showings: []*showing{by}}
	if by.Written != nil && !slices.Contains(keysOf(tokenize(*by.Written)), t.key) {
		word.text = ""
	}
	if nearest >= 0 {
		earlier := s.erased[nearest].showings
		word.showings = slices.Concat(earlier[:min(len(earlier), keptShowings-1)], word.showings)
		s.erased = slices.Delete(s.erased, nearest, nearest+1)
	}
	return word
}
