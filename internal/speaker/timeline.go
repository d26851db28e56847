package speaker

import (
	"math"
	"slices"
	"sort"

	"captions/ledger"
)

const (
	// remembered is how far a final may lie behind the audio: what the pipeline lets go unanswered, and its buffer.
	remembered ledger.Micros = 12 * 60e6
	// reach is how far, in seconds, a print may lie from a word that the detector missed.
	reach = 1.0
	// leastWord is the weight in seconds of a word in which no speech was detected.
	leastWord = 0.05
	// Some servers give a word no length, or end it early.
	shortestWord, earlyEnd ledger.Micros = 20_000, 300_000
)

// A voiceprint is the model's vector for a span of speech.
type voiceprint struct {
	span
	vector []float32
}

// A timeline is the recent speech, and its prints. Both are in order of start and of end.
type timeline struct {
	speech []span
	prints []voiceprint
}

// addPrint also extends the speech, from start to the print's end.
func (t *timeline) addPrint(p voiceprint, start ledger.Micros) {
	if n := len(t.speech); n == 0 || t.speech[n-1].start != start {
		t.speech = append(t.speech, span{start: start})
	}
	t.speech[len(t.speech)-1].end = p.end
	if n := len(t.prints); n > 0 && t.prints[n-1].start == p.start {
		t.prints = t.prints[:n-1] // it was made early, of less
	}
	t.prints = append(t.prints, p)
	for t.prints[0].end < p.end-remembered {
		t.prints = t.prints[1:]
	}
	for t.speech[0].end < p.end-remembered {
		t.speech = t.speech[1:]
	}
}

// near returns the items that lie within reach of a span.
func near[T interface{ bounds() span }](items []T, s span) []T {
	const margin = ledger.Micros(reach * 1e6)
	from := sort.Search(len(items), func(i int) bool { return items[i].bounds().end > s.start-margin })
	to := sort.Search(len(items), func(i int) bool { return items[i].bounds().start >= s.end+margin })
	return items[from:max(from, to)]
}

// weigh returns the evidence for each word after previous, or nil if no print is near any of them.
func (t *timeline) weigh(previous word, words []word) []evidence {
	all, heard := make([]evidence, len(words)), -1
	var stretch span // of speech, in which the last word lay
	for i := range words {
		e, said := &all[i], words[i].span
		said.end = max(said.end, said.start+shortestWord)
		if i+1 < len(words) {
			said.end = max(said.end, min(words[i+1].start, said.end+earlyEnd))
		}
		e.at, e.reliability = said.start, 1
		e.afterSentence, e.afterQuestion = previous.endsSentence(), previous.endsIn(questionMarks)
		previous = words[i]
		most, before := math.Inf(-1), stretch
		for _, s := range near(t.speech, said) {
			e.seconds += max(0, s.overlap(said))
			if s.overlap(said) > most {
				stretch, most = s, s.overlap(said)
			}
		}
		e.seconds, e.afterPause = max(e.seconds, leastWord), stretch != before
		if prints := near(t.prints, said); len(prints) > 0 {
			e.mix(prints, said)
			heard = i
		}
	}
	if heard < 0 {
		return nil
	}
	for i := range all {
		if all[i].sum == nil { // it speaks for nobody, and goes with its neighbours
			all[i].sum, all[i].seconds = make([]float64, len(all[heard].sum)), 1e-6
		}
	}
	return all
}

// mix averages the prints that cover a word, favouring those centred on it, or else takes the nearest.
func (e *evidence) mix(prints []voiceprint, said span) {
	weights, sum, nearest := make([]float64, len(prints)), 0.0, 0
	for i, p := range prints {
		offCentre := math.Abs(span{p.middle(), said.middle()}.seconds())
		weights[i] = max(0, p.overlap(said)) * max(0.1, 1-offCentre)
		sum += weights[i]
		if p.overlap(said) > prints[nearest].overlap(said) {
			nearest = i
		}
	}
	if sum == 0 {
		weights[nearest], sum = 1, 1
	}
	e.sum = make([]float64, len(prints[0].vector))
	length := 0.0
	for i, p := range prints {
		length += p.seconds() * weights[i] / sum
		for j, x := range p.vector {
			e.sum[j] += e.seconds * weights[i] / sum * float64(x)
		}
	}
	e.reliability = reliability(length, printSettle)
}

// spread places words that have no times in the speech of a span, evenly by their letters.
// More speech than they can have taken was something else, before them.
func (t *timeline) spread(words []word, within span) {
	const slowestByte, slack = 150_000, 1e6 // a Chinese character has three bytes
	length := 0
	for _, w := range words {
		length += len(w.text)
	}
	var speech []span
	var spoken ledger.Micros
	for _, s := range slices.Backward(near(t.speech, within)) {
		s.end = min(s.end, within.end)
		s.start = max(s.start, within.start, s.end-(ledger.Micros(length)*slowestByte+slack-spoken))
		if s.start < s.end {
			speech, spoken = append(speech, s), spoken+s.end-s.start
		}
	}
	slices.Reverse(speech)
	position := func(used int) ledger.Micros {
		left := spoken * ledger.Micros(used) / ledger.Micros(length)
		for _, s := range speech {
			if left <= s.end-s.start {
				return s.start + left
			}
			left -= s.end - s.start
		}
		return within.end
	}
	used := 0
	for i := range words {
		words[i].span = span{position(used), position(used + len(words[i].text))}
		used += len(words[i].text)
	}
}
