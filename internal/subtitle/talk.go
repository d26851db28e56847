package subtitle

import (
	"cmp"
	"maps"
	"slices"

	"captions/ledger"
)

// An Entry is a final of one track, as it now stands.
type Entry struct {
	Utterance int `json:"utterance"`
	// Text is blank once the final is removed.
	Text string `json:"text"`
	// Speaker is the voice's label, if it has one. Talk.Name says what to call it.
	Speaker  string `json:"speaker,omitempty"`
	Language string `json:"language,omitempty"`
	RTL      bool   `json:"rtl,omitempty"`
	// Continues means that the next entry belongs on its line, if the same voice says it.
	Continues bool `json:"continues,omitempty"`
	Edited    bool `json:"edited,omitempty"`
	// Verbatim means that it repeats the original, which was in the track's language.
	Verbatim bool `json:"verbatim,omitempty"`
	// Revision is the talk's when the entry last changed.
	Revision int `json:"revision"`
}

// A Talk holds all the finals of a run so far, with edits applied. The zero value is empty. It does no locking.
type Talk struct {
	revision int
	// tracks holds each track's records, in order of utterance.
	tracks map[string][]*record
	names  map[string]string
	// changes lists the records whose cues have changed, for documents to follow.
	changes []change
}

type record struct {
	Entry
	// A record of the original has said once it is timed. One of another track has translation, if an event gave it.
	said        *ledger.Utterance
	translation *ledger.Translation
}

type change struct {
	track     string
	utterance int
}

// TalkOf returns the talk of a stored run.
func TalkOf(run *ledger.Run) *Talk {
	t := &Talk{names: map[string]string{}}
	t.list(run.Header.Tracks)
	var all []ledger.Utterance
	for _, input := range run.Inputs() {
		all = append(all, input.Utterances...)
		maps.Copy(t.names, input.Names)
	}
	slices.SortStableFunc(all, func(a, b ledger.Utterance) int { return a.Number - b.Number })
	for _, u := range all {
		t.time(u.AsWritten())
	}
	for _, input := range run.Inputs() {
		for i := range input.Translations {
			translation := &input.Translations[i].Translation
			t.set(translation.Caption(), translation)
		}
	}
	return t
}

// Add takes the run's next update.
func (t *Talk) Add(u *ledger.Update) {
	if h := u.Event.Header; h != nil {
		t.list(h.Tracks)
	}
	if edits(&u.Event, ledger.EditName) {
		t.names = u.Names
		t.revision++
	}
	if c := u.Caption; c != nil && c.Final {
		t.set(c, u.Event.Translation)
	}
	for i := range u.Timed {
		t.time(u.Timed[i].AsWritten())
	}
}

func (t *Talk) list(tracks []string) {
	if t.tracks == nil {
		t.tracks = map[string][]*record{}
	}
	for _, track := range tracks {
		t.tracks[track] = slices.Clip(t.tracks[track])
	}
}

// from returns the records of a track from that of an utterance on.
func (t *Talk) from(track string, utterance int) []*record {
	i, _ := slices.BinarySearchFunc(t.tracks[track], utterance, func(r *record, n int) int { return r.Utterance - n })
	return t.tracks[track][i:]
}

// record finds that of an utterance, or adds a blank one.
func (t *Talk) record(track string, utterance int) *record {
	rest := t.from(track, utterance)
	if len(rest) > 0 && rest[0].Utterance == utterance {
		return rest[0]
	}
	t.list(nil)
	r := &record{Entry: Entry{Utterance: utterance}}
	t.tracks[track] = slices.Insert(t.tracks[track], len(t.tracks[track])-len(rest), r)
	return r
}

func (t *Talk) set(c *ledger.Caption, translation *ledger.Translation) {
	text := clean(c.Text)
	if text == "" && c.Track == "" && !c.Edited {
		return // it only takes back a partial
	}
	r := t.record(c.Track, c.Utterance)
	t.revise(r, Entry{
		Text: text, Speaker: c.Speaker, Language: c.Language, Continues: c.Continues,
		Edited:   c.Edited || translation != nil && translation.Revised,
		Verbatim: translation != nil && translation.Verbatim,
	})
	switch {
	case c.Track != "":
		r.translation = translation
	case c.Edited && r.said != nil:
		r.said = new(r.said.Reworded(text))
	default:
		return // its times are still to come
	}
	t.changes = append(t.changes, change{c.Track, c.Utterance})
}

func (t *Talk) revise(r *record, e Entry) {
	t.revision++
	e.Utterance, e.RTL, e.Revision = r.Utterance, RightToLeft(e.Language, e.Text), t.revision
	r.Entry = e
}

// time places an utterance in the audio, and with it its translations.
func (t *Talk) time(u ledger.Utterance) {
	// The waits would be most of a long talk's memory.
	u.First, u.Final, u.Words = nil, nil, slices.Clone(u.Words)
	for i := range u.Words {
		u.Words[i].Shown, u.Words[i].Stable, u.Words[i].Final = nil, nil, nil
	}
	r := t.record("", u.Number)
	if r.said = &u; r.Revision == 0 {
		t.revise(r, Entry{Text: clean(u.Text), Speaker: u.Speaker, Language: u.Language})
	}
	for track := range t.tracks {
		for _, r := range t.from(track, u.Number) {
			if r.first() <= u.Number {
				t.changes = append(t.changes, change{track, r.Utterance})
			}
			if track == "" {
				break
			}
		}
	}
}

// first returns the first utterance that r covers.
func (r *record) first() int {
	if r.translation == nil {
		return r.Utterance
	}
	return r.translation.First
}

// spoken returns the text of a track for an utterance, with its place in the audio. It is nil while that is unknown.
func (t *Talk) spoken(track string, utterance int) *ledger.Utterance {
	r := t.record(track, utterance)
	if track == "" {
		return r.said
	}
	u := &ledger.Utterance{Number: utterance, Text: r.Text, Language: r.Language, Speaker: r.Speaker}
	if r.translation != nil {
		u.Audio = ledger.Span{Start: r.translation.Start.Millis(), End: r.translation.End.Millis()}
	}
	last := t.from("", utterance)
	if len(last) == 0 || last[0].Utterance != utterance || last[0].said == nil {
		if r.translation == nil {
			return nil
		}
		u.Speech = []ledger.Span{u.Audio}
		return u
	}
	u.Input, u.Speaker, u.Audio = last[0].said.Input, cmp.Or(last[0].said.Speaker, u.Speaker), last[0].said.Audio
	for _, original := range t.from("", r.first()) {
		if original.Utterance > utterance {
			break
		}
		if said := original.said; said != nil && said.Input == u.Input {
			u.Audio.Start, u.Speech = min(u.Audio.Start, said.Audio.Start), appendSpeech(u.Speech, said)
			if r.Verbatim {
				u.Words = append(u.Words, said.Words...)
			}
		}
	}
	return u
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
	for _, r := range t.tracks[track] {
		if r.Revision > since {
			changed = append(changed, r.Entry)
		}
	}
	return changed
}

// Name returns what readers are to call the voice with a label.
func (t *Talk) Name(speaker string) string { return SpeakerName(t.names, speaker) }
