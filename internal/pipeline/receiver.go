package pipeline

import (
	"cmp"
	"fmt"
	"time"

	"captions/asr"
	"captions/internal/fallback"
	"captions/internal/finetime"
	"captions/ledger"
)

// speechWithoutText is how much speech may pass before the dialect is doubted.
const speechWithoutText = 5 * time.Second

// receive stamps what the server said.
func (c *Conn) receive(e asr.Event) {
	c.watch.heard(ledger.PartServer, &c.watch.server, e.At)
	c.watch.pongs = c.watch.pongs || e.Kind == asr.Pong || e.Kind == asr.Status
	switch {
	case e.Kind == asr.Message:
		c.recorder.Message(e.At)
		c.lastMessage = e.Raw
	case e.Kind == asr.Ack:
		c.recorder.Ack(e.Chunk, e.At)
		c.sender.acknowledge(e.Chunk)
		c.progress = e.At
	case e.Kind == asr.Pong:
		c.recorder.Ping(e.Sent, e.At)
	case e.Kind == asr.Status:
		c.recorder.ServerLag(e.Lag)
	case e.Kind == asr.Notice && e.Note.Kind == asr.NoteDropped:
		from, to := c.sender.locate(e.Note.Start, e.Note.End)
		recordLoss(c.recorder, from, to, ledger.CauseRecognizer)
	case e.Kind == asr.Notice:
		note := &ledger.Note{Kind: e.Note.Kind, Text: e.Note.Text, Count: e.Note.Count}
		c.recorder.Record(finetime.Now(), ledger.Event{Type: ledger.TypeNote, Note: note})
		if e.Note.Kind == asr.NoteError && e.Note.End > e.Note.Start {
			from, to := c.sender.locate(e.Note.Start, e.Note.End)
			recordLoss(c.recorder, from, to, ledger.CauseFailed)
		}
	case e.Kind == asr.Text:
		c.progress = e.At
		c.receiveText(e.Result, e.At)
	}
}

func (c *Conn) receiveText(r asr.Result, at time.Time) {
	r, sent := c.sender.place(r)
	declared := c.sender.session.Info().Silence
	silence := *cmp.Or(declared, &c.server().Options.EndpointSilence)
	pause := locked(c.backlog, func(speech *speechLog) time.Duration { return speech.lastPause(sent, silence) })
	endpointWasDue := declared != nil && pause < sent-silence
	if r.Final && r.Reason == "" && c.sender.ended.Load() && !endpointWasDue {
		r.Reason = ledger.EndedByFlush
	}
	c.transcript.add(r, at, pause)
	c.understood = c.understood || r.Text != ""

	end := cmp.Or(r.End, r.Endpoint, r.Consumed)
	if end == nil && r.Text != "" {
		end = &pause
	}
	if !r.Final {
		end = nil
	}
	if r.Final && r.Text == "" && r.Error != "" {
		start, _ := c.backlog.firstUnsettled()
		start = *cmp.Or(r.Start, &start)
		recordLoss(c.recorder, start, max(start, *cmp.Or(end, &pause)), ledger.CauseFailed)
	}
	if r.Final {
		c.earlier.Store(c.backlog.earlier(r))
	}
	c.backlog.addText(end, r.Reason == ledger.EndedByLength, len(c.transcript.open) > 0)
	if r.Final && r.Text != "" {
		c.fruitless = 0
		c.machine.Observe(fallback.Step{Succeeded: true})
		if r.Reason != ledger.EndedByLength && c.wantsToLeave() {
			c.machine.Release()
		}
	}
}

// warnIfNoText shows what the server says when none of it reads as text.
func (c *Conn) warnIfNoText() {
	server := c.server()
	silent := server.Dialect.Batch || server.Options.FinalsOnly // until the speaker stops
	if c.understood || locked(c.backlog, (*speechLog).total) < speechWithoutText || silent && c.lastMessage == "" {
		return
	}
	c.understood = true // once is enough
	said := "it has sent nothing"
	if c.lastMessage != "" {
		said = "its last message was " + c.lastMessage
	}
	const warning = "%v of speech gave no text from %s; %s. " +
		"If that was speech, check --dialect; --dump-wire shows every frame"
	Note(c.recorder, ledger.NoteWarning, fmt.Sprintf(warning, speechWithoutText, server.Name, said))
}
