package export

import (
	"cmp"

	"captions/ledger"
)

// edits holds what was changed after it came, so that a trace, which is handed round, has no word that was taken back.
type edits struct {
	lines map[lineID]string
}

// A lineID has no track for the original.
type lineID struct {
	track     string
	utterance int
}

// add is for ledger.ReadFile.
func (d *edits) add(e ledger.Event) bool {
	if d.lines == nil {
		d.lines = map[lineID]string{}
	}
	if t := e.Translation; t != nil && t.Revised {
		d.lines[lineID{t.Track, t.Last}] = t.Shown()
	} else if e.Edit != nil && e.Edit.Line != nil {
		d.lines[lineID{"", e.Edit.Line.Utterance}] = e.Edit.Line.Text
	} else if e.Type == ledger.TypeFinal {
		if id := (lineID{"", e.Text.Utterance}); d.has(id) { // it was reopened
			d.lines[id] = *cmp.Or(e.Text.Written, &e.Text.Text)
		}
	}
	return true
}

func (d *edits) has(id lineID) bool {
	_, ok := d.lines[id]
	return ok
}

// text returns that of a partial, a final or a translation, as it stands at the end of the run.
func (d *edits) text(e ledger.Event) string {
	var id lineID
	var text string
	if t := e.Translation; t != nil {
		id, text = lineID{t.Track, t.Last}, t.Shown()
	} else {
		id, text = lineID{"", e.Text.Utterance}, *cmp.Or(e.Text.Written, &e.Text.Text)
	}
	switch {
	case e.Type == ledger.TypePartial && len(d.lines) > 0:
		return "" // a partial runs on into later lines, so any may hold the words
	case d.has(id):
		return d.lines[id]
	}
	return text
}
