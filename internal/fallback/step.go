package fallback

import "captions/ledger"

// A Step is one thing that a server did: it failed, it succeeded, or it was timed.
// A final is a success; a connection is not.
type Step struct {
	Failed, Succeeded bool
	// Figure gives the figures of an utterance or turn.
	Figure func(metric string) *ledger.Millis
	// Replaced means that a later step timed the same utterance again.
	Replaced bool
	// Utterance is the one that was timed, if any.
	Utterance *ledger.Utterance
}

// stallPeriod is how much speech a stall that has not ended takes to be observed once more.
const stallPeriod ledger.Millis = 5000

// An Observer turns a run's updates into steps with figures. Its zero value is ready to use.
type Observer struct {
	// stall is the longest since the last step, and observed how much of the present one has had a step.
	stall, observed ledger.Millis
	// uncaptioned is the run's total at the last utterance.
	uncaptioned ledger.Millis
}

// Steps returns one for each timed utterance, and one now and then for a stall, in which no utterance comes.
func (o *Observer) Steps(update ledger.Update) (steps []Step) {
	o.stall = max(o.stall, update.Stall, update.EndedStall)
	if update.Stall < o.observed {
		o.observed = 0
	}
	for _, u := range update.Timed {
		reading := ledger.Reading{
			LongestStall:      new(o.stall),
			UncaptionedSpeech: max(0, update.Reading.UncaptionedSpeech-o.uncaptioned),
			UncaptionedBy:     update.Reading.UncaptionedBy,
		}
		if len(u.Words) > 0 {
			reading.Erasure = new(float64(u.Erased) / float64(len(u.Words)))
		}
		o.stall, o.uncaptioned = 0, update.Reading.UncaptionedSpeech
		steps = append(steps, utteranceStep(&u, reading))
	}
	if update.Stall >= o.observed+stallPeriod {
		o.observed = update.Stall
		steps = append(steps, Step{Figure: (&ledger.Reading{LongestStall: &update.Stall}).Figure})
	}
	return steps
}

// utteranceStep has the waits of a valid utterance, and what the viewer met with since the one before.
func utteranceStep(u *ledger.Utterance, reading ledger.Reading) Step {
	return Step{Utterance: u, Figure: func(name string) *ledger.Millis {
		if metric, ok := ledger.FindMetric(name); ok && u.Valid {
			return metric.Of(u)
		}
		return reading.Figure(name)
	}}
}

// TurnSteps returns what a Watcher is told of a voice turn. Only the realtime
// path has a fallback, and of its errors only 429, 500 and 503 count.
func TurnSteps(t *ledger.Turn) []Step {
	switch {
	case t.Path != ledger.PathRealtime:
	case t.Overloaded():
		return []Step{{Failed: true}}
	case t.Invalid() == "":
		return []Step{{Succeeded: true}, {Figure: t.Figure}}
	}
	return nil
}
