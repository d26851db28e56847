package subtitle

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"captions/ledger"
)

// A Turn is what one voice says without a break.
type Turn struct {
	// Speaker is the voice's label, if it has one. Talk.Name says what to call it.
	Speaker string `json:"speaker,omitempty"`
	Text    string `json:"text"`
}

// An Entry is a final of one track, as it now stands.
type Entry struct {
	Utterance int `json:"utterance"`
	// Turns is empty once the final is removed. It is never changed in place.
	Turns    []Turn `json:"turns"`
	Language string `json:"language,omitempty"`
	RTL      bool   `json:"rtl,omitempty"`
	// Continues means that the next entry belongs on its line, if the same voice says it.
	Continues bool `json:"continues,omitempty"`
	Edited    bool `json:"edited,omitempty"`
	// Revision is the talk's when the entry last changed.
	Revision int `json:"revision"`
}

// A Talk holds all the finals of a run so far, with edits applied. The zero value is empty. It does no locking.
type Talk struct {
	revision int
	// tracks holds each track's entries, in order of utterance.
	tracks map[string][]Entry
	names  map[string]string
	timed  []ledger.Utterance
}

// Add takes the run's next update.
func (t *Talk) Add(u *ledger.Update) {
	if c := u.Caption; c != nil && c.Final {
		t.set(c)
	}
	t.timed = append(t.timed, u.Timed...)
}

func (t *Talk) set(c *ledger.Caption) {
	entries, text := t.tracks[c.Track], clean(c.Text)
	i, found := slices.BinarySearchFunc(entries, c.Utterance, func(e Entry, n int) int { return e.Utterance - n })
	if !found && text == "" {
		return
	}
	if !found {
		entries = slices.Insert(entries, i, Entry{})
	}
	t.revision++
	entries[i] = Entry{
		Utterance: c.Utterance, Language: c.Language, RTL: RightToLeft(c.Language, text),
		Continues: c.Continues, Revision: t.revision,
	}
	if text != "" {
		entries[i].Turns = []Turn{{c.Speaker, text}}
	}
	if t.tracks == nil {
		t.tracks = map[string][]Entry{}
	}
	t.tracks[c.Track] = entries
}

// Revision grows with every change.
func (t *Talk) Revision() int { return t.revision }

// Tracks lists the tracks beside the original, which is "".
func (t *Talk) Tracks() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.tracks)), func(track string) bool { return track == "" })
}

// Entries returns those of a track that changed after a revision, in order of utterance. Revision 0 gives them all.
func (t *Talk) Entries(track string, since int) []Entry {
	var changed []Entry
	for _, e := range t.tracks[track] {
		if e.Revision > since {
			changed = append(changed, e)
		}
	}
	return changed
}

// Name returns what readers are to call the voice with a label.
func (t *Talk) Name(speaker string) string { return cmp.Or(t.names[speaker], speaker) }

// Write writes a track as SRT, VTT or Text.
func (t *Talk) Write(w io.Writer, format, _ string, layout Layout) error {
	return Export(w, format, &ledger.Run{Utterances: t.timed}, layout)
}
