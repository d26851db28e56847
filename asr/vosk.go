package asr

import (
	"errors"
	"time"

	"captions/transport"
)

// Vosk answers every chunk, in order, so each reply names the audio it was
// made from. It answers only after decoding, so a reply is no receipt.
// Its phrase list forbids all other words, and so cannot carry hot words.
var Vosk = Streaming(
	Dialect{Name: "vosk", MaxChunk: 10 * time.Second, CanForce: true},
	func() Adapter { return new(vosk) },
)

// maxUnanswered is over ten minutes of the smallest chunks.
const maxUnanswered = 1 << 16

type vosk struct {
	Kit
	// unanswered holds the position of each message that awaits its reply.
	unanswered []time.Duration
}

func (v *vosk) Hello() {
	v.SendText(`{"config":{"sample_rate":16000,"words":true}}`)
	v.Ready()
}

func (v *vosk) Audio(a Audio) {
	v.SendBinary(S16(a.PCM))
	v.unanswered = append(v.unanswered, v.Position())
}

// The server compares these byte for byte, spaces included.
func (v *vosk) Force() { v.ask(`{"reset" : 1}`) }
func (v *vosk) End()   { v.ask(`{"eof" : 1}`) }

func (v *vosk) ask(text string) {
	v.SendText(text)
	v.unanswered = append(v.unanswered, v.Position())
}

func (v *vosk) Tick() error {
	if len(v.unanswered) > maxUnanswered {
		return errors.New("the server does not answer audio as Vosk does; is --dialect right?")
	}
	return nil
}

func (v *vosk) Parse(m transport.Message) error {
	var reply struct {
		Partial, Text *string
		Result        []TimedWord
	}
	if !Decode(m, &reply) || reply.Partial == nil && reply.Text == nil || len(v.unanswered) == 0 {
		return nil
	}
	at := v.unanswered[0]
	v.unanswered = v.unanswered[1:]
	last := v.Ending() && len(v.unanswered) == 0
	if reply.Text == nil {
		v.Partial(Result{Text: *reply.Partial, Consumed: &at})
		return nil
	}
	r := v.Timed(Result{Text: *reply.Text, Consumed: &at, Endpoint: &at}, reply.Result, time.Second)
	if last {
		r.Reason = reasonFlush
	}
	v.Final(r)
	if last {
		return ErrDone
	}
	return nil
}
