package subtitle

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"captions/ledger"
)

// A printed remembers the last final of a track, for outputs that cannot take text back.
type printed struct {
	utterance   int
	text, voice string
}

// news returns what a final adds: all of it, unless it only continues a reopened utterance.
// voice is the one that spoke before it.
func (p *printed) news(c *ledger.Caption) (voice, text string) {
	if !c.Final || c.Text == "" {
		return p.voice, ""
	}
	before := *p
	*p = printed{c.Utterance, c.Text, cmp.Or(c.Speaker, before.voice)}
	if before.utterance != p.utterance || before.text == "" {
		return before.voice, p.text
	}
	old, all := words(before.text), words(p.text)
	if commonWords(old, all) < len(old) {
		return before.voice, p.text
	}
	return before.voice, join(all[len(old):])
}

// leads reports whether a caption is the running text of an output that shows a track, or Both.
func leads(u *Update, track string) bool {
	c := u.Caption
	return c != nil && !u.Revises() && (c.Track == track || c.Track == "" && track == Both)
}

// aside returns the line that an update adds beside the running text: a translation, or word of an edit.
func aside(u *Update, track string) string {
	c := u.Caption
	if c == nil || !c.Final || leads(u, track) || c.Track != track && track != Both {
		return ""
	}
	mark := ""
	if c.Track != "" && track == Both {
		if t := u.Event.Translation; c.Text == "" || t != nil && t.Verbatim {
			return ""
		}
		mark = trackMark(c.Track)
	}
	switch {
	case !u.Revises():
		return mark + c.Text
	case c.Text == "":
		return "[a line was removed]"
	}
	return mark + "[corrected] " + c.Text
}

// Finals prints the bare text of each final, one a line.
type Finals struct {
	Out io.Writer
	// Track may be Both.
	Track string
	last  printed
}

// Show implements Output.
func (f *Finals) Show(u *Update) (err error) {
	line := aside(u, f.Track)
	if leads(u, f.Track) {
		if voice, text := f.last.news(u.Caption); text != "" {
			line = transcriptMark(u.Names, voice, u.Caption.Speaker) + text
		}
	}
	if line != "" {
		_, err = fmt.Fprintln(f.Out, line)
	}
	return err
}

// JSON prints each partial, final, translation and edit, one object a line. Partials are not held back for stability.
type JSON struct{ Out io.Writer }

type textEvent struct {
	Type      ledger.Type   `json:"type"`
	Text      string        `json:"text"`
	Utterance int           `json:"utterance"`
	Time      ledger.Millis `json:"t_ms"`
	Language  string        `json:"language,omitempty"`
	Words     []timedWord   `json:"words,omitempty"`
	Speaker   string        `json:"speaker,omitempty"`
	Name      string        `json:"name,omitempty"`
	Input     string        `json:"input,omitempty"`
}

// A timedWord is a word of a text, and its place in the audio.
type timedWord struct {
	Text string `json:"text"`
	ledger.Span
}

type translationEvent struct {
	textEvent
	Track string `json:"track"`
	First int    `json:"first_utterance"`
	ledger.Span
	Error string `json:"error,omitempty"`
}

type editEvent struct {
	Type      ledger.Type     `json:"type"`
	Kind      ledger.EditKind `json:"kind"`
	Time      ledger.Millis   `json:"t_ms"`
	Utterance *int            `json:"utterance,omitempty"`
	Text      *string         `json:"text,omitempty"`
	Speaker   string          `json:"speaker,omitempty"`
	Name      string          `json:"name,omitempty"`
}

// Show implements Output.
func (j JSON) Show(u *Update) error {
	e, c, out := &u.Event, u.Caption, json.NewEncoder(j.Out)
	if e.Edit != nil {
		line := editEvent{Type: e.Type, Kind: e.Edit.Kind, Time: e.T.Millis(), Speaker: e.Edit.Speaker}
		switch {
		case c != nil:
			line.Utterance, line.Text = &c.Utterance, &c.Text
		case edits(&u.Event, ledger.EditName):
			line.Name = e.Edit.Text
		case !edits(e, ledger.EditPause, ledger.EditResume, ledger.EditClear):
			return nil // a term may be a word to mask
		}
		return out.Encode(line)
	}
	if c == nil || e.Text == nil && e.Translation == nil {
		return nil
	}
	line := textEvent{
		Type: e.Type, Text: c.Text, Utterance: c.Utterance, Time: e.T.Millis(), Language: c.Language,
		Speaker: c.Speaker, Name: u.Names[c.Speaker], Input: c.Input,
	}
	if t := e.Translation; t != nil {
		said := ledger.Span{Start: t.Start.Millis(), End: t.End.Millis()}
		return out.Encode(translationEvent{line, t.Track, t.First, said, t.Error})
	}
	text := e.Text
	if text.Written != nil {
		text = text.Reworded(*text.Written)
	}
	line.Text = text.Text
	for _, w := range text.Words.All() {
		said := ledger.Span{Start: w.Start.Millis(), End: w.End.Millis()}
		line.Words = append(line.Words, timedWord{strings.TrimSpace(w.Text), said})
	}
	if line.Text == "" {
		line.Type = ledger.TypePartial // it clears the partial, and is no utterance
	}
	return out.Encode(line)
}

// commonWords counts the words that a and b start with, whatever their case and punctuation.
func commonWords(a, b []word) int {
	bare := func(w word) string {
		return strings.TrimFunc(w.text, func(r rune) bool { return r == ' ' || unicode.IsPunct(r) })
	}
	n := 0
	for n < min(len(a), len(b)) && strings.EqualFold(bare(a[n]), bare(b[n])) {
		n++
	}
	return n
}
