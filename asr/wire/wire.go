// Package wire defines the built-in server's protocol, which docs/protocol.md describes.
//
// Positions count 16 kHz samples from the start of the connection. Durations
// are in microseconds. Neither side ever sends a reading of its clock.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"time"

	"captions/ledger"
)

// Version changes only when an old peer could no longer follow.
const Version = 1

// Rate is the sample rate of all audio.
const Rate = 16000

// Types of message from the client.
const (
	TypeHello  = "hello"
	TypeResume = "resume" // before any audio: the words that it follows
	TypeFlush  = "flush"  // end the open utterance now
	TypeEnd    = "end"    // flush, answer with done, and close
)

// Types of message from the server.
const (
	TypeReady   = "ready"
	TypeAck     = "ack"
	TypePartial = "partial"
	TypeFinal   = "final"
	TypeStatus  = "status"
	TypeNotice  = "notice"
	TypeError   = "error"
	TypeDone    = "done"
)

// KindMove is the kind of the error with which a server that is shutting down asks its client to go elsewhere.
const KindMove = "move"

// Request is a text message from the client.
type Request struct {
	Type     string    `json:"type"`
	Version  int       `json:"version,omitempty"`
	Settings *Settings `json:"settings,omitempty"`
	// Backlog is old audio that the client is about to send in a burst, which
	// the server should work through rather than drop.
	Backlog Micros `json:"backlog_us,omitempty"`
}

// Resume is a text message of TypeResume: the end of a phrase that another connection closed in mid-speech.
type Resume struct {
	Type string `json:"type"`
	// Audio holds 16-bit samples, and Text is all that they say.
	Audio    []byte `json:"audio"`
	Text     string `json:"text"`
	Language string `json:"language"`
}

// Settings belong to one connection. Those left out take the server's defaults.
//
// EndpointAuto asks for a silence wait that adapts to the speech. Beside it,
// EndpointSilence is in a hello for servers that cannot adapt, and in a ready
// the longest wait.
//
// DefaultLanguage lets the server's own language, if it has one, replace Language.
type Settings struct {
	Language        string   `json:"language,omitempty"`
	DefaultLanguage bool     `json:"default_language,omitempty"`
	Prompt          string   `json:"prompt,omitempty"`
	EndpointSilence *Micros  `json:"endpoint_silence_us,omitempty"`
	EndpointAuto    bool     `json:"endpoint_auto,omitempty"`
	MinSpeech       *Micros  `json:"min_speech_us,omitempty"`
	SpeechPad       *Micros  `json:"speech_pad_us,omitempty"`
	VADThreshold    *float64 `json:"vad_threshold,omitempty"`
	MaxLag          *Micros  `json:"max_lag_us,omitempty"`
	Wait            bool     `json:"wait,omitempty"`
	FinalsOnly      bool     `json:"finals_only,omitempty"`
}

// Reply is a text message from the server. Its type says which fields are set.
type Reply struct {
	Type string `json:"type"`

	// ready
	Version      int       `json:"version,omitempty"`
	Instance     string    `json:"instance,omitempty"`
	Model        string    `json:"model,omitempty"`
	PartialModel string    `json:"partial_model,omitempty"`
	MaxMessage   int       `json:"max_message,omitempty"`
	Threads      int       `json:"threads,omitempty"`
	Settings     *Settings `json:"settings,omitempty"`

	// ack
	Chunk *uint32 `json:"chunk,omitempty"`

	// status
	Lag *Micros `json:"lag_us,omitempty"`

	// partial and final; Seq counts them from 1
	Seq       int      `json:"seq,omitempty"`
	Utterance *int     `json:"utterance,omitempty"`
	Text      string   `json:"text,omitempty"`
	Language  string   `json:"language,omitempty"`
	Reason    string   `json:"reason,omitempty"`
	Start     *Samples `json:"start,omitempty"`
	End       *Samples `json:"end,omitempty"`
	Consumed  *Samples `json:"consumed,omitempty"`
	Endpoint  *Samples `json:"endpoint,omitempty"`
	Window    *Micros  `json:"window_us,omitempty"`
	Queue     *Micros  `json:"queue_us,omitempty"`
	Compute   *Micros  `json:"compute_us,omitempty"`
	Hidden    *Micros  `json:"hidden_us,omitempty"`
	// Positions in Detail are in microseconds.
	ledger.Detail

	// notice and error, which also have Text; dropped audio has Start and End
	Kind  string `json:"kind,omitempty"`
	Retry bool   `json:"retry,omitempty"`
}

// EncodeAck returns the receipt for a chunk.
func EncodeAck(chunk uint32) []byte {
	data, _ := json.Marshal(Reply{Type: TypeAck, Chunk: &chunk}) // a plain struct
	return data
}

// DecodeAck undoes EncodeAck.
//
// Deprecated: Read every message as a Reply.
func DecodeAck(data []byte) (chunk uint32, ok bool) {
	var r Reply
	if json.Unmarshal(data, &r) != nil || r.Type != TypeAck || r.Chunk == nil {
		return 0, false
	}
	return *r.Chunk, true
}

// Micros is a duration.
type Micros int64

// ToMicros converts d.
func ToMicros(d time.Duration) *Micros { return new(Micros(d / time.Microsecond)) }

// Duration converts m; nil stays nil.
func (m *Micros) Duration() *time.Duration {
	if m == nil {
		return nil
	}
	return new(time.Duration(*m) * time.Microsecond)
}

// Samples is a position.
type Samples int64

const samplePeriod = time.Second / Rate

// ToSamples converts a position.
func ToSamples(d time.Duration) *Samples { return new(Samples(d / samplePeriod)) }

// Duration converts s; nil stays nil.
func (s *Samples) Duration() *time.Duration {
	if s == nil {
		return nil
	}
	return new(time.Duration(*s) * samplePeriod)
}

// AppendS16 appends pcm as little-endian 16-bit samples, clipping it.
func AppendS16(data []byte, pcm []float32) []byte {
	for _, sample := range pcm {
		scaled := max(-32768, min(32767, math.Round(float64(sample)*32768)))
		data = binary.LittleEndian.AppendUint16(data, uint16(int16(scaled)))
	}
	return data
}

// EncodeChunk returns a binary message: the chunk's number, then its samples.
func EncodeChunk(number uint32, pcm []float32) []byte {
	return AppendS16(binary.LittleEndian.AppendUint32(make([]byte, 0, 4+2*len(pcm)), number), pcm)
}

// DecodeChunk undoes EncodeChunk, reusing buffer.
func DecodeChunk(data []byte, buffer []float32) (number uint32, pcm []float32, err error) {
	if len(data) < 4 || len(data)%2 != 0 {
		return 0, nil, errors.New("a chunk is a 4-byte number followed by whole 16-bit samples")
	}
	return binary.LittleEndian.Uint32(data), AppendSamples(buffer[:0], data[4:]), nil
}

// AppendSamples undoes AppendS16. It ignores half a sample at the end.
func AppendSamples(pcm []float32, data []byte) []float32 {
	for i := 0; i+1 < len(data); i += 2 {
		pcm = append(pcm, float32(int16(binary.LittleEndian.Uint16(data[i:])))/32768)
	}
	return pcm
}
