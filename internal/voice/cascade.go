package voice

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"captions/capture"
	"captions/internal/finetime"
	"captions/internal/pipeline"
	"captions/internal/service"
	"captions/internal/voice/reply"
	"captions/ledger"
)

// A Cascade is a recognizer, a chat model and a synthesizer.
type Cascade struct {
	// Captioning lacks only its Source.
	Captioning  pipeline.Config
	Chat        *service.Service
	Synthesizer *reply.Synthesizer
	// Parallel is the sentences to synthesize at once.
	Parallel int
}

// lateFinal is how long past the endpoint a final is awaited before the words so far are answered.
const lateFinal = 3 * time.Second

// cascade is the path that captions the user, as 'captions live' would, and answers the finals.
type cascade struct {
	*Conversation
	conn    *pipeline.Conn
	running sync.WaitGroup
	// held is when a final came that found the user still speaking, if one did.
	held time.Time
}

func (c *Conversation) dialCascade(ctx context.Context) (path, error) {
	cfg := c.Cascade.Captioning
	cfg.Source = queuedSource{c.Source, c.blocks}
	conn, err := pipeline.Connect(ctx, cfg)
	return &cascade{Conversation: c, conn: conn}, err
}

func (p *cascade) start(ctx context.Context) {
	p.running.Go(func() {
		began := finetime.Now()
		_, err := p.conn.Run(ctx, ledger.Header{}, func(u ledger.Update) {
			p.take(ctx, u.Event, began.Add(u.Event.T.Duration()))
		})
		p.post(ctx, func() { p.stop(errors.Join(errors.New("the recognizer stopped"), err)) })
	})
}

func (p *cascade) cancelReply() {} // the answer's context does it

func (p *cascade) Close() {
	p.running.Wait()
	p.conn.Close()
	for len(p.blocks) > 0 {
		<-p.blocks
	}
}

// hear answers a turn that no further final will. Either the sound that reopened it gave no
// text, or the final beat our detector, which dates the end of speech only some time after it.
func (p *cascade) hear(h pipeline.Heard) {
	due := h.Silence > p.Session.EndpointSilence+lateFinal
	if !p.speaking && !p.held.IsZero() {
		due, p.held = due || h.Silence >= h.End.Sub(p.held), time.Time{}
	}
	if t := p.turn; due && t != nil && t.answer == nil && t.Heard != "" {
		p.ask()
	}
}

// take runs on the pipeline's goroutine. A fallback's positions count from its
// own start, so only a run that began here keeps the captions in its ledger.
func (p *cascade) take(ctx context.Context, e ledger.Event, at time.Time) {
	if e.Type == ledger.TypeNote || p.Realtime == nil && e.Type != ledger.TypeHeader && e.Type != ledger.TypeEnd {
		p.recorder.Record(at, e)
	}
	if e.Type == ledger.TypeFinal {
		p.post(ctx, func() { p.takeFinal(*e.Text, at) })
	}
}

func (p *cascade) takeFinal(final ledger.Text, at time.Time) {
	if p.turn.audible() || final.Text == "" && (p.turn == nil || p.turn.answer != nil) {
		return
	}
	p.reopen()
	t := p.openTurn()
	t.finals = slices.DeleteFunc(t.finals, func(old ledger.Text) bool { return old.Utterance == final.Utterance })
	t.finals = append(t.finals, final)
	t.Transcript, t.Heard = p.stamp(at), ""
	for _, f := range t.finals {
		t.Heard = strings.TrimSpace(t.Heard + " " + f.Text)
	}
	switch {
	case final.Reason == ledger.EndedByLength && final.Endpoint != nil: // a phrase, whose rest will follow
	case p.speaking:
		p.held = at
	case final.Error != "":
		p.endTurn("the recognizer failed: " + final.Error)
	case t.Heard != "":
		p.ask()
	case final.Endpoint != nil: // other blank finals only mark time
		p.endTurn("no words were recognized")
	}
}

// A queuedSource gives the pipeline the blocks that the conversation has read.
type queuedSource struct {
	capture.Source
	blocks <-chan capture.Block
}

func (q queuedSource) Read(ctx context.Context) (capture.Block, error) {
	select {
	case block := <-q.blocks:
		return block, nil
	case <-ctx.Done():
		return capture.Block{}, ctx.Err()
	}
}
