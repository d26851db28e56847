package ledger

import "errors"

// The stamps:
//
//	t_capture_start   the chunk's first sample was produced
//	t_capture_end     the chunk is complete and may be sent
//	t_send_start      the send is called
//	t_send_end        the send returns
//	t_first_resp      the server's first response to that chunk arrives
//	t_first_text      the utterance's first non-blank text arrives
//	t_final_text      the utterance's final text arrives
//
// A viewer waits twice for each utterance: for its first text and for its
// final. Each wait involves two chunks. The anchor holds the start of speech
// (first wait) or its end (final wait). The deciding chunk holds the last audio
// that the first text was made from, or the position at which the endpoint
// fired; where the server gives no position it is the anchor.
//
//	segment      part                from                      to
//	capture      capture             anchor t_capture_start    anchor t_capture_end
//	recognition  hold                anchor t_capture_end      deciding t_capture_end
//	transport    queue               deciding t_capture_end    deciding t_send_start
//	transport    send_to_first_resp  deciding t_send_start     deciding t_first_resp
//	recognition  rest                deciding t_first_resp     the text
//
// Each part starts where the last one ended, so they sum to the total. In the
// first wait, first_text is hold plus rest. In the final wait, silence_wait is
// hold and converge is rest. Time spent talking is never latency.

// wait is one wait, split as above.
type wait struct {
	anchor                               *chunk
	capture, hold, queue, response, rest Micros
	basis                                Basis
	positioned, resent                   bool
	toFirstMessage                       *Micros
}

func (w *wait) total() Micros { return w.capture + w.hold + w.queue + w.response + w.rest }

var (
	errMissingStamp = errors.New("missing stamp")
	// errNoEdge means that the text came before the edge of speech could have
	// caused it, so the edge is not this text's.
	errNoEdge = errors.New("no edge of speech")
)

// split times the wait from anchor to text. position is the end of the deciding audio.
func (t *timeline) split(anchor *chunk, position *Micros, text arrival, basis Basis) (*wait, error) {
	deciding := anchor
	if position != nil {
		deciding = t.ending(*position)
	}
	if anchor == nil || deciding == nil {
		return nil, errMissingStamp
	}
	if deciding.seq < anchor.seq || text.at < anchor.captureEnd {
		return nil, errNoEdge
	}
	w, err := t.splitAt(anchor, deciding, text, basis)
	if err == nil {
		w.positioned = position != nil
	}
	return w, err
}

// splitAt is split with the deciding chunk given. If that comes before the anchor, hold is negative.
func (t *timeline) splitAt(anchor, deciding *chunk, text arrival, basis Basis) (*wait, error) {
	if deciding == nil {
		return nil, errMissingStamp
	}
	sent, ok := deciding.answeredSend(text.at)
	if !ok || sent < deciding.captureEnd {
		return nil, errMissingStamp
	}
	responded, basis, ok := t.firstResponse(deciding, sent, basis)
	if !ok {
		return nil, errMissingStamp
	}
	responded = min(responded, text.at)
	w := &wait{
		anchor:   anchor,
		capture:  anchor.captureEnd - anchor.captureStart,
		hold:     deciding.captureEnd - anchor.captureEnd,
		queue:    sent - deciding.captureEnd,
		response: responded - sent,
		rest:     text.at - responded,
		basis:    basis,
		resent:   sent != deciding.sends[0],
	}
	if at, ok := firstFrom(t.messages, sent); ok {
		w.toFirstMessage = new(at - sent)
	}
	return w, nil
}

// firstResponse returns t_first_resp, and the basis that it really has.
func (t *timeline) firstResponse(c *chunk, sent Micros, basis Basis) (Micros, Basis, bool) {
	if basis == BasisProbe {
		if roundTrip, ok := t.roundTripNear(sent); ok {
			return sent + roundTrip, basis, true
		}
		basis = BasisReply
	}
	at, ok := firstFrom(c.acks, sent)
	if !ok && basis == BasisReply {
		at, ok = firstFrom(t.messages, sent)
	}
	return at, basis, ok
}

// shared returns the parts that both waits have. held is audio that the client
// kept back, which is capture.
func (w *wait) shared(held Micros, text *Text) Wait {
	block := min(w.anchor.block, w.capture)
	resample := min(w.anchor.resample, w.capture-block)
	return Wait{
		Capture:         (w.capture + held).Millis(),
		Queue:           w.queue.Millis(),
		SendToFirstResp: w.response.Millis(),
		Total:           w.total().Millis(),
		DriverBlock:     block.Millis(),
		ResamplerDelay:  resample.Millis(),
		ChunkFill:       (w.capture + held - block - resample).Millis(),
		ServerQueue:     millis(text.Queue),
		ServerCompute:   millis(text.Compute),
	}
}

func (w *wait) asFirst(text *Text, c *Connection) *FirstWait {
	var held Micros
	if c.Batch {
		held = w.hold
	}
	first := &FirstWait{Wait: w.shared(held, text), FirstText: (w.hold - held + w.rest).Millis()}
	first.Words = len(tokenize(text.Text))
	if w.positioned {
		first.Hold = new((w.hold - held).Millis())
	}
	return first
}

func (w *wait) asFinal(text *Text, c *Connection) *FinalWait {
	final := &FinalWait{Wait: w.shared(0, text), Converge: w.rest.Millis(), HiddenDecode: millis(text.Hidden)}
	switch {
	case w.positioned:
		final.SilenceWait = new(w.hold.Millis())
	case c.Silence != nil:
		silence := min(*c.Silence, w.rest)
		final.SilenceWait, final.SilenceEstimated = new(silence.Millis()), true
		final.Converge = (w.rest - silence).Millis()
	}
	return final
}

func millis(m *Micros) *Millis {
	if m == nil {
		return nil
	}
	return new(m.Millis())
}
