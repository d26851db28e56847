package ledger

// A Translation is a stretch of the talk, of one or more utterances by one speaker, in another
// language. A later one with the same Track and Last replaces it, and a blank one takes it back.
type Translation struct {
	// Track is the target's language code, one of the header's Tracks.
	Track string `json:"track"`
	// First and Last are the numbers of the stretch's first and last utterance.
	First   int    `json:"first"`
	Last    int    `json:"last"`
	Text    string `json:"text"`
	Speaker string `json:"speaker,omitempty"`
	// Start and End bound the stretch's audio.
	Start Micros `json:"start"`
	End   Micros `json:"end"`

	// Verbatim means that it was said in the track's language, so Text is the original.
	Verbatim bool `json:"verbatim,omitempty"`
	// Error says why it was not translated. Text is then the original.
	Error string `json:"error,omitempty"`
	// Revised means that it follows an edit of the original, and so has no wait.
	Revised bool `json:"revised,omitempty"`
	// Took is the translator's own time, which ends with the event.
	Took *Micros `json:"took,omitempty"`
}

// Untranslated stands before the original text on a track that has no translation of it.
const Untranslated = "[not translated] "

// Shown returns the text for the track's readers.
func (t *Translation) Shown() string {
	if t.Error != "" && t.Text != "" {
		return Untranslated + t.Text
	}
	return t.Text
}

// Caption returns the translation as a final of its last utterance, on its track.
func (t *Translation) Caption() *Caption {
	return &Caption{
		Utterance: t.Last, Text: t.Shown(), Final: true, Language: t.Track, Track: t.Track,
		Detail: Detail{Speaker: t.Speaker},
	}
}
