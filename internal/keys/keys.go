// Package keys lets an operator pause and edit the captions from the terminal that shows them.
package keys

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/rivo/uniseg"
	"golang.org/x/text/width"

	"captions/internal/plain"
	"captions/ledger"
)

// linesKept is how far back the arrow keys reach.
const linesKept = 200

// Keys turns what is typed into edits. Set its fields before the first call.
type Keys struct {
	Apply func(ledger.Edit) error
	// Prompt shows a line under the captions, with the cursor at a column unless that is negative.
	Prompt  func(text string, cursor int)
	Columns func() int
	// Refused is told why an edit was not made.
	Refused func(error)

	// typing orders the calls of Write. Unlike mu it is held while an edit waits for the run.
	typing sync.Mutex
	unread []byte

	mu     sync.Mutex
	paused bool
	lines  []choice
	// speakers has the one who spoke last at its end.
	speakers []string
	names    map[string]string
	// open is nil unless something is being typed.
	open  *question
	shown string
}

// A choice is a line or a speaker: the edit that would leave it as it is.
type choice = ledger.Edit

// A question asks for the rest of an edit. Its choices are those of its start, so new captions move nothing.
type question struct {
	kind    ledger.EditKind
	choices []choice
	chosen  int
	field
}

// Follow takes the run's next update.
func (k *Keys) Follow(u *ledger.Update) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.names = u.Names
	if e := u.Event.Edit; e != nil && (e.Kind == ledger.EditPause || e.Kind == ledger.EditResume) {
		k.paused = e.Kind == ledger.EditPause
	}
	if c := u.Caption; c != nil && c.Final && c.Track == "" {
		if i := slices.IndexFunc(k.lines, func(l choice) bool { return l.Utterance == c.Utterance }); i >= 0 {
			k.lines[i].Text = c.Text
		} else if !c.Edited {
			k.lines = append(k.lines[max(0, len(k.lines)-linesKept):], choice{Utterance: c.Utterance, Text: c.Text})
		}
		if c.Speaker != "" && !c.Edited {
			k.speakers = append(slices.DeleteFunc(k.speakers, func(s string) bool { return s == c.Speaker }), c.Speaker)
		}
	}
	if k.open == nil && k.hint() != k.shown {
		k.draw()
	}
}

// Write takes what was typed.
func (k *Keys) Write(typed []byte) (int, error) {
	k.typing.Lock()
	defer k.typing.Unlock()
	for k.unread = append(k.unread, typed...); len(k.unread) > 0; {
		pressed, n := decode(k.unread)
		if n == 0 {
			break
		}
		k.unread = k.unread[n:]
		k.act(pressed)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.draw()
	return len(typed), nil
}

func (k *Keys) act(pressed key) {
	k.mu.Lock()
	edit, err := k.press(pressed)
	k.mu.Unlock()
	if edit != nil {
		err = k.Apply(*edit)
	}
	if err != nil {
		k.Refused(err) // what was typed stays, to be mended
	} else if edit != nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.open = nil
		k.paused = edit.Kind == ledger.EditPause || k.paused && edit.Kind != ledger.EditResume
	}
}

// press returns the edit that a key completes, if any.
func (k *Keys) press(pressed key) (*ledger.Edit, error) {
	q := k.open
	switch {
	case q == nil:
		return k.command(pressed)
	case pressed == escape, pressed == enter && q.kind == ledger.EditTerm && strings.TrimSpace(q.text()) == "":
		k.open = nil
	case pressed == enter:
		edit := q.choices[q.chosen]
		edit.Kind, edit.Text = q.kind, q.text()
		return &edit, nil
	case pressed == up && q.chosen > 0:
		q.choose(q.chosen - 1)
	case pressed == down && q.chosen < len(q.choices)-1:
		q.choose(q.chosen + 1)
	case q.kind != ledger.EditRemove:
		q.press(pressed)
	}
	return nil, nil
}

func (k *Keys) command(pressed key) (*ledger.Edit, error) {
	// Caps Lock or a Chinese input method may be on.
	switch letter := width.Narrow.String(string(unicode.ToLower(rune(pressed)))); letter {
	case "p":
		if k.paused {
			return &ledger.Edit{Kind: ledger.EditResume}, nil
		}
		return &ledger.Edit{Kind: ledger.EditPause}, nil
	case "c":
		return &ledger.Edit{Kind: ledger.EditClear}, nil
	case "t":
		k.ask(ledger.EditTerm, []choice{{}})
	case "e", "d":
		lines := slices.DeleteFunc(slices.Clone(k.lines), func(l choice) bool { return l.Text == "" })
		if len(lines) == 0 {
			return nil, errors.New("no line is finished yet")
		}
		k.ask(map[string]ledger.EditKind{"e": ledger.EditCorrect, "d": ledger.EditRemove}[letter], lines)
	case "n":
		if len(k.speakers) == 0 {
			return nil, errors.New("there is no speaker to name yet; --speakers auto tells voices apart")
		}
		var speakers []choice
		for _, label := range k.speakers {
			speakers = append(speakers, choice{Speaker: label, Text: k.names[label]})
		}
		k.ask(ledger.EditName, speakers)
	}
	return nil, nil
}

func (k *Keys) ask(kind ledger.EditKind, choices []choice) {
	k.open = &question{kind: kind, choices: choices}
	k.open.choose(len(choices) - 1)
}

func (q *question) choose(i int) {
	q.chosen, q.field = i, field{before: q.choices[i].Text}
	if q.kind == ledger.EditRemove {
		q.moveTo(0)
	}
}

func (q *question) label() (what, help string) {
	switch q.kind {
	case ledger.EditCorrect:
		return "edit", " (↑↓ line, Esc)"
	case ledger.EditRemove:
		return "Enter deletes", " (↑↓ line, Esc)"
	case ledger.EditName:
		return "name of " + plain.Line(q.choices[q.chosen].Speaker), " (↑↓ speaker, Esc)"
	}
	return "term", " (a name, or heard => written)"
}

func (k *Keys) hint() string {
	hint := "keys: p pause"
	if k.paused {
		hint = "keys: p resume"
	}
	hint += " · c clear · e edit · d delete · t term"
	if len(k.speakers) > 0 {
		hint += " · n name"
	}
	return hint
}

func (k *Keys) draw() {
	if k.open == nil {
		k.shown = k.hint()
		k.Prompt(k.shown, -1)
		return
	}
	columns := k.Columns() - 1
	label, help := k.open.label()
	if 2*uniseg.StringWidth(label+help) < columns {
		label += help
	}
	label += ": "
	used := uniseg.StringWidth(label)
	text, cursor := k.open.view(columns - used)
	k.Prompt(label+text, used+cursor)
}
