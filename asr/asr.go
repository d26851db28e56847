// Package asr knows what a recognizer's messages mean. Each dialect has a
// small adapter, and all of them give the same events. To add a dialect, write
// an [Adapter] and pass it to [Streaming].
//
// Positions count from the first sample sent on the session. What a server
// does not report is nil.
package asr

import (
	"context"
	"io"
	"strings"
	"time"

	"captions/ledger"
	"captions/transport"
)

// Options are the user's settings. A dialect passes on those that its server has.
type Options struct {
	// Language is a code or "auto"; "auto-Hant" also asks for Traditional Chinese.
	Language string
	// DefaultLanguage means that the user did not choose Language, so a server that has its own should use that.
	DefaultLanguage bool
	// Model is empty unless the user named one.
	Model  string
	Prompt string
	Key    string

	EndpointSilence time.Duration
	EndpointAuto    bool // a server that can adapt its wait should, in place of EndpointSilence
	MinSpeech       time.Duration
	SpeechPad       time.Duration
	VADThreshold    float64
	// ClientEndpoint means that the caller ends utterances, by calling Force.
	ClientEndpoint bool
	// Speakers asks a server that can to label voices.
	Speakers bool

	MaxLag     time.Duration
	Wait       bool
	FinalsOnly bool
	// Backlog is old audio that will be sent at once, after a reconnect.
	Backlog time.Duration
	// Earlier, if set, is what came just before that audio, for a server that can take it.
	Earlier *Earlier

	// PerUtterance makes a Batch dialect connect anew for each request.
	PerUtterance bool

	// Dump, if set, is given a line for each frame.
	Dump io.Writer
}

// LanguageCode returns the language's code, or "" if the server is to detect it.
func (o Options) LanguageCode() string {
	if strings.HasPrefix(o.Language, "auto") || strings.Contains(o.Language, ",") {
		return ""
	}
	return o.Language
}

// HotWords splits the prompt at commas.
func (o Options) HotWords() []string {
	var words []string
	for word := range strings.SplitSeq(o.Prompt, ",") {
		if word := strings.TrimSpace(word); word != "" {
			words = append(words, word)
		}
	}
	return words
}

// serverSilence keeps a server's endpoint behind the client's, yet within reach of a burst of silence.
func (o Options) serverSilence() time.Duration {
	if o.ClientEndpoint {
		return o.EndpointSilence + time.Second
	}
	return o.EndpointSilence
}

// Basis says what counts as the server's first response; see ledger.Basis.
type Basis string

// The bases.
const (
	BasisAck   Basis = "ack"
	BasisProbe Basis = "probe"
	BasisReply Basis = "reply"
)

// A Dialect is one server's protocol, and what it needs from the client.
type Dialect struct {
	Name string
	// Rate is the sample rate that Send takes.
	Rate int
	// MinChunk and MaxChunk bound the audio in one send. 0 means no bound.
	MinChunk, MaxChunk time.Duration
	Basis              Basis
	// Batch means that audio is held back until Force, so it needs ClientEndpoint.
	Batch bool
	// CanForce means that Force ends an utterance.
	CanForce bool
	// Open connects and returns once the server is ready for audio. ctx bounds only that.
	Open func(ctx context.Context, target transport.Target, options Options) (Session, error)
}

// Info is what a session learned as it opened.
type Info struct {
	Timing transport.Timing
	Model  string
	// Instance is what the server calls itself, among several behind one address.
	Instance string
	// Silence is the server's endpoint silence, where it is known.
	Silence *time.Duration
	// Effective holds, by flag name, each setting that the server has, as it took effect.
	Effective map[string]string
}

func newInfo() *Info { return &Info{Effective: map[string]string{}} }

// setSilence declares the endpoint silence in effect.
func (i *Info) setSilence(silence time.Duration) {
	i.Silence, i.Effective["endpoint-silence"] = &silence, silence.String()
}

// Earlier is the end of a phrase that an earlier connection closed in mid-speech.
type Earlier struct {
	// PCM is at 16 kHz, and Text is all that it says.
	PCM            []float32
	Text, Language string
}

// setSpeakers says whether the server has been asked to label voices.
func (i *Info) setSpeakers(asked bool) {
	if asked {
		i.Effective["speakers"] = "server"
	}
}

// Audio is one chunk.
type Audio struct {
	// Chunk is the number that receipts echo.
	Chunk int
	PCM   []float32
	// InUtterance is true from when the client's detector hears speech until its endpoint.
	InUtterance bool
}

// A Session is one connection to a recognizer. One goroutine may call Send,
// Force and End, in order; any may call the rest.
type Session interface {
	Info() Info
	Send(Audio) error
	// Force asks for a final of the audio sent so far.
	Force() error
	// End says that no more audio will come. Events closes after the last final.
	End() error
	// Events closes when the session is over, for whatever reason.
	Events() <-chan Event
	// Err says why Events closed: nil only after End had its answer. See Fatal.
	Err() error
	// Close gives the session up at once.
	Close()
}

// EventKind says which fields of an Event are set.
type EventKind int

// The kinds of event.
const (
	// Message is any message but a greeting, receipt or heartbeat. It precedes the events that it carries.
	Message EventKind = iota + 1
	// Ack answers Chunk.
	Ack
	// Pong answers the ping sent at Sent.
	Pong
	// Text has a Result.
	Text
	// Status has the server's Lag.
	Status
	// Notice has a Note.
	Notice
)

// An Event is something that a server said, and when it arrived.
type Event struct {
	Kind   EventKind
	At     time.Time
	Chunk  int
	Sent   time.Time
	Lag    time.Duration
	Result Result
	Note   Note
	// Raw is the start of a Message, without keys.
	Raw string
}

// A Result is the whole text of an utterance so far. Finals come in order. A
// blank final takes back the partials before it; a second final for the latest
// utterance replaces the first.
type Result struct {
	// Utterance counts up within the session; a partial and its final share it.
	Utterance int
	Text      string
	Final     bool
	Language  string
	// Reason is "silence", "flush" or "length" (cut in mid-speech), where the server says.
	Reason string
	// Error says why a final stands in for one that never came.
	Error string

	// Start and End bound the audio that the text covers. After a reconnect,
	// audio is resent from the last final's End.
	Start, End *time.Duration
	// Consumed is the end of the audio that the text was made from, and Endpoint
	// the position at which the endpoint fired. Word times are neither.
	Consumed, Endpoint *time.Duration
	// The server's own durations; see ledger.Text.
	Window, Queue, Compute, Hidden *time.Duration

	ledger.Detail
}

// Kinds of Note. A server may use others.
const (
	NoteDropped = "dropped" // the audio from Start to End
	NoteSkipped = "skipped" // Count results never arrived
	NoteWarning = "warning"
	NoteError   = "error" // with an End, the audio from Start to End could not be recognized
)

// A Note is something that the user should be told.
type Note struct {
	Kind       string
	Text       string
	Count      int
	Start, End time.Duration
}
