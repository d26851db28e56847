// Package realtimeapi holds the messages of OpenAI's Realtime protocol, which
// serves both as a dialect for captions and as a path for conversations.
package realtimeapi

import (
	"cmp"
	"fmt"
	"net/http"
)

// Where a server listens, the rate of its audio, and its usual recognizer.
const (
	Path        = "/v1/realtime"
	Rate        = 24000
	Transcriber = "gpt-4o-transcribe"
)

// A ClientEvent is a message to the server.
type ClientEvent struct {
	Type    string   `json:"type"`
	Session *Session `json:"session,omitempty"`
	Audio   []byte   `json:"audio,omitempty"`
}

// Update returns the message that configures a session.
func Update(s *Session) ClientEvent { return ClientEvent{Type: "session.update", Session: s} }

// Append returns the message that carries 16-bit audio at Rate.
func Append(s16 []byte) ClientEvent {
	return ClientEvent{Type: "input_audio_buffer.append", Audio: s16}
}

// Session holds the settings of a "transcription" or "realtime" session.
type Session struct {
	Type         string `json:"type"`
	Instructions string `json:"instructions,omitempty"`
	Audio        struct {
		Input struct {
			Format        Format `json:"format"`
			Transcription struct {
				Model    string `json:"model"`
				Language string `json:"language,omitempty"`
				Prompt   string `json:"prompt,omitempty"`
			} `json:"transcription"`
			// Detection is nil to turn the server's detector off.
			Detection *TurnDetection `json:"turn_detection"`
		} `json:"input"`
		Output struct {
			Format Format `json:"format"`
			Voice  string `json:"voice,omitempty"`
		} `json:"output,omitzero"`
	} `json:"audio"`
}

// A Format describes audio.
type Format struct {
	Type string `json:"type"`
	Rate int    `json:"rate"`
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
	Type, Delta, Transcript string
	ID                      string   `json:"event_id"`
	Item                    string   `json:"item_id"`
	ResponseID              string   `json:"response_id"`
	Start                   *float64 `json:"audio_start_ms"`
	End                     *float64 `json:"audio_end_ms"`
	Session                 struct{ ID, Type string }
	Error                   Failure
	Response                struct {
		ID, Status string
		Details    struct{ Error Failure } `json:"status_details"`
	}
}

// A Failure is a server's account of an error.
type Failure struct{ Type, Code, Message string }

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
