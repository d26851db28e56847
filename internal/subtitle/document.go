package subtitle

import (
	"maps"
	"slices"

	"captions/ledger"
)

// keptStates is how many utterances back a change may lie before a document is made again from its start.
const keptStates = 64

// A document renders one track of a talk in one format, and follows its changes.
type document struct {
	format, track string
	layout        Layout
	talk          *Talk
	// seen counts the talk's changes that are in it, and names are those that it was made with.
	seen  int
	names map[string]string

	// pieces holds its utterances in order of time, and has their numbers.
	pieces []*ledger.Utterance
	has    map[int]bool
	// settled is the text that only an edit or a late final changes.
	settled []byte
	state   documentState
	// before holds the state before each of the last pieces.
	before []documentState
}

type documentState struct {
	cues cueMaker
	// count is the number of settled cues, and length that of their text.
	count, length int
}

func newDocument(talk *Talk, format, track string, layout Layout) *document {
	d := &document{format: format, track: track, layout: layout, talk: talk, has: map[int]bool{}}
	d.restart()
	return d
}

func (d *document) restart() {
	d.settled, d.before = nil, nil
	if d.format == VTT {
		d.settled = []byte("WEBVTT\n\n")
	}
	d.state = documentState{cues: cueMaker{layout: d.layout, whole: d.format == Text}, length: len(d.settled)}
	switch d.format {
	case SRT:
		d.state.cues.mark = func(before, speaker string) string { return subtitleMark(d.names, before, speaker) }
	case Text:
		d.state.cues.mark = func(before, speaker string) string { return transcriptMark(d.names, before, speaker) }
	}
}

// stale reports whether the talk may have changed since the last update.
func (d *document) stale() bool {
	return d.seen < len(d.talk.changes) || !maps.Equal(d.names, d.talk.names)
}

// news returns the track's utterances that have changed.
func (d *document) news() []*ledger.Utterance {
	var changed []*ledger.Utterance
	for _, c := range d.talk.changes[d.seen:] {
		if c.track != d.track {
			continue
		}
		if u := d.talk.spoken(c.track, c.utterance); u != nil {
			changed = append(changed, u)
		}
	}
	d.seen = len(d.talk.changes)
	return changed
}

// update catches up with the talk, and returns how much of the settled text is as it was.
func (d *document) update() (unchanged int) {
	done := len(d.pieces)
	from := done
	for _, u := range d.news() {
		from = min(from, d.place(u))
	}
	switch back := done - from; {
	case back > len(d.before) || !maps.Equal(d.names, d.talk.names):
		from, d.names = 0, d.talk.names
		d.restart()
	case back > 0:
		kept := len(d.before) - back
		d.state, d.before = d.before[kept], d.before[:kept]
		d.settled = d.settled[:d.state.length]
	}
	unchanged = len(d.settled)
	for _, u := range d.pieces[from:] {
		d.before = append(d.before[max(0, len(d.before)+1-keptStates):], d.state)
		d.add(u)
	}
	return unchanged
}

// place puts u among the pieces, in place of an earlier text of it, and returns the first position that changed.
func (d *document) place(u *ledger.Utterance) int {
	old := len(d.pieces)
	if d.has[u.Number] {
		for old--; d.pieces[old].Number != u.Number; {
			old--
		}
		d.pieces = slices.Delete(d.pieces, old, old+1)
	}
	if d.has[u.Number] = clean(u.Text) != ""; !d.has[u.Number] {
		return old
	}
	i := len(d.pieces)
	for i > 0 && follows(d.pieces[i-1], u) {
		i--
	}
	d.pieces = slices.Insert(d.pieces, i, u)
	return min(old, i)
}

// follows reports whether a was said after b.
func follows(a, b *ledger.Utterance) bool {
	if a.Input == b.Input || a.Audio.Start == b.Audio.Start {
		return a.Number > b.Number
	}
	return a.Audio.Start > b.Audio.Start
}

// extend is update for a reader that cannot take text back: of what it has, only the last utterance can change.
func (d *document) extend() {
	d.names = d.talk.names
	for _, u := range d.news() {
		if !d.has[u.Number] || u.Number == d.state.cues.number {
			d.has[u.Number] = true
			d.add(u)
		}
	}
}

func (d *document) add(u *ledger.Utterance) {
	d.settled, d.state.count = d.render(d.settled, d.state.cues.add(u))
	d.state.length = len(d.settled)
}

// tail appends to out the rest of the document, which later utterances may change.
func (d *document) tail(out []byte) []byte {
	out, _ = d.render(out, d.state.cues.pending())
	return out
}
