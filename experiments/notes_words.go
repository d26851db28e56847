package experiments

import (
	"fmt"
	"slices"

	"captions/ledger"
)

// uncaptioned names each value at which any run lost speech, which a median may hide.
func uncaptioned(e *Experiment) (found []string) {
	for _, arm := range e.Arms {
		worst, runs := arm.Metrics[ledger.UncaptionedSpeech].Max, 0
		for _, run := range arm.Loaded {
			if run.Summary.UncaptionedSpeech > 0 {
				runs++
			}
		}
		if worst != nil && runs > 0 {
			found = append(found, fmt.Sprintf("%d of %d runs at %s left speech uncaptioned, up to %.1f s of it.",
				runs, len(arm.Loaded), arm.Value, *worst/1000))
		}
	}
	return found
}

// wordTimes warns where the values' word waits are not of the same words, or not from the same ends.
func wordTimes(e *Experiment) (found []string) {
	var recognizers []string
	own := false
	for _, arm := range e.Arms {
		if left := arm.leftOut(false); left.timedWords > 0 && 10*left.timedWords < 9*left.words {
			found = append(found, fmt.Sprintf("Only %d of %d words at %s could be timed.",
				left.timedWords, left.words, arm.Value))
		}
		for _, run := range arm.Loaded {
			own = own || run.Summary.WordTimes == ledger.TimedByServer
			recognizers = append(recognizers, run.Header.Server+" "+run.Header.Model)
		}
	}
	if own && len(slices.Compact(recognizers)) > 1 {
		found = append(found, "Each recognizer places the ends of its own words, so their word waits do not compare; "+
			"`captions align` on the fixture gives them all the same ends.")
	}
	return found
}
