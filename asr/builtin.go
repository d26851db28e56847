package asr

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"captions/asr/wire"
	"captions/transport"
)

// Builtin is the dialect of `captions serve`.
var Builtin = Streaming(
	Dialect{Name: "captions", Rate: wire.Rate, Basis: BasisAck, CanForce: true},
	func() Adapter { return new(builtin) },
)

// distantSilence is far enough off that the client's endpoint always comes first.
const distantSilence = 10 * time.Second

type builtin struct{ Kit }

func (b *builtin) Hello() {
	o := b.Options
	if o.ClientEndpoint {
		o.EndpointSilence, o.EndpointAuto = distantSilence, false
	}
	if o.DefaultLanguage && o.Language == "auto" {
		o.Language = "" // which older servers understand too
	}
	b.SendJSON(wire.Request{
		Type: wire.TypeHello, Version: wire.Version, Backlog: *wire.ToMicros(o.Backlog), Settings: o.Wire(),
	})
}

func (b *builtin) Audio(a Audio) { b.SendBinary(wire.EncodeChunk(uint32(a.Chunk), a.PCM)) }
func (b *builtin) Force()        { b.SendJSON(wire.Request{Type: wire.TypeFlush}) }
func (b *builtin) End()          { b.SendJSON(wire.Request{Type: wire.TypeEnd}) }

// Closed never takes a goodbye for the answer to End, which is a message.
func (b *builtin) Closed(goodbye *transport.CloseError) error { return goodbye }

func (b *builtin) Parse(m transport.Message) error {
	var r wire.Reply
	if json.Unmarshal(m.Data, &r) != nil {
		return nil
	}
	b.routine = true
	switch {
	case r.Type == wire.TypeReady:
		b.resume(r.MaxMessage)
		describeBuiltin(b.Ready(), r)
	case r.Type == wire.TypeAck && r.Chunk != nil:
		b.report(Event{Kind: Ack, Chunk: int(*r.Chunk)})
	case r.Type == wire.TypeStatus && r.Lag != nil:
		b.report(Event{Kind: Status, Lag: max(0, *r.Lag.Duration())})
	case (r.Type == wire.TypePartial || r.Type == wire.TypeFinal) && r.Utterance != nil:
		b.routine = false
		b.result(r)
	case r.Type == wire.TypeNotice:
		note := Note{Kind: r.Kind, Text: r.Text}
		if start, end := b.at(r.Start), b.at(r.End); start != nil && end != nil && *start <= *end {
			note.Start, note.End = *start, *end
		}
		b.note(note)
	case r.Type == wire.TypeError:
		return &ServerError{Reason: r.Text, Retry: r.Retry, Move: r.Retry && r.Kind == wire.KindMove}
	case r.Type == wire.TypeDone && b.Ending():
		return ErrDone
	default:
		b.routine = false
	}
	return nil
}

// resume sends what came before, if it fits. A server that names no limit is too old to use it.
func (b *builtin) resume(messageLimit int) {
	e := b.Options.Earlier
	if e == nil {
		return
	}
	request := wire.Resume{Type: wire.TypeResume, Audio: S16(e.PCM), Text: e.Text, Language: e.Language}
	if data, err := json.Marshal(request); err == nil && len(data) <= messageLimit {
		b.SendText(string(data))
	}
}

func describeBuiltin(info *Info, r wire.Reply) {
	info.Model, info.Effective["model"], info.Effective["threads"] = r.Model, r.Model, strconv.Itoa(r.Threads)
	info.Instance = r.Instance
	if r.PartialModel != "" {
		info.Effective["partial-model"] = r.PartialModel
	}
	s := r.Settings
	if s == nil {
		return
	}
	info.Silence = s.EndpointSilence.Duration()
	info.Effective["language"], info.Effective["prompt"] = s.Language, s.Prompt
	if s.VADThreshold != nil {
		info.Effective["vad-threshold"] = fmt.Sprint(*s.VADThreshold)
	}
	for name, value := range map[string]*wire.Micros{
		"endpoint-silence": s.EndpointSilence, "min-speech": s.MinSpeech, "speech-pad": s.SpeechPad, "max-lag": s.MaxLag,
	} {
		if value != nil {
			info.Effective[name] = value.Duration().String()
		}
	}
	if s.EndpointAuto {
		info.Effective["endpoint-silence"] = "auto"
	}
}
