package speaker

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Scores are likeness times seconds. These are what the words must gain by a change of voice.
const (
	changeInPhrase   = 0.16
	changeAtBreak    = 0.055 // a pause, or the end of a sentence
	changeAtBoth     = 0.018 // as between two finals
	changeToStranger = 0.13  // on top of those
)

// evidence is what a word's audio and text say of its speaker.
type evidence struct {
	sample
	// reliability is that of the prints in the sample.
	reliability               float64
	afterPause, afterSentence bool
}

func (e *evidence) atBreak() bool { return e.afterPause || e.afterSentence }

func (e *evidence) changeCost() float64 {
	switch {
	case e.afterPause && e.afterSentence:
		return changeAtBoth
	case e.atBreak():
		return changeAtBreak
	}
	return changeInPhrase
}

// bestPath returns each word's voice, by Viterbi's algorithm. before spoke the word
// before them. A stranger, returned as nil, has the given likeness to every word; 0 allows none.
func bestPath(words []evidence, known []*voice, before *voice, stranger float64) []*voice {
	states, directions := slices.Clone(known), directionsOf(known)
	if stranger > 0 {
		states = append(states, nil)
	}
	scores, from := make([]float64, len(states)), make([][]int, len(words))
	for state, speaker := range states {
		if speaker == nil || speaker != before {
			scores[state] = math.Inf(-1)
		}
	}
	for i, w := range words {
		leader, cost := floats.MaxIdx(scores), w.changeCost()
		lead := scores[leader]
		if i == 0 {
			lead, cost = 0, changeAtBoth
		}
		from[i] = make([]int, len(states))
		for state, speaker := range states {
			changed, gain := lead-cost-changeToStranger, stranger*w.seconds
			if speaker != nil {
				changed, gain = lead-cost, floats.Dot(w.sum, directions[state])/w.reliability
			}
			from[i][state] = state
			if changed > scores[state] {
				from[i][state], scores[state] = leader, changed
			}
			scores[state] += gain
		}
	}
	path, state := make([]*voice, len(words)), floats.MaxIdx(scores)
	for i := range slices.Backward(words) {
		path[i], state = states[state], from[i][state]
	}
	return path
}
