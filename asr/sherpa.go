package asr

import (
	"encoding/hex"
	"strings"
	"time"

	"captions/transport"
)

// Sherpa is both of sherpa-onnx's streaming servers. The C++ one flags finals
// and times tokens; the Python one only moves on to the next segment.
var Sherpa = Streaming(
	Dialect{Name: "sherpa", MaxChunk: 10 * time.Second, CanForce: true},
	func() Adapter { return new(sherpa) },
)

const (
	// sherpaPause covers the default endpoint of 1.2 s and the two model windows that show it.
	sherpaPause = 2 * time.Second
	// tokenLength bounds a token, of which the server times only the start.
	tokenLength = 0.4 // seconds
	// tokenFrame is the step in which the server times tokens.
	tokenFrame = 0.04
)

type sherpa struct {
	Kit
	segment int
}

func (s *sherpa) Audio(a Audio) { s.SendBinary(F32(a.PCM)) }
func (s *sherpa) Force()        { s.SendSilence(sherpaPause) }
func (s *sherpa) End()          { s.SendText("Done") }

func (s *sherpa) Parse(m transport.Message) error {
	if s.Ending() && string(m.Data) == "Done!" {
		return ErrDone
	}
	var reply struct {
		Text       *string
		Segment    int
		Tokens     []string
		Timestamps []float64
		StartTime  float64 `json:"start_time"`
		IsFinal    bool    `json:"is_final"`
	}
	if !Decode(m, &reply) || reply.Text == nil || reply.Segment < s.segment {
		return nil
	}
	if reply.Segment > s.segment && s.open.Text != "" {
		s.Final(s.Credit(s.open))
	}
	s.segment = reply.Segment
	r := Result{Text: *reply.Text}
	if n := len(reply.Timestamps); n > 0 {
		r.Start = s.seconds(reply.StartTime + reply.Timestamps[0])
		r.End = s.seconds(reply.StartTime + reply.Timestamps[n-1] + tokenLength)
	}
	r.Words = s.locateWords(sherpaWords(reply.Tokens, reply.Timestamps, reply.StartTime), time.Second)
	switch {
	case !reply.IsFinal:
		s.Partial(r)
	case cleanText(r.Text) == "":
		s.Final(r)
	default:
		s.Final(s.Credit(r))
	}
	return nil
}

// sherpaWords lets a word last from the frame of its first token to that of its last.
func sherpaWords(tokens []string, times []float64, origin float64) []TimedWord {
	if len(tokens) != len(times) {
		return nil
	}
	timed := make([]TimedWord, len(tokens))
	for i, token := range tokens {
		if digits, isByte := strings.CutPrefix(token, "<0x"); isByte {
			part, _ := hex.DecodeString(strings.TrimSuffix(digits, ">")) // of a character
			token = string(part)
		}
		timed[i] = TimedWord{
			Text: strings.ReplaceAll(token, "▁", " "), Start: origin + times[i], End: origin + times[i] + tokenFrame,
		}
	}
	return joinTokens(timed)
}
