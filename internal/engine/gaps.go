package engine

import (
	"slices"
	"time"

	"captions/internal/engine/model"
)

const (
	// Speech that no word accounts for is decoded again, from this much on.
	leastGap = 416 * time.Millisecond
	// A gap within a gap is followed this far. Each is one more sentence of a window.
	deepestGap = 4
	shortWord  = 160 * time.Millisecond
)

// fillGaps decodes by itself any speech between two positions that the words leave out. Whisper often
// stops after one sentence of two, or begins with the second.
func (w *wholePass) fillGaps(words []model.Word, start, end int64, depth int) []model.Word {
	u := &w.pass.heard
	for i := len(words); i >= 0 && depth > 0 && len(words) > 0; i-- {
		from, to, judged := start, end, end
		if i > 0 {
			from = u.endOf(words[i-1])
		}
		if i < len(words) {
			to, judged = words[i].Start, words[i].Start
		} else if w.open && end >= w.consumed {
			judged -= samples(heardAfter) // a word that has only begun is not missing
		}
		speech := u.speechIn(from, judged)
		if speech < leastGap || u.mostlyIn(w.progress.wordless, stretch{from, judged}) {
			continue
		}
		var moved []model.Word
		if i == 1 && len(words) > 1 && speech >= fairSpeech {
			moved = u.rejoined(words)
		}
		if moved != nil {
			from, to = start, moved[0].Start
		}
		r := w.part(from, to)
		t := w.attempt(r)
		if w.choice.code == "" && soundsForeign(t, speech) {
			r.Language = t.Heard
			if other := w.attempt(r); convincing(other.Words, t.Words) {
				t, w.mixed = other, true
			}
		}
		at, placed := i, words
		if moved != nil && !slices.ContainsFunc(t.Words[:min(2, len(t.Words))], words[0].Sounds) {
			at, placed = 0, moved
		}
		found := withoutNeighbours(t.Words, placed[:at], placed[at:])
		if !invented(t) && credible(found, t.NoSpeech, speech) {
			words, i = splice(placed, at, at, w.fillGaps(found, from, to, depth-1)), at
		} else if w.err == nil && speech < strongSpeech {
			w.progress.wordless = append(w.progress.wordless, stretch{from, judged})
		}
	}
	return words
}

// withoutNeighbours drops a word at either edge that was found outside the gap too.
func withoutNeighbours(found, earlier, later []model.Word) []model.Word {
	const near = 600 * time.Millisecond
	same := func(a, b model.Word) bool {
		return a.Sounds(b) && (len(found) == 1 || duration(b.First-a.Last) < near)
	}
	if len(found) > 0 && len(earlier) > 0 && same(earlier[len(earlier)-1], found[0]) {
		found = found[1:]
	}
	if len(found) > 0 && len(later) > 0 && same(found[len(found)-1], later[0]) {
		found = found[:len(found)-1]
	}
	return found
}

// mostlyIn reports whether one of some stretches has all of another's speech, but for a short word's worth.
func (r recording) mostlyIn(some []stretch, s stretch) bool {
	return slices.ContainsFunc(some, func(known stretch) bool {
		return r.speechIn(s.from, s.to)-r.speechIn(max(s.from, known.from), min(s.to, known.to)) < shortWord
	})
}

// rejoined moves the first of some words to the start of the second's sentence, or returns nil if it has
// no room there. After skipping a sentence, Whisper may place its first word where that one began.
func (r recording) rejoined(words []model.Word) []model.Word {
	const most = 600 * time.Millisecond
	first, next := words[0], words[1]
	stretches := r.stretches(next.First)
	if len(stretches) < 2 {
		return nil
	}
	last := stretches[len(stretches)-1]
	if room := duration(next.First - last.from); room < shortWord/2 || room > most {
		return nil
	}
	first.Start, first.First, first.Last, first.End = last.from, last.from, last.from, max(last.from, next.Start)
	return slices.Concat([]model.Word{first}, words[1:])
}

// stockPhrases are what Whisper writes for a sound that is no word.
var stockPhrases = []string{"thank you", "thanks for watching", "you", "bye", "谢谢", "谢谢大家", "谢谢观看"}

func isStock(words []model.Word) bool { return slices.Contains(stockPhrases, bare(model.Text(words))) }

// credible reports whether to keep the words found in a gap. A short gap is often a breath or a drawn-out word.
func credible(found []model.Word, noSpeech float32, speech time.Duration) bool {
	if isStock(found) {
		return false
	}
	likely := confidence(found) >= 0.5
	if len(found) == 1 && found[0].Probability < 0.3 { // a long hum
		return false
	}
	if speech < fairSpeech {
		return likely && noSpeech < 0.35
	}
	return likely || noSpeech < 0.5 || speech >= strongSpeech
}
