package score

import (
	"maps"
	"slices"
	"time"
)

// Shown is one update of the captions. Slices of them are in order of time.
type Shown struct {
	At        time.Duration
	Utterance int    // rises from one utterance to the next
	Text      string // the utterance's whole text so far
	Final     bool
}

// A caption is an utterance's text on the screen.
type caption struct {
	tokens []string
	since  []time.Duration // when each token appeared, to stay until now
}

// revise returns the caption after an update, and how many tokens stayed.
func (c caption) revise(update Shown) (next caption, kept int) {
	next.tokens = tokenize(update.Text)
	next.since = slices.Repeat([]time.Duration{update.At}, len(next.tokens))
	matches := alignGrowing(intern(c.tokens, next.tokens))
	for _, m := range matches {
		next.since[m.b] = c.since[m.a]
	}
	return next, len(matches)
}

// Flicker counts the words that appeared, and those of them that a later
// update replaced or removed. A word counts once however long it stays,
// and a change of case or punctuation is no change.
func Flicker(updates []Shown) (changed, shown int) {
	screen := map[int]caption{}
	for _, update := range updates {
		before := screen[update.Utterance]
		after, kept := before.revise(update)
		changed += len(before.tokens) - kept
		shown += len(after.tokens) - kept
		screen[update.Utterance] = after
	}
	return changed, shown
}

// Emission returns, for each word that the finals got right, the time from
// its End to the update from which it was shown and stayed. That is negative
// for a word shown before it ended. Words and updates share one clock.
func Emission(words []Word, shown []Shown) []time.Duration {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	said, source := tokenizeEach(texts)
	heard := joinFinals(shown)

	// A word such as "don't" has several tokens, and is right once all are.
	awaited := make([]int, len(words))
	for _, w := range source {
		awaited[w]++
	}
	var waits []time.Duration
	complete := map[int]time.Duration{}
	for _, m := range align(intern(said, heard.tokens)) {
		w := source[m.a]
		complete[w] = max(complete[w], heard.since[m.b])
		awaited[w]--
		if awaited[w] == 0 {
			waits = append(waits, complete[w]-words[w].End)
		}
	}
	return waits
}

// joinFinals returns each utterance's last final, joined into one caption.
func joinFinals(updates []Shown) caption {
	screen, finals := map[int]caption{}, map[int]caption{}
	for _, update := range updates {
		screen[update.Utterance], _ = screen[update.Utterance].revise(update)
		if update.Final {
			finals[update.Utterance] = screen[update.Utterance]
		}
	}
	var all caption
	for _, utterance := range slices.Sorted(maps.Keys(finals)) {
		all.tokens = append(all.tokens, finals[utterance].tokens...)
		all.since = append(all.since, finals[utterance].since...)
	}
	return all
}
