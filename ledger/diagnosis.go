package ledger

import (
	"fmt"
	"slices"
)

// A Diagnosis is something wrong with a run, and what to try.
type Diagnosis struct {
	Name     string  `json:"name"`
	Segment  Segment `json:"segment"`
	Evidence string  `json:"evidence"`
	Cause    string  `json:"cause"`
	Try      string  `json:"try"`
	// Input names the input that it is about, among several.
	Input string `json:"input,omitempty"`
	// At is when it first held.
	At Millis `json:"at_ms"`
}

// String returns the diagnosis as three short sentences.
func (d Diagnosis) String() string {
	return OfInput(d.Input, fmt.Sprintf("%s. Likely cause: %s. Try %s.", d.Evidence, d.Cause, d.Try))
}

// A check looks at the recent past, and returns nil if all is well.
type check func(a *Analysis) *Diagnosis

// checks has, for each group, the parts whose outages would fool it.
var checks = []struct {
	fooledBy []Part
	checks   []check
}{
	{[]Part{PartInput, PartProcess}, []check{
		fewCallbacks, gapsInMultiples, callbacksInPairs, overflows, wrongRate, digitalSilence, clipping, starvation,
	}},
	{[]Part{PartInput, PartServer, PartProcess}, []check{risingLag}},
	{nil, []check{
		sequenceGaps, slowFirstText, slowConvergence, longSilenceWait, contention,
		missedDeadline, throttling, stalled, speechUncaptioned,
	}},
}

// Alarms returns the diagnoses that hold now.
func (a *Analysis) Alarms() []Diagnosis {
	return append(outageAlarms(a.outages.current()), a.alarms...)
}

// diagnose renews the alarms, and keeps the first of each for the summary.
func (a *Analysis) diagnose() {
	a.alarms = a.alarms[:0]
	if !a.header.RealTime || a.edits.paused {
		return
	}
	var due []check
	for _, group := range checks {
		if !slices.ContainsFunc(group.fooledBy, func(part Part) bool { return a.outages.find(part) != nil }) {
			due = append(due, group.checks...)
		}
	}
	for _, check := range due {
		d := check(a)
		if d == nil {
			continue
		}
		d.Input = a.header.InputName()
		i := slices.IndexFunc(a.diagnoses, func(seen Diagnosis) bool { return seen.Name == d.Name && seen.Segment == d.Segment })
		if i < 0 {
			d.At = a.now.Millis()
			a.diagnoses = append(a.diagnoses, *d)
		} else {
			d.At = a.diagnoses[i].At
		}
		a.alarms = append(a.alarms, *d)
	}
}
