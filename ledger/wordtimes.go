package ledger

import (
	"slices"
	"sort"
	"unicode/utf8"
)

// saidWords are tokens, by key, and where each was said.
type saidWords struct {
	keys   []string
	places []span
}

// add splits words into tokens. Those of one word share its time evenly.
func (s *saidWords) add(words []Word) {
	for _, w := range words {
		tokens := tokenize(w.Text)
		start, n := min(w.Start, w.End), Micros(len(tokens))
		for i, t := range tokens {
			at := func(i int) Micros { return start + (w.End-start)*Micros(i)/n }
			s.keys, s.places = append(s.keys, t.key), append(s.places, span{at(i), at(i + 1)})
		}
	}
}

// place returns where each of a final's words was said, or nil for one that it
// cannot tell. It also returns how many of s lie up to the last that was heard right.
func (s saidWords) place(keys []string) (places []*span, used int) {
	places = make([]*span, len(keys))
	matches := alignFromEnd(s.keys, keys)
	misheard := func(from, to match) {
		saidWords{s.keys[from.a:to.a], s.places[from.a:to.a]}.placeMisheard(keys[from.b:to.b], places[from.b:to.b])
	}
	if len(matches) == 0 {
		misheard(match{}, match{len(s.keys), len(keys)})
		return places, 0
	}
	// What was said before the first match and after the last may belong to other finals.
	first, last := matches[0], matches[len(matches)-1]
	next := match{max(0, first.a-first.b), 0}
	for _, m := range matches {
		misheard(next, m)
		places[m.b] = &s.places[m.a]
		next = match{m.a + 1, m.b + 1}
	}
	misheard(next, match{min(len(s.keys), next.a+len(keys)-next.b), len(keys)})
	return places, last.a + 1
}

// placeMisheard places words that stand where all of s was said: one for one,
// or one for all, as a number for its words, or else those that begin alike.
func (s saidWords) placeMisheard(keys []string, places []*span) {
	last := len(s.keys) - 1
	switch {
	case len(keys) == len(s.keys):
		for i := range keys {
			places[i] = &s.places[i]
		}
	case len(keys) == 1 && last > 0 && s.places[last].end-s.places[0].start <= longestSaid(keys[0]):
		places[0] = &span{s.places[0].start, s.places[last].end}
	default:
		for _, m := range align(initials(s.keys), initials(keys)) {
			places[m.b] = &s.places[m.a]
		}
	}
}

func initials(keys []string) []string {
	letters := make([]string, len(keys))
	for i, key := range keys {
		_, size := utf8.DecodeRuneInString(key)
		letters[i] = key[:size]
	}
	return letters
}

// alignFromEnd prefers the latest of equal choices: what a final leaves out lies before it.
func alignFromEnd(a, b []string) []match {
	reversed := func(keys []string) []string {
		keys = slices.Clone(keys)
		slices.Reverse(keys)
		return keys
	}
	matches := align(reversed(a), reversed(b))
	slices.Reverse(matches)
	for i, m := range matches {
		matches[i] = match{len(a) - 1 - m.a, len(b) - 1 - m.b}
	}
	return matches
}

// serverPlaces returns nil for a final without word times.
func serverPlaces(final *Text, keys []string) []*span {
	var said saidWords
	said.add(final.Words.All())
	if len(said.keys) == 0 {
		return nil
	}
	places, _ := said.place(keys)
	dropHeaps(places)
	return places
}

// dropHeaps forgets the places of three or more words in a row that share one
// instant. Nobody speaks so: the server had no time for them, and gave a bound.
func dropHeaps(places []*span) {
	for len(places) > 0 {
		first, n := places[0], 1
		if first != nil && first.start == first.end {
			for n < len(places) && places[n] != nil && *places[n] == *first {
				n++
			}
		}
		if n >= 3 {
			clear(places[:n])
		}
		places = places[n:]
	}
}

// A referenceMatcher hands a reference's words out to finals, in order.
type referenceMatcher struct {
	said saidWords
	// next is the first word that no final has taken, and before is its value before the last final.
	next, before int
}

// place returns nil without a reference. limit ends the audio that the final can have been made from.
func (r *referenceMatcher) place(final *Text, keys []string, limit Micros, reopened bool) []*span {
	if len(r.said.keys) == 0 {
		return nil
	}
	if reopened {
		r.next = r.before
	}
	r.before = r.next
	earliest := max(limit-history, valueOr(final.Start, 0)-edgeTolerance)
	latest := min(limit, valueOr(final.End, limit)+edgeTolerance)
	rest := r.said.places[r.next:]
	from := r.next + sort.Search(len(rest), func(i int) bool { return rest[i].end > earliest })
	to := max(from, r.next+sort.Search(len(rest), func(i int) bool { return rest[i].start >= latest }))
	places, used := saidWords{r.said.keys[from:to], r.said.places[from:to]}.place(keys)
	r.next = from + used
	return places
}
