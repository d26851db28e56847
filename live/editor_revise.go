package live

import (
	"cmp"
	"slices"
	"time"

	"captions/internal/glossary"
	"captions/ledger"
)

const (
	// longestBreath is the pause between two finals that a phrase of the glossary may cross.
	longestBreath = 2 * time.Second
	// linesOnScreen is how many finals a new term reaches back.
	linesOnScreen = 3
)

// A phrase follows the latest finals for as long as an entry of the glossary may cross from them into the
// next. They are shown meanwhile, and edited if it does: holding their words back would delay every reader.
type phrase struct {
	crossing []*line
	// settled is how many of them only a reopened final can still change.
	settled int
	// following is the utterance after them, once it has a partial.
	following *int
}

// revise is pipeline.Config.Revise.
func (ed *editor) revise(e ledger.Event) []ledger.Event {
	<-ed.attached // so that whoever has seen the header can edit
	ed.mu.Lock()
	defer ed.mu.Unlock()
	switch {
	case e.Text != nil:
		return ed.reviseText(e)
	case e.Edit != nil:
		return ed.carryOut(e)
	case e.Translation != nil && !e.Translation.Verbatim && e.Translation.Error == "":
		translation := *e.Translation
		written, _ := ed.glossary.Rewrite(translation.Text)
		translation.Text, e.Translation = written[0], &translation
	}
	return []ledger.Event{e}
}

// reviseText returns a text with its written form, after any edits that it causes in the finals before it.
func (ed *editor) reviseText(e ledger.Event) (events []ledger.Event) {
	text, final := *e.Text, e.Type == ledger.TypeFinal
	if !final {
		ed.following = cmp.Or(ed.following, &text.Utterance)
	}
	var written []string
	if !final && *ed.following != text.Utterance {
		written, _ = ed.glossary.Rewrite(text.Text)
	} else {
		events, written = ed.cross(e)
	}
	if shown := written[len(written)-1]; shown != text.Text {
		text.Written = &shown
	}
	if final {
		ed.keep(&line{e.Text, written[len(written)-1]})
	}
	e.Text = &text
	return append(events, e)
}

// cross rewrites a text together with the finals that lead into it. The last of written is its own.
func (ed *editor) cross(e ledger.Event) (edits []ledger.Event, written []string) {
	if last := len(ed.crossing) - 1; last >= 0 && ed.crossing[last].heard.Utterance == e.Text.Utterance {
		ed.crossing = ed.crossing[:last] // it was reopened
	} else {
		ed.crossing = ed.crossing[ed.settled:]
	}
	var heard []string
	for _, l := range ed.crossing {
		heard = append(heard, l.heard.Text)
	}
	before := ed.crossing
	if len(before) > 0 && !leadsInto(before[len(before)-1].heard, e.Text) {
		written, _ = ed.glossary.Rewrite(heard...) // a partial may have seemed to follow them
		heard = nil
		if e.Type == ledger.TypeFinal {
			ed.crossing = nil
		}
	}
	rest, settled := ed.glossary.Rewrite(append(heard, e.Text.Text)...)
	written = append(written, rest...)
	for i, l := range before {
		edits = l.change(edits, e.T, written[i])
	}
	if ed.settled = 0; e.Type == ledger.TypeFinal {
		ed.settled = settled
	}
	return edits, written
}

func leadsInto(a, b *ledger.Text) bool {
	otherVoice := a.Speaker != "" && b.Speaker != "" && a.Speaker != b.Speaker
	apart := a.End != nil && b.Start != nil && (*b.Start-*a.End).Duration() > longestBreath
	return b.Text != "" && !otherVoice && !apart
}

func (ed *editor) keep(l *line) {
	ed.crossing, ed.following = append(ed.crossing, l), nil
	if last := len(ed.lines) - 1; last >= 0 && ed.lines[last].heard.Utterance == l.heard.Utterance {
		ed.lines = ed.lines[:last]
	}
	if ed.control != nil && l.heard.Text != "" {
		ed.lines = append(ed.lines[max(0, len(ed.lines)+1-editableLines):], l)
	}
}

// change appends the glossary's edit of the line, if it has one.
func (l *line) change(edits []ledger.Event, at ledger.Micros, text string) []ledger.Event {
	if text == l.shown {
		return edits
	}
	l.shown = text
	edit := &ledger.Edit{Kind: ledger.EditGlossary, Utterance: l.heard.Utterance, Text: text}
	edit.Line = l.heard.Reworded(text)
	return append(edits, ledger.Event{Type: ledger.TypeEdit, T: at, Edit: edit})
}

// carryOut returns an edit that apply has accepted, and what follows from it.
func (ed *editor) carryOut(e ledger.Event) []ledger.Event {
	edit := *e.Edit
	e.Edit = &edit
	events := []ledger.Event{e}
	switch edit.Kind {
	case ledger.EditCorrect, ledger.EditRemove:
		if l := ed.find(edit.Utterance); l != nil {
			l.shown, edit.Line = edit.Text, l.heard.Reworded(edit.Text)
			if slices.Contains(ed.crossing, l) { // the operator has the last word
				ed.crossing, ed.settled = nil, 0
			}
		}
	case ledger.EditTerm:
		term, _ := glossary.Parse(edit.Text) // apply has checked it
		for _, l := range ed.lines[max(0, len(ed.lines)-linesOnScreen):] {
			written, _ := term.Rewrite(l.shown)
			events = l.change(events, e.T, written[0])
		}
	}
	return events
}
