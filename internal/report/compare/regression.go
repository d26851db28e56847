package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"captions/experiments"
	"captions/experiments/stats"
	"captions/ledger"
)

func (p *Pair) regressions(tolerance *time.Duration) (found []string) {
	for _, f := range p.Figures {
		if !slices.Contains(felt, f.Metric) || p.otherEnds && slices.Contains(experiments.WordWaits, f.Metric) {
			continue
		}
		if why := f.regression(tolerance); why != "" {
			found = append(found, strings.TrimPrefix(p.Name+": ", ": ")+f.Metric+" "+why)
		}
	}
	return found
}

func (f Figure) isWait() bool { return !slices.Contains(ledger.ReadingMetricNames(), f.Metric) }

// regression says how a figure got worse, or returns "".
func (f Figure) regression(tolerance *time.Duration) string {
	switch {
	case f.A == nil, f.B == nil && !f.isWait():
		return ""
	case f.B == nil:
		return "is no longer observed"
	}
	untested := f.Change.Verdict == stats.TooFew
	var allowed ledger.Millis
	if tolerance != nil && f.isWait() {
		allowed = ledger.ToMicros(*tolerance).Millis()
	} else if untested {
		allowed = experiments.AllowedRise(f.Metric, *f.A)
	}
	format, limit := "%.1f ms", "%.0f ms"
	if f.Metric == ledger.Erasure {
		format, limit = "%.2f", "%.2f"
	}
	switch rise := ledger.Millis(f.Change.Shift); {
	case rise <= allowed:
	case untested:
		return fmt.Sprintf("rose by "+format+", over the tolerance of "+limit+" (too few runs for a test)", rise,
			allowed)
	case f.Change.Verdict == stats.Higher:
		return fmt.Sprintf("rose by "+format+" (p = %.3f)", rise, f.Change.P)
	}
	return ""
}

// Gate returns an error with a line for each regression. With nothing to go by, it does not pass either.
func (r *Result) Gate() error {
	if len(r.Regressions) > 0 {
		return errors.New("regression: " + strings.Join(r.Regressions, "\nregression: "))
	}
	timed := func(f Figure) bool { return f.A != nil && f.isWait() && slices.Contains(felt, f.Metric) }
	for _, pair := range r.Pairs {
		if slices.ContainsFunc(pair.Figures, timed) {
			return nil
		}
	}
	return fmt.Errorf("%s has no timed wait, so it cannot show a regression; use a real-time run with speech", r.A.ID)
}
