package asr

import (
	"errors"
	"net/http"
	"strings"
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
	// cpp is the server in C++, which takes every message but eof for audio.
	cpp bool
}

func (v *vosk) Prepare(target *transport.Target) {
	v.Kit.Prepare(target)
	target.OnAnswer = func(header http.Header) { v.cpp = strings.Contains(header.Get("Server"), "Boost.Beast") }
}

func (v *vosk) Hello() {
	if !v.cpp {
		v.SendText(`{"config":{"sample_rate":16000,"words":true,"max_alternatives":0}}`)
	}
	v.Ready()
}

func (v *vosk) Audio(a Audio) {
	v.SendBinary(S16(a.PCM))
	v.unanswered = append(v.unanswered, v.Position())
}

func (v *vosk) Force() {
	if v.cpp {
		v.SendSilence(2*time.Second + silenceFrame) // the longest of a model's usual endpoint rules
	} else {
		v.ask(`{"reset" : 1}`)
	}
}

func (v *vosk) End() {
	if v.cpp {
		v.SendSilence(silenceFrame) // it reads eof as a C string, which must be followed by a zero in its buffer
	}
	v.ask(`{"eof" : 1}`)
}

// ask sends a control, which the server compares byte for byte, spaces included.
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

type voskReply struct {
	Partial, Text *string
	Result        []TimedWord
	// Alternatives take the place of a final's own fields, the best first.
	Alternatives []voskReply
}

func (v *vosk) Parse(m transport.Message) error {
	var reply voskReply
	decoded := Decode(m, &reply)
	if len(reply.Alternatives) > 0 {
		reply = reply.Alternatives[0]
	}
	if !decoded || reply.Partial == nil && reply.Text == nil || len(v.unanswered) == 0 {
		return nil
	}
	at := v.unanswered[0]
	v.unanswered = v.unanswered[1:]
	last := v.Ending() && len(v.unanswered) == 0
	if reply.Text == nil {
		v.Partial(Result{Text: *reply.Partial, Consumed: &at})
		return nil
	}
	if n := len(reply.Result); v.cpp && n > 0 && v.seconds(reply.Result[n-1].End) == nil {
		return &ServerError{Reason: "it times words beyond the audio sent; start it with VOSK_SAMPLE_RATE=16000"}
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
