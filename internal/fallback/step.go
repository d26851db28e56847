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
}

// UtteranceStep returns what a Watcher is told of an utterance. An invalid one does not count.
func UtteranceStep(u *ledger.Utterance) Step {
	return Step{Figure: func(name string) *ledger.Millis {
		if metric, ok := ledger.FindMetric(name); ok && u.Valid {
			return metric.Of(u)
		}
		return nil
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
