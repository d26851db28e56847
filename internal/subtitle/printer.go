package subtitle

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"captions/ledger"
)

// A printed remembers the last final, for outputs that cannot take text back.
type printed struct {
	utterance int
	text      string
}

// news returns what a final adds: all of it, unless it only continues a reopened utterance.
func (p *printed) news(u *Update) string {
	c := u.Caption
	if c == nil || c.Track != "" || !c.Final || c.Text == "" {
		return ""
	}
	before := *p
	*p = printed{c.Utterance, c.Text}
	if before.utterance != p.utterance || before.text == "" {
		return p.text
	}
	old, all := words(before.text), words(p.text)
	if commonWords(old, all) < len(old) {
		return p.text
	}
	return join(all[len(old):])
}

// Finals prints the bare text of each final, one a line.
type Finals struct {
	Out  io.Writer
	last printed
}

// Show implements Output.
func (f *Finals) Show(u *Update) (err error) {
	if text := f.last.news(u); text != "" {
		_, err = fmt.Fprintln(f.Out, text)
	}
	return err
}

// JSON prints each partial and final as the server gave it, one object a line.
type JSON struct{ Out io.Writer }

type textEvent struct {
	Type      ledger.Type   `json:"type"`
	Text      string        `json:"text"`
	Utterance int           `json:"utterance"`
	Time      ledger.Millis `json:"t_ms"`
	Language  string        `json:"language,omitempty"`
	Words     []timedWord   `json:"words,omitempty"`
}

// A timedWord is a word of a text, and its place in the audio.
type timedWord struct {
	Text string `json:"text"`
	ledger.Span
}

// Show implements Output.
func (j JSON) Show(u *Update) error {
	e := &u.Event
	if e.Text == nil {
		return nil
	}
	line := textEvent{e.Type, e.Text.Text, e.Text.Utterance, e.T.Millis(), e.Text.Language, nil}
	for _, w := range e.Text.Words.All() {
		said := ledger.Span{Start: w.Start.Millis(), End: w.End.Millis()}
		line.Words = append(line.Words, timedWord{strings.TrimSpace(w.Text), said})
	}
	if line.Text == "" {
		line.Type = ledger.TypePartial // it clears the partial, and is no utterance
	}
	return json.NewEncoder(j.Out).Encode(line)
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
