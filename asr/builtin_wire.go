package asr

import (
	"cmp"
	"strings"
	"time"

	"captions/asr/wire"
)

// Wire returns the options that the built-in protocol carries.
func (o Options) Wire() *wire.Settings {
	return &wire.Settings{
		Language: o.Language, DefaultLanguage: o.DefaultLanguage, Prompt: o.Prompt, VADThreshold: &o.VADThreshold,
		EndpointSilence: wire.ToMicros(o.EndpointSilence), MinSpeech: wire.ToMicros(o.MinSpeech),
		SpeechPad: wire.ToMicros(o.SpeechPad), MaxLag: wire.ToMicros(o.MaxLag),
		EndpointAuto: o.EndpointAuto, Wait: o.Wait, FinalsOnly: o.FinalsOnly,
	}
}

// WithWire returns a server's defaults, o, with the settings that a client gave.
func (o Options) WithWire(s *wire.Settings) Options {
	if s == nil {
		return o
	}
	o.Language, o.Prompt = languageInEffect(o.Language, s), cmp.Or(s.Prompt, o.Prompt)
	o.Wait, o.FinalsOnly = s.Wait, s.FinalsOnly
	if s.EndpointAuto || s.EndpointSilence != nil {
		o.EndpointAuto = s.EndpointAuto
	}
	o.VADThreshold = *cmp.Or(s.VADThreshold, &o.VADThreshold)
	o.EndpointSilence = *cmp.Or(s.EndpointSilence.Duration(), &o.EndpointSilence)
	o.MinSpeech = *cmp.Or(s.MinSpeech.Duration(), &o.MinSpeech)
	o.SpeechPad = *cmp.Or(s.SpeechPad.Duration(), &o.SpeechPad)
	o.MaxLag = *cmp.Or(s.MaxLag.Duration(), &o.MaxLag)
	return o
}

// languageInEffect chooses between a server's language and a client's. A client that chose
// none may still ask for the script of its locale, which holds unless the server names one.
func languageInEffect(servers string, client *wire.Settings) string {
	own := strings.ToLower(servers)
	switch {
	case !client.DefaultLanguage, own == "":
		return cmp.Or(client.Language, servers)
	case (own == "auto" || own == "zh") && strings.HasSuffix(client.Language, "-Hant"):
		return own + "-Hant"
	}
	return servers
}

// Wire returns the result as message number seq of the built-in protocol.
func (r Result) Wire(seq int) wire.Reply {
	reply := wire.Reply{
		Type: wire.TypePartial, Seq: seq, Utterance: &r.Utterance, Text: r.Text, Language: r.Language, Reason: r.Reason,
		Start: ifKnown(r.Start, wire.ToSamples), End: ifKnown(r.End, wire.ToSamples),
		Consumed: ifKnown(r.Consumed, wire.ToSamples), Endpoint: ifKnown(r.Endpoint, wire.ToSamples),
		Window: ifKnown(r.Window, wire.ToMicros), Queue: ifKnown(r.Queue, wire.ToMicros),
		Compute: ifKnown(r.Compute, wire.ToMicros), Hidden: ifKnown(r.Hidden, wire.ToMicros), Detail: r.Detail,
	}
	if r.Final {
		reply.Type = wire.TypeFinal
	}
	return reply
}

func ifKnown[T any](d *time.Duration, convert func(time.Duration) *T) *T {
	if d == nil {
		return nil
	}
	return convert(*d)
}

func (b *builtin) at(position *wire.Samples) *time.Duration {
	if position == nil {
		return nil
	}
	return b.Locate(float64(*position), time.Second/wire.Rate)
}

func (b *builtin) result(r wire.Reply) {
	if r.Seq == 0 {
		r.Seq = b.passed + 1
	}
	b.inOrder(r.Seq, true, Result{
		Utterance: *r.Utterance, Text: r.Text, Final: r.Type == wire.TypeFinal, Language: r.Language, Reason: r.Reason,
		Start: b.at(r.Start), End: b.at(r.End), Consumed: b.at(r.Consumed), Endpoint: b.at(r.Endpoint),
		Window: r.Window.Duration(), Queue: r.Queue.Duration(), Compute: r.Compute.Duration(), Hidden: r.Hidden.Duration(),
		Detail: b.locateDetail(r.Detail),
	})
}
