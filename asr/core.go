package asr

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"strings"
	"time"

	"captions/asr/wire"
	"captions/transport"
)

// After End, a server that has no last word has finished once it is quiet for
// endQuiet, or for slowestPass if it may still be decoding.
const (
	endQuiet    = 5 * time.Second
	slowestPass = 15 * time.Second
)

// errDone is how an adapter says that the answer to End is complete.
var errDone = errors.New("done")

// An adapter translates between one streaming dialect and events. It embeds a
// core, through which it sends and reports, and which gives most methods a
// default. The methods are never called concurrently, and an error from any
// ends the session. Only parse, tick and closed may report.
type adapter interface {
	shared() *core
	hello()
	// audio sends samples, be they the caller's or padding.
	audio(Audio)
	force()
	end()
	// parse ignores what it does not know.
	parse(transport.Message) error
	// tick is called every tickPeriod.
	tick() error
	// closed says what the server's goodbye means.
	closed(*transport.CloseError) error
}

// A core is what every adapter keeps.
type core struct {
	options Options
	// info is nil until the server is ready for audio.
	info *Info
	clock
	transcript

	outbox []transport.Message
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
	maxSpeed   float64
	tickPeriod time.Duration
}

func newCore(rate int, options Options) core {
	return core{options: options, tickPeriod: tickPeriod, clock: clock{rate: rate, forceSilence: options.EndpointSilence}}
}

func (c *core) shared() *core { return c }
func (c *core) hello()        {}
func (c *core) tick() error   { return nil }
func (c *core) ending() bool  { return !c.ended.IsZero() }

// overloaded matches a refusal that time will mend, whatever its code.
var overloaded = regexp.MustCompile(`(?i)too many|concurren|in use|capacity|try again`)

// closed takes a normal close after End for its answer. Any other is worth
// retrying, unless its code blames the client's key, settings or data.
func (c *core) closed(goodbye *transport.CloseError) error {
	const noStatus = 1005
	if c.ending() && (goodbye.Code == transport.CloseNormal || goodbye.Code == noStatus) {
		return errDone
	}
	reason := goodbye.Error()
	if c.complaint != "" {
		reason = c.complaint + " (" + reason + ")"
	}
	switch goodbye.Code {
	case transport.CloseBadMessage, transport.ClosePolicy, transport.CloseTooBig, 1007, 3000, 3003, 4000, 4400, 4401, 4403:
		return &ServerError{Reason: reason, Retry: overloaded.MatchString(reason)}
	}
	return goodbye
}

// quietSince returns how long the server has said nothing, counting from no earlier than t.
func (c *core) quietSince(t time.Time) time.Duration {
	return min(c.now.Sub(t), c.now.Sub(c.lastHeard))
}

// doneIfQuiet ends a session whose server does not say when it has finished.
func (c *core) doneIfQuiet(limit time.Duration) error {
	if c.ending() && c.quietSince(c.ended) >= limit {
		return errDone
	}
	return nil
}

// doneIfSettled is more patient while speech or a partial has no final.
func (c *core) doneIfSettled() error {
	if c.open.Text != "" || c.lastSpeech.After(c.lastFinal) {
		return c.doneIfQuiet(slowestPass)
	}
	return c.doneIfQuiet(endQuiet)
}

func (c *core) send(m transport.Message) {
	c.outbox, c.lastSent = append(c.outbox, m), c.now
}

func (c *core) sendText(text string)   { c.send(transport.Text(text)) }
func (c *core) sendBinary(data []byte) { c.send(transport.Message{Binary: true, Data: data}) }

// keepAlive sends text if nothing else has been sent for a period.
func (c *core) keepAlive(text string, period time.Duration) {
	if c.info != nil && !c.ending() && c.now.Sub(c.lastSent) >= period {
		c.sendText(text)
	}
}

// silenceFrame suits every server that sets no limit.
const silenceFrame = 200 * time.Millisecond

// sendSilence makes a server with no flush hear a pause, without waiting for one.
// Positions stay on the caller's clock.
func sendSilence(a adapter, length, frame time.Duration) {
	c := a.shared()
	zeros := make([]float32, c.samples(frame))
	for ; length > 0; length -= frame {
		c.burst = c.now
		c.pad(len(zeros))
		a.audio(Audio{PCM: zeros})
	}
}

// language returns the language's code, or "" if the server is to detect it.
func (o Options) language() string {
	if strings.HasPrefix(o.Language, "auto") {
		return ""
	}
	return o.Language
}

// hotWords splits the prompt at commas.
func (o Options) hotWords() []string {
	var words []string
	for word := range strings.SplitSeq(o.Prompt, ",") {
		if word = strings.TrimSpace(word); word != "" {
			words = append(words, word)
		}
	}
	return words
}

func newInfo() *Info { return &Info{Effective: map[string]string{}} }

// setSilence declares the endpoint silence in effect.
func (i *Info) setSilence(silence time.Duration) {
	i.Silence, i.Effective["endpoint-silence"] = &silence, silence.String()
}

// encodeJSON encodes one of this package's own types, which cannot fail.
func encodeJSON[T any](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// decode reports whether m is JSON. A field of an unexpected type is left
// unset, since servers reuse names across their kinds of message.
func decode[T any](m transport.Message, into *T) bool {
	err := json.Unmarshal(m.Data, into)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mistyped
}

func s16(pcm []float32) []byte { return wire.AppendS16(make([]byte, 0, 2*len(pcm)), pcm) }

func f32(pcm []float32) []byte {
	data := make([]byte, 0, 4*len(pcm))
	for _, sample := range pcm {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(max(-1, min(1, sample))))
	}
	return data
}
