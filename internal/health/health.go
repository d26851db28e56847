// Package health puts into words what broke in a run and how it ended, so that
// the log, the terminal, the pages and the listings all say the same.
package health

import (
	"context"
	"fmt"
	"strings"
	"time"

	"captions/ledger"
)

// A Status is how a run ended.
type Status string

// The statuses.
const (
	Finished    Status = "finished"
	Interrupted Status = "interrupted"
	Failed      Status = "failed"
	CutShort    Status = "cut short"
)

// An Ending is how a run ended, and a sentence that says so unless it finished.
type Ending struct {
	Status   Status
	Sentence string
}

// EndingAt returns the ending of a run whose last event came at a time. end is nil if it has none.
func EndingAt(at time.Duration, end *ledger.End) Ending {
	at = at.Round(100 * time.Millisecond)
	switch {
	case end == nil:
		const format = "This ledger was cut short after %v: the run was killed, or is still going."
		return Ending{CutShort, fmt.Sprintf(format, at)}
	// An older ledger has this error for a run that was abandoned on request.
	case end.Error != "" && end.Error != context.Canceled.Error():
		sentence := fmt.Sprintf("The run failed after %v: %s.", at, strings.TrimSuffix(end.Error, "."))
		if end.Interrupted {
			sentence += " It had been told to stop, as by Ctrl-C."
		}
		return Ending{Failed, sentence}
	case end.Error != "" || end.Interrupted:
		const format = "The run was interrupted after %v: it was told to stop, as by Ctrl-C, before its input ended."
		return Ending{Interrupted, fmt.Sprintf(format, at)}
	}
	return Ending{Status: Finished}
}

// EndingOf is EndingAt for a whole run.
func EndingOf(s *ledger.Summary) Ending {
	if s.CutShort {
		return EndingAt(s.Duration.Duration(), nil)
	}
	return EndingAt(s.Duration.Duration(), &ledger.End{Interrupted: s.Interrupted, Error: s.Error})
}

// Lacking says in two words what a run is without while a part is away.
func Lacking(part ledger.Part) string {
	if part == ledger.PartInput {
		return "no audio"
	}
	return "no connection"
}

// Alarms returns a line for each part that is away now.
func Alarms(outages []ledger.Outage) []string {
	var lines []string
	for _, o := range outages {
		if o.End == nil {
			seconds := int(o.Length / 1000)
			line := fmt.Sprintf("%s for %d s: %s", strings.ToUpper(Lacking(o.Part)), seconds, o.Cause)
			lines = append(lines, ledger.OfInput(o.Input, line))
		}
	}
	return lines
}
