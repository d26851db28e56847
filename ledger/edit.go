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
	// names is replaced, never changed, since updates share it.
	names map[string]string
}

func (f *edits) add(e Event) {
	if e.Type != TypeEdit {
		return
	}
	switch edit := e.Edit; edit.Kind {
	case EditPause, EditResume:
		f.paused = edit.Kind == EditPause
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
