package ledger

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// quickestWord is the least time that an edit leaves a new word, if its neighbours have any to give.
const quickestWord Millis = 120

// AsWritten returns the utterance as viewers are to see it. Its Text is blank if it was removed.
func (u Utterance) AsWritten() Utterance {
	if u.Written == nil {
		return u
	}
	return u.Reworded(*u.Written)
}

// Reworded returns the utterance with another text. Words that stay keep their
// times and waits, and new ones share the time of those that they replace.
func (u Utterance) Reworded(text string) Utterance {
	u.Text, u.Written, u.Words = text, nil, reword(u.Words, text)
	return u
}

// Transcript returns the utterances as written, without those that were removed. Take no figure from it.
func (r *Run) Transcript() []Utterance {
	lines := make([]Utterance, 0, len(r.Utterances))
	for i := range r.Utterances {
		if u := r.Utterances[i].AsWritten(); u.Text != "" {
			lines = append(lines, u)
		}
	}
	return lines
}

// Reworded is like that of an Utterance.
func (t Text) Reworded(text string) *Text {
	var said saidWords
	said.add(t.Words.All())
	heard := make([]TimedWord, len(said.keys))
	for i, place := range said.places {
		heard[i] = TimedWord{Text: said.keys[i], Audio: &Span{place.start.Millis(), place.end.Millis()}}
	}
	var words Words
	for _, w := range reword(heard, text) {
		if w.Audio != nil {
			words = append(words, Word{Text: w.Text, Start: w.Audio.Start.micros(), End: w.Audio.End.micros()})
		}
	}
	t.Text, t.Written, t.Words, t.Passes = text, nil, nil, nil
	if words != nil {
		t.Words = &words
	}
	return &t
}

func reword(heard []TimedWord, text string) []TimedWord {
	tokens, keys := tokenize(text), heardKeys(heard)
	words, end := make([]TimedWord, len(tokens)), match{len(heard), len(tokens)}
	next := match{}
	for _, m := range append(roomy(heard, align(keys, keysOf(tokens)), end), end) {
		share(roomOf(heard, next.a, m.a), tokens[next.b:m.b], words[next.b:m.b])
		if m != end {
			words[m.b] = heard[m.a]
		}
		next = match{m.a + 1, m.b + 1}
	}
	for i, t := range tokens {
		words[i].Text, words[i].Joined = t.text, t.joined
	}
	return words
}

// roomy gives up the matches that would crowd new words into too little time.
func roomy(heard []TimedWord, matches []match, end match) (kept []match) {
	crowded := func(to match) bool {
		from := match{}
		if n := len(kept); n > 0 {
			from = match{kept[n-1].a + 1, kept[n-1].b + 1}
		}
		room := valueOr(roomOf(heard, from.a, to.a), Span{})
		return room.End-room.Start < Millis(to.b-from.b)*quickestWord
	}
	for _, m := range matches {
		if !crowded(m) {
			kept = append(kept, m)
		}
	}
	for len(kept) > 0 && crowded(end) {
		kept = kept[:len(kept)-1]
	}
	return kept
}

// roomOf returns the audio of heard[from:to], or nil if none of those words has a place.
func roomOf(heard []TimedWord, from, to int) *Span {
	first := slices.IndexFunc(heard[from:to], func(w TimedWord) bool { return w.Audio != nil })
	if first < 0 {
		return nil
	}
	for heard[to-1].Audio == nil {
		to--
	}
	start := heard[from+first].Audio.Start
	return &Span{start, max(start, heard[to-1].Audio.End)}
}

// share spreads words over some audio by their length.
func share(room *Span, tokens []token, words []TimedWord) {
	if room == nil {
		return
	}
	total, used := 0, 0
	for _, t := range tokens {
		total += utf8.RuneCountInString(t.key)
	}
	reached := func() Millis {
		return (room.Start + (room.End-room.Start)*Millis(used)/Millis(total)).micros().Millis()
	}
	for i, t := range tokens {
		start := reached()
		used += utf8.RuneCountInString(t.key)
		words[i].Audio = &Span{start, reached()}
	}
}

// Relabelled returns the run with its texts as written, for a reader of its figures. Every utterance and
// word that was heard stays, with its times. One that was removed, or that a neighbour stands for, is blank.
func (r *Run) Relabelled() *Run {
	out := *r
	out.Utterances, out.Others = slices.Clone(r.Utterances), nil
	for i := range out.Utterances {
		if u := &out.Utterances[i]; u.Written != nil {
			u.Text, u.Words = *u.Written, relabel(u.Words, *u.Written)
		}
	}
	for _, other := range r.Others {
		out.Others = append(out.Others, other.Relabelled())
	}
	return &out
}

func relabel(heard []TimedWord, text string) []TimedWord {
	words, tokens := slices.Clone(heard), tokenize(text)
	if len(words) == 0 {
		return words
	}
	if len(tokens) == 0 { // only a mask, or nothing
		tokens = []token{{text: text}}
	}
	groups := make([][]token, len(words))
	next, end := match{}, match{len(words), len(tokens)}
	for _, m := range append(align(heardKeys(heard), keysOf(tokens)), end) {
		for i := next.a; i < m.a; i++ {
			words[i].Replaced = "" // it may be another spelling of a masked word
		}
		for i, t := range tokens[next.b:m.b] {
			at := max(0, min(next.a+i, m.a-1))
			groups[at] = append(groups[at], t)
		}
		if m != end {
			groups[m.a] = append(groups[m.a], tokens[m.b])
		}
		next = match{m.a + 1, m.b + 1}
	}
	for i, group := range groups {
		words[i].Text, words[i].Joined = joinTokens(group), len(group) == 0 || group[0].joined
	}
	return words
}

func heardKeys(words []TimedWord) []string {
	keys := make([]string, len(words))
	for i := range words {
		keys[i] = strings.Map(keyRune, words[i].Text)
	}
	return keys
}
