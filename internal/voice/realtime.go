package voice

import (
	"context"
	"strings"
	"time"

	"captions/capture"
	"captions/internal/pipeline"
	"captions/internal/service"
	"captions/internal/voice/playback"
	"captions/internal/voice/reply"
	"captions/ledger"
)

const connectTimeout = 10 * time.Second

// realtime is the path on which one server hears and answers.
type realtime struct {
	*Conversation
	session   *reply.Session
	resampler *capture.Resampler
	// outbox holds audio to send, or nil to cancel a response.
	outbox chan []float32

	// response is the one being answered with; dead was given up, and its audio is discarded.
	response, dead string
	// parts numbers the response's audio by event, so that a repeat is known.
	parts     map[string]int
	nextPart  int
	lastDelta time.Time
}

func (c *Conversation) dialRealtime(ctx context.Context) (path, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	session, failure := reply.Converse(ctx, c.Realtime, c.Session)
	if failure != nil {
		return nil, failure
	}
	resampler := capture.NewResampler(capture.Rate, reply.RealtimeRate)
	outbox := make(chan []float32, backlog)
	return &realtime{Conversation: c, session: session, resampler: resampler, outbox: outbox}, nil
}

func (r *realtime) start(ctx context.Context) {
	go r.write(ctx)
	go func() {
		for {
			event, failure := r.session.Receive()
			if failure != nil {
				r.post(ctx, func() { r.disconnected(failure) })
				return
			}
			r.post(ctx, func() { r.take(event) })
		}
	}()
}

func (r *realtime) Close() { r.session.Close() }

// write leaves a broken connection for the reader to report, with the server's reason.
func (r *realtime) write(ctx context.Context) {
	for failure := (*service.Error)(nil); failure == nil; {
		select {
		case pcm := <-r.outbox:
			if pcm == nil {
				failure = r.session.Cancel()
			} else {
				failure = r.session.Send(pcm)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (r *realtime) send(pcm []float32) {
	select {
	case r.outbox <- pcm:
	default:
		r.session.Close() // it has stopped reading
	}
}

func (r *realtime) hear(h pipeline.Heard) {
	if pcm := r.resampler.Process(h.PCM); len(pcm) > 0 {
		r.send(pcm)
	}
}

func (r *realtime) cancelReply() {
	if r.response != "" {
		r.dead, r.response = r.response, ""
		r.send(nil)
	}
}

func (r *realtime) take(e reply.Event) {
	t := r.turn
	switch {
	case e.Kind == reply.Failed && (e.Err.Status != 0 || e.Err.Fatal):
		r.failTurn(e.Err)
	case e.Kind == reply.Failed && r.dead == "": // a cancel that comes too late is no news
		pipeline.Note(r.recorder, ledger.NoteWarning, e.Err.Text)
	case t == nil:
	case e.Kind == reply.SpeechStopped:
		r.openTurn().SpeechStopped = r.stamp(e.At)
	case e.Kind == reply.Transcribed:
		r.openTurn().Transcript = r.stamp(e.At)
		// A server may transcribe a reopened turn again from its start.
		if text := strings.TrimSpace(e.Text); strings.HasPrefix(text, strings.TrimRight(t.Heard, ".!?")) {
			t.Heard = text
		} else {
			t.Heard += " " + text
		}
	case !strings.HasPrefix(e.Kind, "response."):
	case e.Response != "" && e.Response == r.dead:
		t.Discarded += ledger.ToMicros(time.Duration(len(e.PCM)) * time.Second / reply.RealtimeRate)
	default:
		r.takeResponse(e)
	}
}

// takeResponse stamps nothing at response.created, which a server may send long after it began to think.
func (r *realtime) takeResponse(e reply.Event) {
	t := r.openTurn()
	if another := e.Response != "" && e.Response != r.response; t.answer != nil && (another || t.answer.complete) {
		if e.Kind != reply.ResponseCreated || t.audible() {
			return
		}
		r.response = ""
		r.reopen()
	}
	if t.answer == nil {
		r.beginAnswer()
		r.response, r.parts, r.nextPart, r.lastDelta = e.Response, map[string]int{}, 0, time.Time{}
	}
	switch {
	case r.speaking && e.Kind == reply.AudioDelta:
		r.addAudio(e)
		r.reopen()
	case e.Kind == reply.AudioDelta:
		r.addAudio(e)
	case e.Kind == reply.TextDelta:
		t.Said += e.Text
	case e.Kind == reply.TextDone && !strings.HasSuffix(strings.TrimSpace(t.Said), strings.TrimSpace(e.Text)):
		t.Said = strings.TrimSpace(t.Said + " " + e.Text)
	case e.Kind == reply.ResponseDone:
		r.responseDone(e)
	}
}

func (r *realtime) addAudio(e reply.Event) {
	t := r.turn
	piece := playback.Piece{PCM: e.PCM, Rate: reply.RealtimeRate}
	if _, repeated := r.parts[e.ID]; !repeated || e.ID == "" {
		r.parts[e.ID] = r.nextPart
		r.nextPart++
	}
	piece.Part = r.parts[e.ID]
	if t.UpstreamFirst == nil {
		t.UpstreamFirst = r.stamp(e.At)
	} else {
		piece.Took = e.At.Sub(r.lastDelta)
	}
	r.lastDelta = e.At
	if err := t.answer.audio.Add(piece); err != nil {
		r.endTurn(err.Error())
	}
}

func (r *realtime) responseDone(e reply.Event) {
	r.response = ""
	switch {
	case e.Err != nil:
		r.failTurn(e.Err)
	case e.Cancelled && r.turn.audible():
		r.endTurn("interrupted")
	case e.Cancelled:
		r.dead = e.Response
		r.reopen()
	default:
		r.completeAnswer()
	}
}
