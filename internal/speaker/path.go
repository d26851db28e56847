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
	changeToStranger = 0.094 // on top of those
)

// evidence is what a word's audio and text say of its speaker.
type evidence struct {
	sample
	// reliability is that of the prints in the sample.
	reliability                              float64
	afterPause, afterSentence, afterQuestion bool
}

func (e *evidence) atBreak() bool { return e.afterPause || e.afterSentence }

// changeCost returns what a change before this word costs, and what a stranger adds to that.
func (e *evidence) changeCost() (known, stranger float64) {
	switch {
	case e.afterPause && e.afterQuestion: // another voice is as likely as the same
		return 0, 0
	case e.afterPause && e.afterSentence:
		return changeAtBoth, changeToStranger
	case e.atBreak():
		return changeAtBreak, changeToStranger
	}
	return changeInPhrase, changeToStranger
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
		leader := floats.MaxIdx(scores)
		lead := scores[leader]
		if i == 0 {
			lead, w.afterPause, w.afterSentence = 0, true, true
		}
		cost, surcharge := w.changeCost()
		from[i] = make([]int, len(states))
		for state, speaker := range states {
			changed, gain := lead-cost-surcharge, stranger*w.seconds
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
