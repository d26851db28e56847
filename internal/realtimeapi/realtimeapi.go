// Package realtimeapi holds the messages of OpenAI's Realtime protocol, which
// serves as a dialect for captions, a path for conversations and a route of our server.
package realtimeapi

import (
	"cmp"
	"fmt"
	"net/http"

	"captions/internal/audioapi"
)

// Where a server listens, and the rate of its audio.
const (
	Path = "/v1/realtime"
	Rate = 24000
)

// The types of a client's events. The beta puts BetaPrefix before those of a transcription session.
const (
	TypeUpdate = "session.update"
	TypeAppend = "input_audio_buffer.append"
	TypeCommit = "input_audio_buffer.commit"
	TypeClear  = "input_audio_buffer.clear"
	BetaPrefix = "transcription_"
)

// The types of a server's events.
const (
	TypeCreated       = "session.created"
	TypeUpdated       = "session.updated"
	TypeSpeechStarted = "input_audio_buffer.speech_started"
	TypeSpeechStopped = "input_audio_buffer.speech_stopped"
	TypeCommitted     = "input_audio_buffer.committed"
	TypeCleared       = "input_audio_buffer.cleared"
	TypeItemAdded     = "conversation.item.added"
	TypeItemCreated   = "conversation.item.created" // the beta's TypeItemAdded
	TypeDelta         = "conversation.item.input_audio_transcription.delta"
	TypeCompleted     = "conversation.item.input_audio_transcription.completed"
	TypeFailed        = "conversation.item.input_audio_transcription.failed"
	TypeError         = "error"
)

// A ClientEvent is a message to the server.
type ClientEvent struct {
	Type    string   `json:"type"`
	ID      string   `json:"event_id,omitempty"`
	Session *Session `json:"session,omitempty"`
	Audio   []byte   `json:"audio,omitempty"`
}

// Update returns the message that configures a session.
func Update(s *Session) ClientEvent { return ClientEvent{Type: TypeUpdate, Session: s} }

// Append returns the message that carries 16-bit audio at Rate.
func Append(s16 []byte) ClientEvent {
	return ClientEvent{Type: TypeAppend, Audio: s16}
}

// Session holds the settings of a "transcription" or "realtime" session.
type Session struct {
	ID           string `json:"id,omitempty"`
	Type         string `json:"type"`
	Instructions string `json:"instructions,omitempty"`
	Audio        struct {
		Input  Input `json:"input"`
		Output struct {
			Format Format `json:"format"`
			Voice  string `json:"voice,omitempty"`
		} `json:"output,omitzero"`
	} `json:"audio"`
}

// Input says how a session hears.
type Input struct {
	Format        Format        `json:"format"`
	Transcription Transcription `json:"transcription"`
	// Detection is nil to turn the server's detector off.
	Detection *TurnDetection `json:"turn_detection"`
}

// Transcription configures the recognizer.
type Transcription struct {
	Model     string   `json:"model"`
	Language  string   `json:"language,omitempty"`
	Languages []string `json:"languages,omitempty"`
	Prompt    string   `json:"prompt,omitempty"`
	Keywords  []string `json:"keywords,omitempty"`
}

// BetaSession is the beta's form of a transcription session.
type BetaSession struct {
	ID            string         `json:"id,omitempty"`
	Format        string         `json:"input_audio_format"`
	Transcription Transcription  `json:"input_audio_transcription"`
	Detection     *TurnDetection `json:"turn_detection"`
}

// A Format describes audio.
type Format struct {
	Type string `json:"type"`
	Rate int    `json:"rate,omitempty"`
}

// PCM is the format that Append takes.
var PCM = Format{"audio/pcm", Rate}

// TurnDetection configures the server's speech detector.
type TurnDetection struct {
	Type      string  `json:"type"`
	Threshold float64 `json:"threshold,omitempty"`
	Silence   int64   `json:"silence_duration_ms"`
	Pad       int64   `json:"prefix_padding_ms,omitempty"`
	Respond   *bool   `json:"create_response,omitempty"`
}

// A ServerEvent is a message from the server.
type ServerEvent struct {
	Type       string         `json:"type"`
	ID         string         `json:"event_id"`
	Item       string         `json:"item_id,omitempty"`
	Previous   string         `json:"previous_item_id,omitempty"`
	Part       *int           `json:"content_index,omitempty"`
	Delta      string         `json:"delta,omitempty"`
	Transcript string         `json:"transcript,omitempty"`
	Usage      audioapi.Usage `json:"usage,omitzero"`
	ResponseID string         `json:"response_id,omitempty"`
	Start      *float64       `json:"audio_start_ms,omitempty"`
	End        *float64       `json:"audio_end_ms,omitempty"`
	Session    Session        `json:"session,omitzero"`
	Error      Failure        `json:"error,omitzero"`
	Response   struct {
		ID, Status string
		Details    struct{ Error Failure } `json:"status_details"`
	} `json:"response,omitzero"`
}

// A Failure is a server's account of an error, here and over HTTP.
type Failure struct {
	Type    string `json:"type"`
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
	// Param and Event name what was at fault.
	Param string `json:"param,omitempty"`
	Event string `json:"event_id,omitempty"`
}

// Name returns the most exact name that the server gave.
func (f Failure) Name() string { return cmp.Or(f.Code, f.Type) }

func (f Failure) String() string {
	return fmt.Sprintf("%s (%s)", cmp.Or(f.Message, "the request failed"), f.Name())
}

// Fatal reports a fault of authentication or configuration.
func (f Failure) Fatal() bool {
	return f.Name() == "invalid_api_key" || f.Name() == "insufficient_quota" || f.Name() == "model_not_found"
}

// Status returns the HTTP status that an overloaded or failing server stands for, or 0.
func (f Failure) Status() int {
	switch {
	case f.Name() == "rate_limit_exceeded":
		return http.StatusTooManyRequests
	case f.Name() == "session_limit_reached":
		return http.StatusServiceUnavailable
	case f.Name() == "server_error" || f.Type == "server_error":
		return http.StatusInternalServerError
	}
	return 0
}
