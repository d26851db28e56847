package pipeline

import (
	"slices"
	"time"

	"captions/internal/finetime"
	"captions/internal/speaker"
	"captions/ledger"
)

// speakers gives every final of a transcript one voice.
type speakers struct {
	// label is Config.Speakers.
	label func(final ledger.Text, end ledger.Micros) []ledger.Text
	// given means that the connection's server labels voices itself.
	given bool
	// labelled is when the last labels were ready. No later text can have been shown before then.
	labelled time.Time
	// head is the text that was cut from the front of the last final, and rest what kept its number.
	head string
	rest ledger.Text
}

// trim takes out of a reopened utterance the words that have become finals of their own.
func (s *speakers) trim(text ledger.Text) ledger.Text {
	if s.head == "" || text.Utterance != s.rest.Utterance {
		return text
	}
	text = speaker.Without(text, s.head)
	text.Start = s.rest.Start
	return text
}

// cut returns a final for each change of speaker, numbered from the final's own number on. If the
// following numbers are not free, it leaves the final whole, for whoever said most of it.
func (s *speakers) cut(final ledger.Text, end ledger.Micros, free bool) []ledger.Text {
	if final.Text == "" {
		return []ledger.Text{final}
	}
	finals := speaker.AsGiven(final)
	switch {
	case finals != nil:
		s.given = true
	case s.given || s.label == nil: // our labels must not be mixed with the server's
		return []ledger.Text{final}
	default:
		finals = s.label(final, end)
		s.labelled = finetime.Now()
	}
	if !free {
		final.Speaker = slices.MaxFunc(finals, func(a, b ledger.Text) int { return len(a.Text) - len(b.Text) }).Speaker
		return []ledger.Text{final}
	}
	if final.Utterance != s.rest.Utterance {
		s.head = ""
	}
	for i := range finals {
		finals[i].Utterance += i
		if i > 0 {
			s.head += finals[i-1].Text
		}
	}
	s.rest = finals[len(finals)-1]
	return finals
}
