package voice

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"captions/capture"
	"captions/internal/finetime"
	"captions/internal/pipeline"
	"captions/ledger"
)

func (c *Conversation) listen() {
	listener := pipeline.Listener{Source: mutable{c.Source, &c.muted}, Recorder: c.recorder}
	if c.Realtime == nil { // the cascade's pipeline stamps the input
		listener.Recorder = ledger.NewRecorder(ledger.Header{}, finetime.Now())
		defer listener.Recorder.Close(ledger.End{})
	}
	listener.OnBlock = func(block capture.Block, _ capture.Level) {
		block.Samples = slices.Clone(block.Samples)
		c.post(c.ctx, func() { c.queueForCascade(block) })
	}
	listener.OnChunk = func(h pipeline.Heard) { c.post(c.ctx, func() { c.hear(h) }) }
	err := listener.Listen(c.ctx)
	c.post(c.ctx, func() { c.stop(err) })
}

func (c *Conversation) queueForCascade(block capture.Block) {
	switch {
	case c.pathName() != ledger.PathCascade:
	case len(c.blocks) == cap(c.blocks):
		c.stop(errors.New("the recognizer has stopped taking audio; try --on-lag drop"))
	default:
		c.blocks <- block
	}
}

func (c *Conversation) hear(h pipeline.Heard) {
	for _, edge := range h.Edges {
		c.speaking = edge.Speech
		if edge.Speech {
			c.speechStarted()
		} else {
			c.openTurn().InputEnd = c.stamp(h.Start.Add(edge.Pos - h.Pos))
		}
	}
	if c.path != nil {
		c.path.hear(h)
	}
	c.checkProgress()
	if c.Fixture != nil {
		paused := !c.speaking && h.Silence >= c.Session.EndpointSilence
		c.Fixture.tell(c.turn != nil, paused, c.path == nil)
	}
}

// A mutable source gives silence while it is muted.
type mutable struct {
	capture.Source
	muted *atomic.Bool
}

func (m mutable) Read(ctx context.Context) (capture.Block, error) {
	block, err := m.Source.Read(ctx)
	if m.muted.Load() {
		clear(block.Samples)
	}
	return block, err
}
