package live

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"captions/ledger"
)

// A merger makes one stream of the updates of several inputs: one header, one end, and how the whole talk stands.
type merger struct {
	send func(Update)
	// led is closed once the first input has had its say, so that its header is the talk's.
	led  chan struct{}
	lead func()

	mu                sync.Mutex
	inputs            []mergedInput
	started, realTime bool
	now               ledger.Micros
}

type mergedInput struct {
	name string
	// last is its latest update.
	last Update
	end  *ledger.End
	// endedAt is when its end came.
	endedAt ledger.Millis
}

func newMerger(names []string, send func(Update)) *merger {
	m := &merger{send: send, led: make(chan struct{}), inputs: make([]mergedInput, len(names))}
	m.lead = sync.OnceFunc(func() { close(m.led) })
	for i, name := range names {
		m.inputs[i].name = name
	}
	return m
}

// add takes the next update of input i.
func (m *merger) add(i int, u Update) {
	if i == 0 {
		defer m.lead()
	} else {
		<-m.led
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	in := &m.inputs[i]
	u.Input = in.name
	if u.Event.Type == "" { // a stage's own, which says nothing of the run
		m.send(u)
		return
	}
	in.last, m.now = u, max(m.now, u.Event.T)
	switch u.Event.Type {
	case ledger.TypeHeader:
		if m.started {
			return
		}
		m.started, m.realTime = true, u.Event.Header.RealTime
	case ledger.TypeEnd:
		in.end, in.endedAt = u.Event.End, m.now.Millis()
		u.Event = m.ending(in)
	case ledger.TypeEdit:
		// An edit of the whole talk is in every ledger, but is news only once.
		if u.Event.Edit.Line == nil && i != slices.IndexFunc(m.inputs, running) {
			u.Event = ledger.Event{Type: ledger.TypeStamps, T: u.Event.T, Stamps: &ledger.Stamps{}}
		}
	}
	if m.started {
		m.send(m.whole(u))
	}
}

// lose ends an input whose run never began.
func (m *merger) lose(i int, err error) {
	m.add(i, Update{Event: ledger.Event{Type: ledger.TypeEnd, End: &ledger.End{Error: err.Error()}}})
}

func running(in mergedInput) bool { return in.end == nil }

// ending returns what the talk says when an input has ended: a note, or after the last its own end.
func (m *merger) ending(ended *mergedInput) ledger.Event {
	if slices.ContainsFunc(m.inputs, running) {
		note := &ledger.Note{Kind: ledger.NoteDevice, Text: "this input has ended"} // the update names it
		return ledger.Event{Type: ledger.TypeNote, T: m.now, Note: note}
	}
	var end ledger.End
	var failures []string
	for _, in := range m.inputs {
		end.Finals += in.end.Finals
		end.Interrupted = end.Interrupted || in.end.Interrupted
		if in.end.Error != "" {
			failures = append(failures, ledger.OfInput(in.name, in.end.Error))
		}
	}
	end.CPU, end.Error = ended.end.CPU, strings.Join(failures, "; ")
	return ledger.Event{Type: ledger.TypeEnd, T: m.now, End: &end}
}

// whole returns u with how all inputs stand: sums of what adds up, and else the worst of them.
func (m *merger) whole(u Update) Update {
	all := u
	all.Reading, all.Lost, all.Disconnects, all.Lag, all.Stall = ledger.Reading{}, 0, 0, nil, 0
	all.Alarms, all.Outages, all.Paused, all.Names = nil, nil, false, nil
	ended := u.Event.Type == ledger.TypeEnd
	for _, in := range m.inputs {
		own := &in.last
		all.Position = max(all.Position, own.Position)
		all.Lost, all.Disconnects = all.Lost+own.Lost, all.Disconnects+own.Disconnects
		all.Reading.Words += own.Reading.Words
		all.Reading.TimedWords += own.Reading.TimedWords
		all.Reading.ErasedWords += own.Reading.ErasedWords
		all.Reading.UncaptionedSpeech += own.Reading.UncaptionedSpeech
		all.Reading.LongestStall = larger(all.Reading.LongestStall, own.Reading.LongestStall)
		switch {
		case running(in) || ended:
			all.Lag, all.Stall = larger(all.Lag, own.Lag), max(all.Stall, own.Stall)
			all.Alarms, all.Outages = append(all.Alarms, own.Alarms...), append(all.Outages, own.Outages...)
			all.Paused = all.Paused || own.Paused
			if all.Names == nil {
				all.Names = own.Names
			}
		case in.end.Error != "":
			// Its ledger has ended, but whoever watches must go on being told.
			gone := ledger.Outage{
				Input: in.name, Part: ledger.PartInput, Cause: "it is no longer captioned: " + in.end.Error,
				Start: in.endedAt, Length: m.now.Millis() - in.endedAt,
			}
			all.Alarms, all.Outages = append(all.Alarms, gone.Diagnosis()), append(all.Outages, gone)
		}
	}
	if r := &all.Reading; r.Words > 0 && m.realTime {
		r.Erasure = new(float64(r.ErasedWords) / float64(r.Words))
	}
	return all
}

func larger[T cmp.Ordered](a, b *T) *T {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}
