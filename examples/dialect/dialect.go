package main

import (
	"cmp"
	"time"

	"captions/asr"
	"captions/transport"
)

// scribe is a protocol such as a team might write for its own recognizer:
//
//	> {"op": "start", "language": "en"}
//	< {"event": "ready"}
//	> binary messages of 16 kHz 16-bit samples
//	< {"event": "partial", "text": "good"}
//	< {"event": "final", "text": "good morning", "words": [{"text": "good", "start": 120, "end": 400}, …]}
//	> {"op": "stop"}
//	< {"event": "done"}, or at any time {"event": "error", "text": "…"}
var scribe = asr.Streaming(asr.Dialect{Name: "scribe"}, func() asr.Adapter { return new(adapter) })

type request struct {
	Op       string `json:"op"`
	Language string `json:"language,omitempty"`
}

type reply struct {
	Event string          `json:"event"`
	Text  string          `json:"text,omitempty"`
	Words []asr.TimedWord `json:"words,omitempty"`
}

// The Kit sends the key and the audio, and reads the server's goodbye.
type adapter struct{ asr.Kit }

func (a *adapter) Hello() { a.SendJSON(request{Op: "start", Language: a.language()}) }
func (a *adapter) End()   { a.SendJSON(request{Op: "stop"}) }

func (a *adapter) language() string { return cmp.Or(a.Options.LanguageCode(), "auto") }

func (a *adapter) Parse(m transport.Message) error {
	var r reply
	if !asr.Decode(m, &r) {
		return nil
	}
	result := a.Timed(asr.Result{Text: r.Text}, r.Words, time.Millisecond)
	switch r.Event {
	case "ready":
		a.Ready().Effective["language"] = a.language() // for the ledger's header
	case "partial":
		a.Partial(result)
	case "final":
		a.Final(result)
	case "done":
		return asr.ErrDone
	case "error":
		return &asr.ServerError{Reason: r.Text}
	}
	return nil
}
