package ledger

import "time"

// An Update is an event, and what the run looks like after it. Every output of
// a run shares the same values, so none may change them.
type Update struct {
	Event Event
	// Timed holds the utterances that this event allowed to be timed. One with
	// the number of its predecessor replaces it.
	Timed []Utterance
	// Position is the end of the audio captured.
	Position time.Duration
	// Lag is nil when the server's share is unknown; see Analysis.Lag.
	Lag *Millis
	// Alarms holds the diagnoses that hold now.
	Alarms []Diagnosis
}

// Update is Add for a caller that shows the run as it goes.
func (a *Analysis) Update(e Event) Update {
	timed := a.Add(e)
	return Update{Event: e, Timed: timed, Position: a.timeline.heard().Duration(), Lag: a.Lag(), Alarms: a.Alarms()}
}
