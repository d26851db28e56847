package engine

import (
	"math"
	"time"

	"captions/internal/engine/model"
)

// The automatic endpoint. Pauses within a sentence grow rarer with their
// length, about exponentially, so each further pauseScale of silence makes up
// for odds e times worse that the words read as a finished sentence.
const (
	shortestWait = 160 * time.Millisecond // longer than the closure of a stop consonant
	evenWait     = 640 * time.Millisecond // at even odds
	longestWait  = 1024 * time.Millisecond
	pauseScale   = 240 * time.Millisecond

	// A cut does most harm to doubtful words just before it, which the next
	// words might have put right, and to fragments. Both lower the odds.
	doubtfulWord  = 0.5
	helpedByMore  = 2 * time.Second
	shortSentence = 3 * time.Second

	// The detector is sure of silence below this share of its threshold.
	sureSilence = 0.3
)

// silenceNeeded returns the wait that ends the utterance after these words.
func (u *utterance) silenceNeeded(words []model.Word) time.Duration {
	if len(words) == 0 {
		return longestWait
	}
	finished := float64(words[len(words)-1].Finished)
	odds := finished / (1 - finished)
	for _, w := range words[before(words, u.speechEnd-samples(helpedByMore)):] {
		odds *= min(1, float64(w.Probability)/doubtfulWord)
	}
	odds *= min(1, float64(duration(u.earlier+u.speechEnd-u.speechStart))/float64(shortSentence))
	wait := float64(evenWait) - float64(pauseScale)*math.Log(odds)
	// Someone who has paused this long and gone on may do so again.
	wait = max(wait, float64(shortestWait), float64(duration(u.longestGap)+frameLength))
	return time.Duration(min(wait, float64(longestWait))).Round(frameLength)
}

// endpointAfter finds the first frame that completes a wait and is surely silent.
func (g *segmenter) endpointAfter(u *utterance, wait time.Duration) (position int64, arrived time.Time, found bool) {
	first := max(0, int((u.speechEnd+samples(wait)-u.firstFrame)/frameSize)-1)
	for i := first; i < len(u.frames); i++ {
		if f := u.frames[i]; f.presence < sureSilence*g.threshold {
			return u.firstFrame + int64(i+1)*frameSize, f.arrived, true
		}
	}
	return 0, time.Time{}, false
}

// endIfFinished ends an utterance whose early pass needs no more silence than
// there has been. The endpoint goes where that silence was complete, even if
// the pass came later: time spent waiting for it is compute, not silence.
func (s *Stream) endIfFinished(u *utterance) {
	g, early := &s.audio, s.progress.early
	if !s.cfg.EndpointAuto || !early.serves(u) || early.failure != nil {
		return
	}
	position, arrived, found := g.endpointAfter(u, u.silenceNeeded(early.words))
	if found && u == g.open {
		g.finish(ReasonSilence)
	}
	if found && u.reason == ReasonSilence {
		u.endpoint, u.endedAt = position, arrived
	}
}
