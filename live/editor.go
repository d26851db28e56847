package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/rs/zerolog"

	"captions/internal/glossary"
	"captions/internal/pipeline"
	"captions/internal/plain"
	"captions/ledger"
)

const (
	// editableLines is some eight hours of talk. It keeps memory flat in a run that lasts for days.
	editableLines = 10_000
	// longestText and longestName are in characters.
	longestText, longestName = 2000, 60
)

// An editor applies the glossary and the operator's edits to one input. It stands before the
// fold, so the ledger holds both what was heard and what was written, and any reading of it agrees.
type editor struct {
	control *Control
	log     zerolog.Logger
	// file is nil without a glossary, and pause in a run that is not live.
	file  *glossary.File
	pause *pipeline.Pause
	// record is set before attached is closed.
	record   func(ledger.Event)
	attached chan struct{}

	mu       sync.Mutex
	glossary *glossary.Glossary
	// added holds the terms that the file may lack, for when it is read again.
	added []glossary.Entry
	lines []*line
	phrase
}

// A line is a final as it was heard, and the text that viewers have of it.
type line struct {
	heard *ledger.Text
	shown string
}

func newEditor(o *Options, glossaryPath string) (ed *editor, err error) {
	ed = &editor{control: o.Control, log: o.Log, glossary: &glossary.Glossary{}, attached: make(chan struct{})}
	if !o.Unpaced {
		ed.pause = &pipeline.Pause{}
	}
	if glossaryPath != "" {
		ed.file = &glossary.File{Path: glossaryPath}
		ed.glossary, err = ed.file.Load()
	}
	return ed, err
}

// join puts the editor into a run, if it can have anything to do.
func (ed *editor) join(cfg *pipeline.Config) {
	if ed.control != nil || ed.file != nil {
		cfg.Pause, cfg.Revise, cfg.Companions = ed.pause, ed.revise, append(cfg.Companions, ed.accompany)
	}
}

func (ed *editor) accompany(ctx context.Context, updates <-chan Update, record func(ledger.Event)) {
	ed.record = record
	if ed.control != nil {
		ed.control.steer(ed.apply)
		defer ed.control.steer(nil)
	}
	close(ed.attached)
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if ed.file != nil {
		watching.Go(func() { ed.file.Watch(ctx, ed.reload) })
	}
	for range updates {
	}
}

func (ed *editor) reload(g *glossary.Glossary, err error) {
	if err != nil {
		ed.warn("%v; the last good glossary stays in use", err)
		return
	}
	ed.log.Info().Int("entries", len(g.Entries())).Msgf("read %s again", ed.file.Path)
	ed.mu.Lock()
	defer ed.mu.Unlock()
	for _, e := range ed.added {
		g.Add(e)
	}
	ed.glossary = g
}

func (ed *editor) warn(format string, args ...any) {
	note := &ledger.Note{Kind: ledger.NoteWarning, Text: fmt.Sprintf(format, args...)}
	ed.record(ledger.Event{Type: ledger.TypeNote, Note: note})
}

// apply checks an edit and records it. revise then carries it out, in its turn among the texts.
func (ed *editor) apply(given ledger.Edit) (err error) {
	edit := ledger.Edit{Kind: given.Kind}
	text := strings.Join(strings.Fields(plain.Line(given.Text)), " ")
	length := utf8.RuneCountInString(text)
	switch given.Kind {
	case ledger.EditPause, ledger.EditResume:
		if ed.pause == nil {
			return errors.New("only a live run can be paused")
		}
		if !ed.pause.Set(given.Kind == ledger.EditPause) {
			return nil
		}
	case ledger.EditClear:
	case ledger.EditRemove:
		edit.Utterance, err = given.Utterance, ed.checkLine(given.Utterance)
	case ledger.EditCorrect:
		edit.Utterance, edit.Text, err = given.Utterance, text, ed.checkLine(given.Utterance)
		if text == "" {
			edit.Kind = ledger.EditRemove
		}
	case ledger.EditName:
		edit.Speaker, edit.Text = strings.TrimSpace(given.Speaker), text
		if edit.Speaker == "" {
			err = errors.New("no speaker is given; --speakers tells voices apart")
		} else if max(length, utf8.RuneCountInString(edit.Speaker)) > longestName {
			err = fmt.Errorf("a name may have %d characters; shorten it", longestName)
		}
	case ledger.EditTerm:
		if edit.Text = text; length <= longestText {
			err = ed.addTerm(text)
		}
	default:
		err = fmt.Errorf("%.40q is no kind of edit; use pause, resume, clear, correct, remove, name or term",
			given.Kind)
	}
	if err == nil && edit.Text != "" && length > longestText {
		err = fmt.Errorf("the text has %d characters, and may have %d; shorten it", length, longestText)
	}
	if err == nil {
		ed.record(ledger.Event{Type: ledger.TypeEdit, Edit: &edit})
	}
	return err
}

func (ed *editor) checkLine(utterance int) error {
	ed.mu.Lock()
	defer ed.mu.Unlock()
	if ed.find(utterance) == nil {
		return fmt.Errorf("there is no line %d; only the last %d finished lines can be changed",
			utterance, editableLines)
	}
	return nil
}

func (ed *editor) find(utterance int) *line {
	for _, l := range slices.Backward(ed.lines) {
		if l.heard.Utterance == utterance {
			return l
		}
	}
	return nil
}

func (ed *editor) addTerm(text string) error {
	entries, err := glossary.ParseLine(text)
	if err != nil {
		return fmt.Errorf("the term cannot be used: %w", err)
	} else if len(entries) == 0 {
		return errors.New(`the term is blank, or a comment; give a name, or "heard => written"`)
	}
	saved := false
	if ed.file != nil {
		if err := ed.file.Append(text); err != nil {
			ed.warn("the term is in use, but cannot be added to %s: %v", ed.file.Path, err)
		} else {
			saved = true
		}
	}
	ed.mu.Lock()
	defer ed.mu.Unlock()
	for _, e := range entries {
		ed.glossary.Add(e)
	}
	if !saved {
		ed.added = append(ed.added, entries...)
	}
	return nil
}
