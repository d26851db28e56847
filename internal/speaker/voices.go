package speaker

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"captions/ledger"
	"captions/settings"
)

// Likeness is a cosine corrected for shortness; see sample.direction. Different people
// score 0.6 to 0.85. The values were fitted to conversations in quiet and in noise.
const (
	// Less likeness than sameVoice to every voice speaks for a new one.
	sameVoice = 0.87
	// A voice whose two halves are less alike than splitBelow was two; two more alike than joinAbove were one.
	splitBelow, joinAbove = 0.905, 0.92
	// eagerness raises sameVoice and splitBelow while voices that the user counted are missing.
	eagerness = 0.04

	// Seconds for reliability: of a print, of a voice, and of a half that was picked for being different.
	printSettle, voiceSettle, halfSettle = 0.45, 0.17, 0.62

	// Seconds of speech that found a voice, at least and as a rule, and that a half needs to become one.
	leastFounding, usualFounding, leastHalf = 1.1, 1.5, 2.5
	// A voice is known by its last keptClauses, each of up to clauseSeconds, so it follows a speaker who moves.
	keptClauses, clauseSeconds = 40, 2.0
)

// A voice is one speaker's recent speech.
type voice struct {
	// number counts from 1. It is 0 until the voice has been given to a word.
	number  int
	clauses []sample
}

// voices are the speakers met so far.
type voices struct {
	// count is how many the user said there are, or 0.
	count int
	known []*voice
	// last spoke the last word, and issued is the highest number so far.
	last   *voice
	issued int
}

// assign returns the number of each word's speaker, and learns from the words.
func (v *voices) assign(words []evidence) []int {
	path := v.follow(words)
	v.learn(words, path)
	gone := func(speaker *voice) bool { return len(speaker.clauses) == 0 }
	if v.regroup(path, words[0].at) || slices.ContainsFunc(path, gone) {
		path = bestPath(words, v.known, v.last, 0)
	}
	numbers := make([]int, len(path))
	for i, speaker := range path {
		if speaker.number == 0 {
			speaker.number = v.nextNumber()
		}
		numbers[i], v.last = speaker.number, speaker
	}
	return numbers
}

// nextNumber uses no number twice, since it may have been given a name, unless the count leaves no other.
func (v *voices) nextNumber() int {
	if v.issued < v.count || v.count == 0 {
		v.issued++
		return v.issued
	}
	for number := 1; ; number++ {
		if !slices.ContainsFunc(v.known, func(other *voice) bool { return other.number == number }) {
			return number
		}
	}
}

func (v *voices) room() int { return cmp.Or(v.count, settings.MostSpeakers) - len(v.known) }

func (v *voices) eagerness() float64 {
	if len(v.known) < v.count {
		return eagerness
	}
	return 0
}

// follow gives each word a voice, and founds one wherever enough words fit none.
func (v *voices) follow(words []evidence) []*voice {
	for v.room() > 0 {
		path := bestPath(words, v.known, v.last, sameVoice+v.eagerness())
		founding := strangers(words, path, len(v.known) == 0)
		if founding == nil {
			break
		}
		v.known = append(v.known, &voice{clauses: founding})
	}
	return bestPath(words, v.known, v.last, 0)
}

// strangers returns the opening of the first stretch of words that has no voice and is long enough to found one.
func strangers(words []evidence, path []*voice, anyLength bool) []sample {
	var opening []sample
	seconds := 0.0
	for i := range words {
		if path[i] != nil {
			opening, seconds = nil, 0
			continue
		}
		opening, seconds = append(opening, words[i].sample), seconds+words[i].seconds
		enough := seconds >= leastFounding || anyLength
		if i+1 < len(words) && path[i+1] == nil {
			enough = seconds >= usualFounding && words[i+1].atBreak() || seconds >= 2*usualFounding
		}
		if enough {
			return opening
		}
	}
	return nil
}

// learn adds the words to their voices, clause by clause.
func (v *voices) learn(words []evidence, path []*voice) {
	for _, known := range v.known {
		// These words may have founded the voice, or have been learnt from a final that is now reopened.
		known.clauses = slices.DeleteFunc(known.clauses, func(s sample) bool { return s.at >= words[0].at })
	}
	var clause []sample
	seconds := 0.0
	for i, speaker := range path {
		clause, seconds = append(clause, words[i].sample), seconds+words[i].seconds
		if i+1 == len(path) || path[i+1] != speaker || seconds >= clauseSeconds ||
			seconds >= clauseSeconds/3 && words[i+1].atBreak() {
			speaker.add(total(clause))
			clause, seconds = nil, 0
		}
	}
	v.dropEmpty()
}

func (v *voice) add(clauses ...sample) {
	v.clauses = append(v.clauses, clauses...)
	slices.SortStableFunc(v.clauses, func(a, b sample) int { return cmp.Compare(a.at, b.at) })
	v.clauses = slices.Delete(v.clauses, 0, max(0, len(v.clauses)-keptClauses))
}

// regroup mends with hindsight what a few words could not show: that one of the voices which
// have just spoken is two, or that two are one. It reports whether it did. Labels given before now stay.
func (v *voices) regroup(spoke []*voice, now ledger.Micros) (changed bool) {
	v.reassign()
	for _, known := range v.known {
		if slices.Contains(spoke, known) && v.room() >= 0 && v.split(known, now) {
			changed = true
		}
	}
	return v.joinNearest() || changed
}

// reassign moves each clause to the voice that it is now nearest to.
func (v *voices) reassign() {
	var clauses []sample
	centres := make([][]float64, len(v.known))
	for i, known := range v.known {
		centres[i] = unit(total(known.clauses).sum)
		clauses, known.clauses = append(clauses, known.clauses...), nil
	}
	nearest, likeness := make([][]sample, len(centres)), make([]float64, len(centres))
	for _, clause := range clauses {
		for i, centre := range centres {
			likeness[i] = floats.Dot(clause.sum, centre)
		}
		i := floats.MaxIdx(likeness)
		nearest[i] = append(nearest[i], clause)
	}
	for i, known := range v.known {
		known.add(nearest[i]...)
	}
	v.dropEmpty()
}

func (v *voices) dropEmpty() {
	v.known = slices.DeleteFunc(v.known, func(known *voice) bool { return len(known.clauses) == 0 })
}

func (v *voices) split(whole *voice, now ledger.Micros) bool {
	stays, leaves := halve(whole.clauses)
	if leaves == nil || min(total(stays).seconds, total(leaves).seconds) < leastHalf ||
		alike(stays, leaves, halfSettle) >= splitBelow+v.eagerness() {
		return false
	}
	if secondsBefore(leaves, now) > secondsBefore(stays, now) { // the number stays with whom viewers know by it
		stays, leaves = leaves, stays
	}
	whole.clauses, v.known = stays, append(v.known, &voice{clauses: leaves})
	return true
}

func secondsBefore(clauses []sample, now ledger.Micros) (seconds float64) {
	for _, s := range clauses {
		if s.at < now {
			seconds += s.seconds
		}
	}
	return seconds
}

// joinNearest makes one voice of the two that are most alike, if they are very alike or there is one too many.
func (v *voices) joinNearest() bool {
	var kept, gone *voice
	directions, best := directionsOf(v.known), joinAbove
	switch {
	case v.room() < 0:
		best = math.Inf(-1)
	case v.count > 0:
		return false
	}
	for i := range v.known {
		for j := range i {
			if likeness := floats.Dot(directions[i], directions[j]); likeness > best {
				kept, gone, best = v.known[j], v.known[i], likeness
			}
		}
	}
	if kept == nil {
		return false
	}
	if kept.number == 0 || gone.number != 0 && total(gone.clauses).seconds > total(kept.clauses).seconds {
		kept, gone = gone, kept
	}
	kept.add(gone.clauses...)
	v.known = slices.DeleteFunc(v.known, func(known *voice) bool { return known == gone })
	return true
}

func directionsOf(known []*voice) [][]float64 {
	directions := make([][]float64, len(known))
	for i, v := range known {
		directions[i] = total(v.clauses).direction(voiceSettle)
	}
	return directions
}
