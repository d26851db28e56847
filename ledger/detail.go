package ledger

// Detail is what a recognizer may say of a text beyond its bounds. The engine,
// the wire, package asr and the ledger all embed it, so a field added here
// travels from a server to every output without being copied by hand.
type Detail struct {
	// Words is nil when the server gives no word times.
	Words *Words `json:"words,omitempty"`
	// Speaker labels the voice, if the server or the client tells voices apart. A final
	// in a ledger has one voice: the client cuts it where the speaker changes.
	Speaker string `json:"speaker,omitempty"`
	// Passes has the end of the audio of each pass that finished since the last
	// text, whether or not it found anything new. It is nil when the server does not tell.
	Passes *Positions `json:"passes,omitempty"`
}

// Positions are places in the audio, in order. Like Words, they are held by pointer.
type Positions []Micros

// A Word is a word of a text, and where in the audio it was said.
type Word struct {
	Text  string `json:"text"`
	Start Micros `json:"start"`
	End   Micros `json:"end"`
	// Speaker is the server's label for the voice of this word, if it has one.
	Speaker string `json:"speaker,omitempty"`
}

// Words are a text's words in order. They are held by pointer, which keeps the
// structs that embed a Detail comparable, and are never changed in place.
type Words []Word

// All returns the words; a nil w has none.
func (w *Words) All() []Word {
	if w == nil {
		return nil
	}
	return *w
}

// Moved returns d with its positions on another clock.
func (d Detail) Moved(move func(pos Micros, isEnd bool) Micros) Detail {
	if d.Passes != nil {
		passes := make(Positions, len(*d.Passes))
		for i, pos := range *d.Passes {
			passes[i] = move(pos, true)
		}
		d.Passes = &passes
	}
	if d.Words == nil {
		return d
	}
	moved := make(Words, len(*d.Words))
	for i, w := range *d.Words {
		w.End = move(w.End, true)
		w.Start = min(move(w.Start, false), w.End)
		moved[i] = w
	}
	d.Words = &moved
	return d
}
