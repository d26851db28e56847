package web

import (
	"testing"

	"captions/internal/subtitle"
	"captions/ledger"
)

func TestTheOperatorIsToldWhichInput(t *testing.T) {
	var s status
	talk := &ledger.Talk{Inputs: []ledger.TalkInput{{Name: "Host"}, {Name: "Call"}}}
	for _, e := range []ledger.Event{
		{Type: ledger.TypeHeader, Header: &ledger.Header{Input: ledger.Input{Name: "USB"}, Talk: talk}},
		{Type: ledger.TypeNote, Note: &ledger.Note{Text: "Heard German"}},
	} {
		s.add(&subtitle.Update{Update: ledger.Update{Event: e, Input: "Call"}})
	}
	if s.Input != "Host, Call" || len(s.Notices) != 1 || s.Notices[0].Text != "Call: Heard German" {
		t.Errorf("inputs %q, notices %v", s.Input, s.Notices)
	}
}
