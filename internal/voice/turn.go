package voice

import (
	"context"
	"fmt"
	"time"

	"captions/internal/fallback"
	"captions/internal/finetime"
	"captions/internal/service"
	"captions/internal/voice/playback"
	"captions/ledger"
)

// remembered is the messages of a conversation that a chat model is shown.
const remembered = 8

// A turn is open from the start of speech to the end of its reply.
type turn struct {
	ledger.Turn
	// progress is when the turn last moved on.
	progress time.Time
	// finals holds a recognizer's text for the turn's utterances, in order.
	finals []ledger.Text
	answer *answer
}

// An answer is one attempt at a reply.
type answer struct {
	ctx    context.Context
	cancel context.CancelFunc
	audio  *playback.Reply
	// complete means that it only remains to be played.
	complete bool
}

func (t *turn) audible() bool { return t != nil && t.answer != nil && t.answer.audio.Audible() }

// openTurn returns the open turn, having opened one if need be.
func (c *Conversation) openTurn() *turn {
	if c.turn == nil {
		c.turn = &turn{Turn: ledger.Turn{Path: c.pathName(), Cold: c.turns == 0 && !c.Warm}}
	}
	c.turn.progress = finetime.Now()
	return c.turn
}

func (c *Conversation) speechStarted() {
	if c.turn.audible() {
		c.endTurn("interrupted")
	}
	c.reopen()
	t := c.openTurn()
	t.InputEnd, t.SpeechStopped, t.Transcript = nil, nil, nil
}

// reopen discards a reply that nobody has heard, because the user has more to say.
func (c *Conversation) reopen() {
	t := c.turn
	if t == nil || t.answer == nil {
		return
	}
	t.Reopened++
	t.Discarded += ledger.ToMicros(c.stopAnswer().Unplayed)
	t.Said, t.UpstreamFirst, t.TextDone, t.TTSRequest, t.TTSFirstPacket = "", nil, nil, nil, nil
}

func (c *Conversation) beginAnswer() *answer {
	ctx, cancel := context.WithCancel(c.ctx)
	c.openTurn().answer = &answer{ctx: ctx, cancel: cancel, audio: c.Player.Begin(c.Prebuffer)}
	return c.turn.answer
}

// completeAnswer ends the turn once what has arrived has been heard.
func (c *Conversation) completeAnswer() {
	a := c.turn.answer
	a.complete = true
	a.audio.Complete()
	go func() {
		result, _ := a.audio.Wait() // stopAnswer meets the same error
		select {
		case <-time.After(finetime.Until(result.End)):
			c.post(a.ctx, func() { c.endTurn("") })
		case <-a.ctx.Done():
		}
	}()
}

func (c *Conversation) stopAnswer() playback.Result {
	a := c.turn.answer
	if !a.complete && c.path != nil {
		c.path.cancelReply()
	}
	c.turn.answer = nil
	a.cancel()
	a.audio.Stop()
	result, err := a.audio.Wait()
	if err != nil {
		c.stop(err)
	}
	return result
}

// failTurn ends the open turn with a server's error.
func (c *Conversation) failTurn(err *service.Error) {
	c.openTurn().Status = err.Status
	c.endTurn(err.Text)
	if err.Fatal {
		c.stop(err)
	}
}

func (c *Conversation) checkProgress() {
	t := c.turn
	switch {
	case t == nil:
	case c.speaking || t.answer != nil && t.answer.complete:
		t.progress = finetime.Now()
	case finetime.Since(t.progress) > c.Timeout && (t.answer == nil || !t.answer.audio.Playing()):
		reason := fmt.Sprintf("no progress for %v", c.Timeout)
		if _, connected := c.path.(*realtime); connected {
			// On this connection, a late reply would pass for a quick one to the next turn.
			c.disconnected(&service.Error{Text: reason})
		}
		c.endTurn(reason)
	}
}

// endTurn records the open turn. A failure says why its reply was not played to the end.
func (c *Conversation) endTurn(failure string) {
	t := c.turn
	if t == nil {
		return
	}
	if t.answer != nil {
		result := c.stopAnswer()
		t.FirstAudible, t.Playback = c.stamp(result.FirstAudible), &result.Playback
		if failure == "" {
			t.PlayEnd = c.stamp(result.End)
		} else {
			t.Discarded += ledger.ToMicros(result.Unplayed)
		}
		if c.OnPlayed != nil {
			c.OnPlayed(result.Played, c.Player.Speaker.Rate)
		}
	}
	if failure != "" {
		t.Error = failure
	}
	if t.Heard != "" && t.Said != "" {
		c.history = append(c.history, service.Message{Role: "user", Content: t.Heard})
		c.history = append(c.history, service.Message{Role: "assistant", Content: t.Said})
		c.history = c.history[max(0, len(c.history)-remembered):]
	}
	c.recorder.Record(finetime.Now(), ledger.Event{Type: ledger.TypeTurn, Turn: &t.Turn})
	c.turn = nil
	c.turns++
	c.over = c.over || c.turns == c.Turns
	for _, step := range fallback.TurnSteps(&t.Turn) {
		c.machine.Observe(step)
	}
}
