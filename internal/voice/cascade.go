package voice

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"captions/capture"
	"captions/internal/pipeline"
	"captions/internal/voice/reply"
	"captions/ledger"
)

// A Cascade is a recognizer, a chat model and a synthesizer.
type Cascade struct {
	// Captioning lacks only its Source.
	Captioning  pipeline.Config
	Chat        *reply.Service
	Synthesizer *reply.Synthesizer
	// Parallel is the sentences to synthesize at once.
	Parallel int
}

// lateFinal is how long past the endpoint a final is awaited before the words so far are answered.
const lateFinal = 3 * time.Second

// cascade is the path that captions the user, as 'captions live' would, and answers the finals.
type cascade struct {
	*conversation
	cancel context.CancelFunc
	blocks chan capture.Block
	done   chan struct{}
	// held is when a final came that found the user still speaking, if one did.
	held time.Time
}

func (c *conversation) enterCascade() error {
	ctx, cancel := context.WithCancel(c.ctx)
	p := &cascade{conversation: c, cancel: cancel, blocks: make(chan capture.Block, backlog), done: make(chan struct{})}
	cfg := c.Cascade.Captioning
	cfg.Source = relay{c.Source.Info(), p.blocks}
	conn, err := pipeline.Connect(ctx, cfg)
	if err == nil && c.captioned {
		if err = c.begin(conn.Info()); err != nil {
			conn.Close()
		}
	}
	if err != nil {
		cancel()
		return err
	}
	go func() {
		defer close(p.done)
		began := time.Now()
		_, err := conn.Run(ctx, ledger.Header{}, func(u ledger.Update) { p.take(ctx, u.Event, began.Add(u.Event.T.Duration())) })
		c.post(ctx, func() { c.fail(errors.Join(errors.New("the recognizer stopped"), err)) })
	}()
	c.path = p
	return nil
}

func (p *cascade) name() string { return ledger.PathCascade }
func (p *cascade) giveUp()      {} // the answer's context does it

func (p *cascade) close() {
	p.cancel()
	<-p.done
}

func (p *cascade) hear(block capture.Block, _ []capture.Chunk) {
	select {
	case p.blocks <- block:
	default:
		p.fail(errors.New("the recognizer has stopped taking audio; try --on-lag drop"))
	}
	// Either the sound that reopened this turn gave no text, or the final beat
	// our detector, which dates the end of speech only some time after it.
	silence := p.ear.detector.Silence()
	due := silence > p.Session.EndpointSilence+lateFinal
	if !p.ear.speaking && !p.held.IsZero() {
		due, p.held = due || silence >= block.At.Sub(p.held), time.Time{}
	}
	if t := p.turn; due && t != nil && t.answer == nil && t.Heard != "" {
		p.ask()
	}
}

// take runs on the pipeline's goroutine. A fallback's positions count from its
// own start, so only a run that began here keeps the captions in its ledger.
func (p *cascade) take(ctx context.Context, e ledger.Event, at time.Time) {
	if e.Type == ledger.TypeNote || p.captioned && e.Type != ledger.TypeHeader && e.Type != ledger.TypeEnd {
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
	t.finals = append(slices.DeleteFunc(t.finals, func(old ledger.Text) bool { return old.Utterance == final.Utterance }), final)
	t.Transcript, t.Heard = p.stamp(at), ""
	for _, f := range t.finals {
		t.Heard = strings.TrimSpace(t.Heard + " " + f.Text)
	}
	switch {
	case p.ear.speaking:
		p.held = at
	case final.Error != "":
		p.endTurn("the recognizer failed: " + final.Error)
	case t.Heard != "":
		p.ask()
	case final.Endpoint != nil: // other blank finals only mark time
		p.endTurn("no words were recognized")
	}
}

// relay is the source of a pipeline that hears what the conversation does.
type relay struct {
	info   capture.Info
	blocks <-chan capture.Block
}

func (r relay) Info() capture.Info { return r.info }
func (r relay) Close() error       { return nil }

func (r relay) Read(ctx context.Context) (capture.Block, error) {
	select {
	case block := <-r.blocks:
		return block, nil
	case <-ctx.Done():
		return capture.Block{}, ctx.Err()
	}
}
