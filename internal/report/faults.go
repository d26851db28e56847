package report

import (
	"fmt"

	"captions/internal/health"
	"captions/ledger"
)

// listedOutages keeps a run with many outages to one screen.
const listedOutages = 5

// Faults returns what a reader must know before any figure:
// that the run did not finish, its outages, and lines that were not translated.
func Faults(s *ledger.Summary) []string {
	var faults []string
	if ending := health.EndingOf(s); ending.Status != health.Finished {
		faults = append(faults, ending.Sentence)
	}
	for _, o := range s.Outages[:min(len(s.Outages), listedOutages)] {
		faults = append(faults, o.String()+".")
	}
	if len(s.Outages) > listedOutages {
		faults = append(faults, fmt.Sprintf("There were %d outages in all.", len(s.Outages)))
	}
	return append(faults, Untranslated(s)...)
}
