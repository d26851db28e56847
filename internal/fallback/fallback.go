// Package fallback decides when to give up on a primary server. The same
// Watcher serves a live run and a replay of the rules over an archive.
package fallback

import (
	"captions/ledger"
	"captions/settings"
)

// Triggers that are not a rule's name.
const (
	TriggerErrors   = "consecutive-errors"
	TriggerCooldown = "cool-down"
)

// A Watcher follows the primary. Each firing starts it afresh.
type Watcher struct {
	policy settings.Policy
	// recent says, for each rule, which of its last observations were over.
	recent [][]bool
	errors int
}

// NewWatcher returns a Watcher that has seen nothing.
func NewWatcher(p settings.Policy) *Watcher {
	return &Watcher{policy: p, recent: make([][]bool, len(p.Rules))}
}

// Take returns the trigger that a step fires, if any. A figure that is nil does not count either way.
func (w *Watcher) Take(step Step) string {
	switch {
	case step.Succeeded:
		w.errors = 0
	case step.Failed && w.errors+1 < w.policy.Errors:
		w.errors++
	case step.Failed:
		w.Reset()
		return TriggerErrors
	default:
		return w.applyRules(step.Figure)
	}
	return ""
}

func (w *Watcher) applyRules(figure func(metric string) *ledger.Millis) string {
	for i, rule := range w.policy.Rules {
		value := figure(rule.Metric)
		if value == nil {
			continue
		}
		recent := append(w.recent[i], rule.Exceeded(*value))
		w.recent[i] = recent[max(0, len(recent)-rule.Last):]
		over := 0
		for _, was := range w.recent[i] {
			if was {
				over++
			}
		}
		if float64(over)/float64(rule.Last) >= rule.Share {
			w.Reset()
			return rule.Name
		}
	}
	return ""
}

// Reset forgets everything seen.
func (w *Watcher) Reset() { *w = *NewWatcher(w.policy) }
