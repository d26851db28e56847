package asr

import (
	"encoding/json"
	"fmt"
	"regexp"
	"time"

	"captions/transport"
)

// After End, a server that has no last word has finished once it is quiet for
// endQuiet, or for slowestPass if it may still be decoding.
const (
	endQuiet    = 5 * time.Second
	slowestPass = 15 * time.Second
)

// A Kit is the part that every [Adapter] shares. Embed it by value; [Streaming] sets it up.
type Kit struct {
	// Options are the user's settings.
	Options Options

	adapter Adapter
	// info is nil until the server is ready for audio.
	info *Info
	clock
	transcript

	outbox []transport.Message
	// unsendable is why a message could not be encoded.
	unsendable error
	// lastSent and lastHeard are the times of the latest messages each way.
	lastSent, lastHeard time.Time
	// lastSpeech is when audio with InUtterance was last sent.
	lastSpeech time.Time
	// burst is when silence was last sent ahead of time.
	burst time.Time
	// ended is when End was called.
	ended time.Time
	// routine marks the message being parsed as a greeting, receipt or heartbeat.
	routine bool
	// complaint is the server's last error, which may explain its goodbye.
	complaint string
	// maxSpeed, if set, holds a backlog to this multiple of real time.
	maxSpeed float64
	// inUtterance is that of the latest audio, for utteranceEnded.
	inUtterance bool
	// refusal is why Prepare found that the server cannot take the options.
	refusal error
}

// utteranceEnded serves a server that finds no endpoints. It reports the client's, unless the caller forces them.
func (k *Kit) utteranceEnded(a Audio) bool {
	ended := k.inUtterance && !a.InUtterance && !k.Options.ClientEndpoint
	k.inUtterance = a.InUtterance
	return ended
}

func (k *Kit) kit() *Kit { return k }

// Prepare by default sends the key, if there is one, as a bearer token.
func (k *Kit) Prepare(target *transport.Target) { setKey(target, "Bearer ", k.Options.Key) }

// Hello by default sends nothing, and is ready at once.
func (k *Kit) Hello() { k.Ready() }

// Audio by default sends a binary message of 16-bit samples.
func (k *Kit) Audio(a Audio) { k.SendBinary(S16(a.PCM)) }

// Force by default does nothing.
func (k *Kit) Force() {}

// Tick by default does nothing. See [Kit.KeepAlive] and [Kit.DoneIfSettled].
func (k *Kit) Tick() error { return nil }

// overloaded matches a refusal that time will mend, whatever its code.
var overloaded = regexp.MustCompile(`(?i)too many|concurren|in use|capacity|try again`)

// Closed by default takes a normal close after End for its answer. Any other is
// worth retrying, unless its code blames the client's key, settings or data.
func (k *Kit) Closed(goodbye *transport.CloseError) error {
	const noStatus = 1005
	if k.Ending() && (goodbye.Code == transport.CloseNormal || goodbye.Code == noStatus) {
		return ErrDone
	}
	reason := goodbye.Error()
	if k.complaint != "" {
		reason = k.complaint + " (" + reason + ")"
	}
	switch goodbye.Code {
	case transport.CloseBadMessage, transport.ClosePolicy, transport.CloseTooBig, 1007, 3000, 3003, 4000, 4400, 4401, 4403:
		return &ServerError{Reason: reason, Retry: overloaded.MatchString(reason)}
	}
	return goodbye
}

// Ready lets audio flow. The adapter may add what it knows of the server to the Info.
func (k *Kit) Ready() *Info {
	k.info, k.routine = newInfo(), true
	return k.info
}

// Ending reports whether End has been called.
func (k *Kit) Ending() bool { return !k.ended.IsZero() }

// SendText sends a text message.
func (k *Kit) SendText(text string) { k.send(transport.Text(text)) }

// SendBinary sends a binary message, and keeps data until it has been written.
func (k *Kit) SendBinary(data []byte) { k.send(transport.Message{Binary: true, Data: data}) }

// SendJSON sends value as a text message. One that cannot be encoded ends the session.
func (k *Kit) SendJSON(value any) {
	data, err := json.Marshal(value)
	if err != nil {
		k.unsendable = fmt.Errorf("the dialect cannot encode its message: %w", err)
		return
	}
	k.send(transport.Message{Data: data})
}

func (k *Kit) send(m transport.Message) { k.outbox, k.lastSent = append(k.outbox, m), k.now }

// KeepAlive, called from Tick, sends text if nothing else has been sent for a period.
func (k *Kit) KeepAlive(text string, period time.Duration) {
	if k.info != nil && !k.Ending() && k.now.Sub(k.lastSent) >= period {
		k.SendText(text)
	}
}

// silenceFrame suits every server that sets no limit.
const silenceFrame = 200 * time.Millisecond

// SendSilence makes a server that has no flush hear a pause, without waiting for
// one. The silence goes through Audio, and is left out of every position.
func (k *Kit) SendSilence(length time.Duration) { k.sendSilence(length, silenceFrame) }

func (k *Kit) sendSilence(length, frame time.Duration) {
	zeros := make([]float32, k.samples(frame))
	for ; length > 0 && k.adapter != nil; length -= frame {
		k.burst = k.now
		k.pad(len(zeros))
		k.adapter.Audio(Audio{PCM: zeros})
	}
}

// Partial reports the whole text of the current utterance, if it changed.
func (k *Kit) Partial(r Result) {
	r.Text = cleanText(r.Text)
	if r.Text != "" && r.Text != k.open.Text {
		r.Utterance, r.Final = k.utterance, false
		k.publish(r)
	}
}

// Final ends the current utterance. A blank one is reported only if it tells something.
// One without Words keeps those of a partial with the same text.
func (k *Kit) Final(r Result) {
	if r.Words == nil && cleanText(r.Text) == k.open.Text {
		r.Words = k.open.Words
	}
	if cleanText(r.Text) != "" || k.open.Text != "" || r.Endpoint != nil {
		r.Utterance, r.Final = k.utterance, true
		k.publish(r)
	}
}

// Warn tells the user of a problem that does not end the session.
func (k *Kit) Warn(text string) { k.note(Note{Kind: NoteWarning, Text: text}) }

// DoneIfSettled, called from Tick, serves a server that does not say when it has
// finished. It returns ErrDone after End and 5 s of quiet, or 15 s while speech has no final.
func (k *Kit) DoneIfSettled() error {
	if k.open.Text != "" || k.lastSpeech.After(k.lastFinal) {
		return k.doneIfQuiet(slowestPass)
	}
	return k.doneIfQuiet(endQuiet)
}

func (k *Kit) doneIfQuiet(limit time.Duration) error {
	if k.Ending() && min(k.now.Sub(k.ended), k.now.Sub(k.lastHeard)) >= limit {
		return ErrDone
	}
	return nil
}
