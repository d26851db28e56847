package fallback

import (
	"strings"

	"captions/ledger"
)

// A History is what the primary did in one run, in order.
type History []Step

// ReadHistory returns what a Watcher would have been told during a ledger's
// run. What a fallback did is left out.
func ReadHistory(path string) (History, error) {
	var r historyReader
	err := ledger.ReadFile(path, func(e ledger.Event) bool {
		r.add(e)
		return true
	})
	return r.history, err
}

type historyReader struct {
	history  History
	analysis ledger.Analysis
	observer Observer
	// primary is known from the first switch; until then nothing else has spoken.
	primary    string
	onFallback bool
	// last is the latest utterance to be timed, and lastStep its place in the history.
	last     *ledger.Utterance
	lastStep int
}

func (r *historyReader) add(e ledger.Event) {
	switch {
	case e.Type == ledger.TypeSwitch:
		if r.primary == "" {
			r.primary = e.Switch.From
		}
		r.onFallback = e.Switch.To != r.primary
	case r.onFallback:
	case e.Type == ledger.TypeTurn:
		r.history = append(r.history, TurnSteps(e.Turn)...)
	case e.Type == ledger.TypeDisconnect && e.Note.Kind == ledger.NoteRetryable:
		r.history = append(r.history, Step{Failed: true})
	case e.Type == ledger.TypeFinal && strings.TrimSpace(e.Text.Text) != "" && e.Text.Error == "":
		r.history = append(r.history, Step{Succeeded: true})
	}
	for _, step := range r.observer.Steps(r.analysis.Update(e)) {
		switch u := step.Utterance; {
		case u == nil && !r.onFallback:
			r.history = append(r.history, step)
		case u != nil && (r.primary == "" || u.Server == r.primary):
			r.timed(step)
		}
	}
}

func (r *historyReader) timed(step Step) {
	if r.last != nil && r.last.Number == step.Utterance.Number {
		r.history[r.lastStep].Replaced = true
	}
	r.last, r.lastStep = step.Utterance, len(r.history)
	r.history = append(r.history, step)
}
