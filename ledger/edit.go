package ledger

import "maps"

// An EditKind says what an Edit does, and which of its fields are set.
type EditKind string

// The kinds of edit.
const (
	EditPause   EditKind = "pause"
	EditResume  EditKind = "resume"
	EditClear   EditKind = "clear"   // empties the screen; transcripts and subtitle files keep their lines
	EditCorrect EditKind = "correct" // Utterance, and its whole new Text
	EditRemove  EditKind = "remove"  // Utterance
	EditName    EditKind = "name"    // Speaker, and the name as Text; a blank one takes the name back
	EditTerm    EditKind = "term"    // Text is a line of a glossary: a name, or "heard => written"
	// EditGlossary is the run's own: the glossary has changed a line that was already final.
	EditGlossary EditKind = "glossary"
)

// An Edit is something that the operator did. It changes what viewers see, and no figure.
type Edit struct {
	Kind      EditKind `json:"kind"`
	Utterance int      `json:"utterance,omitempty"`
	// Speaker is a label, as in Detail.
	Speaker string `json:"speaker,omitempty"`
	Text    string `json:"text,omitempty"`

	// Line is set by the run: the final as a correction or a removal leaves it, with its
	// bounds and the times of its new words.
	Line *Text `json:"line,omitempty"`
}

// edits folds the edits of a run.
type edits struct {
	paused bool
	// turned is when the last pause began or ended, and pausedFor the length of those that have ended.
	turned, pausedFor Micros
	// written holds the lines that were changed after their final, by utterance.
	written map[int]string
	// names is replaced, never changed, since updates share it.
	names map[string]string
}

func (f *edits) add(e Event) {
	if e.Type == TypeFinal {
		delete(f.written, e.Text.Utterance) // a reopened one has words that the edit knew nothing of
	}
	if e.Type != TypeEdit {
		return
	}
	if line := e.Edit.Line; line != nil {
		if f.written == nil {
			f.written = map[int]string{}
		}
		f.written[line.Utterance] = line.Text
	}
	switch edit := e.Edit; edit.Kind {
	case EditPause, EditResume:
		f.pausedFor = f.pausedBy(e.T)
		f.paused, f.turned = edit.Kind == EditPause, e.T
	case EditName:
		names := map[string]string{}
		maps.Copy(names, f.names)
		names[edit.Speaker] = edit.Text
		if edit.Text == "" {
			delete(names, edit.Speaker)
		}
		f.names = names
	}
}

// pausedBy returns how long the run had been paused, in all, by a time.
func (f *edits) pausedBy(now Micros) Micros {
	if f.paused {
		return f.pausedFor + max(0, now-f.turned)
	}
	return f.pausedFor
}

// apply gives u the latest edit of its line.
func (f *edits) apply(u *Utterance) {
	if text, ok := f.written[u.Number]; ok {
		u.Written = &text
	}
}
