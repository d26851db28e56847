package fallback

import (
	"time"

	"captions/ledger"
	"captions/settings"
)

// A suggested rule fires on three slow observations of five. A tenth are over
// the p90, so by chance alone that is under 1% of such windows.
const (
	suggestedShare = 0.6
	suggestedLast  = 5
	suggestedStep  = 10 * time.Millisecond
)

// Replay counts each trigger's firings, with a fresh Watcher for each history.
// The primary is watched on after a firing, as if the cool-down took no time.
func Replay(p settings.Policy, histories []History) map[string]int {
	firings := map[string]int{}
	for _, history := range histories {
		w := NewWatcher(p)
		for _, step := range history {
			if trigger := w.Take(step); trigger != "" {
				firings[trigger]++
			}
		}
	}
	return firings
}

// Distribute summarizes one figure over the histories.
func Distribute(metric string, histories []History) ledger.Distribution {
	var values []ledger.Millis
	for _, history := range histories {
		for _, step := range history {
			if step.Figure == nil || step.Replaced {
				continue
			}
			if value := step.Figure(metric); value != nil {
				values = append(values, *value)
			}
		}
	}
	return ledger.Distribute(values)
}

// Errors returns the number of retryable errors, and the most that came in a row.
func Errors(histories []History) (total, longestRow int) {
	for _, history := range histories {
		row := 0
		for _, step := range history {
			switch {
			case step.Failed:
				total++
				row++
				longestRow = max(longestRow, row)
			case step.Succeeded:
				row = 0
			}
		}
	}
	return total, longestRow
}

// Suggest returns a rule whose threshold is the next 10 ms above a figure's p90.
func Suggest(metric string, p90 ledger.Millis) settings.Rule {
	over := max(p90.Duration(), 0).Truncate(suggestedStep) + suggestedStep
	return settings.Rule{Name: metric, Metric: metric, Over: over, Share: suggestedShare, Last: suggestedLast}
}
