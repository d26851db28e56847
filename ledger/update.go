package ledger

import "time"

// An Update is an event, and what the run looks like after it. Every output of
// a run shares the same values, so none may change them.
type Update struct {
	Event Event
	// Input names the input that the event is of, among several.
	Input string
	// Caption is set with a partial or a final, and by a stage that adds a track.
	Caption *Caption
	// Timed holds the utterances that this event allowed to be timed. One with
	// the number of its predecessor replaces it.
	Timed []Utterance
	// Translated holds the translations that it allowed to be timed, each once.
	Translated []TimedTranslation
	// Position is the end of the audio captured.
	Position time.Duration
	// Lag is nil when the server's share is unknown; see Analysis.Lag.
	Lag *Millis
	// Alarms holds the diagnoses that hold now.
	Alarms []Diagnosis
	// Outages holds those that go on, with no End, and those whose captions are still catching up.
	Outages []Outage
	// Reading has the erasure, longest stall and uncaptioned speech so far, without its lists.
	Reading Reading
	// Stall is the speech that has passed since the last new text, and
	// EndedStall the longest stall that this event showed to have ended.
	Stall, EndedStall Millis
	// Lost and Disconnects are those of the Summary so far.
	Lost        Millis
	Disconnects int
	// Paused holds from a pause until its resume. The words said before it may still come.
	Paused bool
	// Names holds the names that speakers have been given, by label.
	Names map[string]string
}

// A Caption is the whole text of an utterance so far, as viewers are to see it.
// It replaces any earlier one of the same utterance and track, and a blank one
// takes that back. What the server said stays in the Event.
type Caption struct {
	Utterance int
	Text      string
	Final     bool
	// Continues marks a final that was cut while the speaker went on: the next utterance belongs on its line.
	Continues bool
	// Edited marks a final that corrects or removes an earlier one, which may lie far back. Its Event is the
	// Edit. It is no new speech, and closes no open partial.
	Edited   bool
	Language string
	// Input is as in Update. The utterance that continues this one is the next of the same input.
	Input string
	// Track is empty for the words as they were spoken, and else names another text of them.
	Track string
	Detail
}

// Update is Add for a caller that shows the run as it goes.
func (a *Analysis) Update(e Event) Update {
	a.stalls.ended = 0
	timed := a.Add(e)
	u := Update{Event: e, Timed: timed, Position: a.timeline.heard().Duration(), Lag: a.Lag(), Alarms: a.Alarms()}
	u.Stall, u.EndedStall = a.stalls.current.Speech, a.stalls.ended
	u.Outages, u.Reading = a.outages.current(), a.readingFigures()
	u.Lost, u.Disconnects = a.totals.lost.Millis(), a.totals.disconnects
	u.Paused, u.Names = a.edits.paused, a.edits.names
	u.Translated = a.translated.latest
	if e.Text != nil {
		u.Caption = e.Text.caption(e.Type == TypeFinal)
	} else if e.Edit != nil && e.Edit.Line != nil {
		u.Caption = e.Edit.Line.caption(true)
		u.Caption.Edited = true
	}
	if e.Translation != nil {
		u.Caption = e.Translation.Caption()
	}
	if u.Input = a.header.InputName(); u.Caption != nil {
		u.Caption.Input = u.Input
	}
	return u
}

func (t *Text) caption(final bool) *Caption {
	if t.Written != nil {
		t = t.Reworded(*t.Written)
	}
	return &Caption{
		Utterance: t.Utterance, Text: t.Text, Final: final, Continues: final && t.Reason == EndedByLength,
		Language: t.Language, Detail: t.Detail,
	}
}
