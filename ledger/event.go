// Package ledger records when audio and text pass each stage of a run, and
// turns those records into figures.
//
// Times are monotonic offsets from the start of the run, and positions are
// offsets into the source's audio. A run only stamps events; every figure is
// a pure function of them, so an archived ledger gives what the run printed.
// What was not observed is nil, never zero.
package ledger

import "time"

// Micros is a time, position or duration in a ledger file.
type Micros int64

// Millis is a figure computed from a ledger.
type Millis float64

// ToMicros converts d, dropping nanoseconds.
func ToMicros(d time.Duration) Micros { return Micros(d / time.Microsecond) }

// Duration converts m.
func (m Micros) Duration() time.Duration { return time.Duration(m) * time.Microsecond }

// Millis converts m.
func (m Micros) Millis() Millis { return Millis(m) / 1000 }

// Duration converts m, to the nearest microsecond.
func (m Millis) Duration() time.Duration {
	return time.Duration(float64(m) * float64(time.Millisecond)).Round(time.Microsecond)
}

func (m Millis) micros() Micros { return ToMicros(m.Duration()) }

// Type says which field of an Event is set.
type Type string

// The types of event. A reader skips types that it does not know.
const (
	TypeHeader      Type = "header"       // Header; always the first line
	TypeStamps      Type = "stamps"       // Stamps
	TypeSpeechStart Type = "speech_start" // Pos
	TypeSpeechEnd   Type = "speech_end"   // Pos
	TypePartial     Type = "partial"      // Text
	TypeFinal       Type = "final"        // Text
	TypeConnect     Type = "connect"      // Connection
	TypeDisconnect  Type = "disconnect"   // Note: a close or failed attempt that we did not ask for
	TypeAbsence     Type = "absence"      // Absence
	TypeSwitch      Type = "switch"       // Switch
	TypeLost        Type = "lost"         // Loss
	TypeNote        Type = "note"         // Note
	TypeTurn        Type = "turn"         // Turn
	TypeReference   Type = "reference"    // Reference; before the text that it times
	TypeEdit        Type = "edit"         // Edit
	TypeTranslation Type = "translation"  // Translation
	TypeEnd         Type = "end"          // End; absent when the run was cut short
)

// An Event is one line of a ledger.
type Event struct {
	Type       Type        `json:"type"`
	T          Micros      `json:"t"`
	Header     *Header     `json:"header,omitempty"`
	Stamps     *Stamps     `json:"stamps,omitempty"`
	Pos        *Micros     `json:"pos,omitempty"`
	Text       *Text       `json:"text,omitempty"`
	Connection *Connection `json:"connection,omitempty"`
	Switch     *Switch     `json:"switch,omitempty"`
	Absence    *Absence    `json:"absence,omitempty"`
	Loss       *Loss       `json:"loss,omitempty"`
	Note       *Note       `json:"note,omitempty"`
	Turn       *Turn       `json:"turn,omitempty"`
	Reference  *Reference  `json:"reference,omitempty"`
	Edit       *Edit       `json:"edit,omitempty"`
	End        *End        `json:"end,omitempty"`

	Translation *Translation `json:"translation,omitempty"`
}

// Reasons that an utterance ended, where the server says.
const (
	EndedBySilence = "silence"
	EndedByFlush   = "flush"  // the input ended
	EndedByLength  = "length" // cut while the speaker went on
	// EndedBySpeaker means that the client cut a final where another voice took over. The next
	// final has the rest, and the two share the stamps of one result.
	EndedBySpeaker = "speaker"
)

// Text is a partial or a final. A blank final takes back the partials before
// it; a second final with the same number replaces the first.
type Text struct {
	Utterance int    `json:"utterance"`
	Text      string `json:"text"`
	// Written is the text for viewers, where the glossary makes it differ from what was heard.
	Written  *string `json:"written,omitempty"`
	Language string  `json:"language,omitempty"`
	Reason   string  `json:"reason,omitempty"`
	// Error says why a final stands in for one that never came.
	Error string `json:"error,omitempty"`

	// Start and End bound the audio that the text covers.
	Start *Micros `json:"start,omitempty"`
	End   *Micros `json:"end,omitempty"`
	// Consumed is the end of the audio that the text was made from.
	Consumed *Micros `json:"consumed,omitempty"`
	// Endpoint is the position at which the endpoint fired.
	Endpoint *Micros `json:"endpoint,omitempty"`

	// The server's own durations. Hidden is the part of Compute that was
	// done during the silence wait.
	Window  *Micros `json:"window,omitempty"`
	Queue   *Micros `json:"queue,omitempty"`
	Compute *Micros `json:"compute,omitempty"`
	Hidden  *Micros `json:"hidden,omitempty"`

	Detail
}

// Basis says what counts as a server's first response to a chunk.
type Basis string

// The bases, best first.
const (
	BasisAck   Basis = "ack"   // its receipt, sent before decoding
	BasisProbe Basis = "probe" // the round trip of the nearest ping
	BasisReply Basis = "reply" // its first message that can answer the chunk
)

// Connection describes a connection that has just become usable.
type Connection struct {
	Server    string `json:"server"`
	Dialect   string `json:"dialect"`
	Transport string `json:"transport"`
	TLS       bool   `json:"tls"`
	Region    string `json:"region,omitempty"`
	Basis     Basis  `json:"basis"`
	// Instance is what the server calls itself, among several behind one address.
	Instance string `json:"instance,omitempty"`
	// Silence is the endpoint silence that the server declares.
	Silence *Micros `json:"silence,omitempty"`
	// Batch means that the client sends nothing while someone speaks.
	Batch bool `json:"batch,omitempty"`

	DNS       *Micros `json:"dns"`
	TCP       *Micros `json:"tcp"`
	Handshake *Micros `json:"tls_handshake"`
	Upgrade   *Micros `json:"upgrade"`
}

// Switch is a move between the primary server and its fallback.
type Switch struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Trigger string `json:"trigger"`
}

// Causes of a Loss.
const (
	CauseOverflow     = "input overflow"
	CauseDevice       = "the device was away"
	CauseDisconnected = "no connection"
	CauseLink         = "sending fell behind"
	CauseRecognizer   = "the recognizer fell behind"
	CauseFailed       = "the recognizer failed"
	CauseBurst        = "more came at once than the buffer holds"
)

// Loss is audio that was never recognized. An overflow of unknown length has
// Start equal to End.
type Loss struct {
	Start Micros `json:"start"`
	End   Micros `json:"end"`
	Cause string `json:"cause"`
}

// Kinds of Note that the analysis or a view acts on.
const (
	NoteLanguage  = "language"  // what the recognizer heard
	NoteDevice    = "device"    // the device stopped or came back
	NoteSkipped   = "skipped"   // results that never arrived
	NoteRetryable = "retryable" // a disconnect worth retrying
	NoteFatal     = "fatal"     // a disconnect that ends the run
	NoteMove      = "move"      // the server is shutting down, and asked for a new connection
	NoteWarning   = "warning"
)

// A Note is something that the user was told.
type Note struct {
	Kind  string `json:"kind"`
	Text  string `json:"text"`
	Count int    `json:"count,omitempty"`
}

// End closes a ledger.
type End struct {
	// Finals counts non-blank finals, so that a listing need not read the file.
	Finals int `json:"finals"`
	// CPU is what the whole process used during the run.
	CPU *Micros `json:"cpu,omitempty"`
	// Interrupted means that the user stopped the run before its input ended.
	Interrupted bool   `json:"interrupted,omitempty"`
	Error       string `json:"error,omitempty"`
}

// complete reports whether e carries the field that its type promises.
func (e *Event) complete() bool {
	switch e.Type {
	case TypeHeader:
		return e.Header != nil
	case TypeStamps:
		return e.Stamps != nil && e.Stamps.aligned()
	case TypeSpeechStart, TypeSpeechEnd:
		return e.Pos != nil
	case TypePartial, TypeFinal:
		return e.Text != nil
	case TypeConnect:
		return e.Connection != nil
	case TypeSwitch:
		return e.Switch != nil
	case TypeAbsence:
		return e.Absence != nil
	case TypeLost:
		return e.Loss != nil
	case TypeNote, TypeDisconnect:
		return e.Note != nil
	case TypeTurn:
		return e.Turn != nil
	case TypeReference:
		return e.Reference != nil
	case TypeEdit:
		return e.Edit != nil
	case TypeTranslation:
		return e.Translation != nil
	case TypeEnd:
		return e.End != nil
	}
	// A newer type has a payload of its own. With one of ours, the type is damaged.
	return e.Type != "" && *e == Event{Type: e.Type, T: e.T}
}
