// Package deepgramapi holds the messages of Deepgram's /v1/listen stream, for
// the dialect that speaks it and the server that offers it. Times are in seconds.
package deepgramapi

// Path is where a server listens.
const Path = "/v1/listen"

// Headers of the answer to an upgrade.
const (
	HeaderRequestID = "dg-request-id"
	HeaderError     = "dg-error"
	HeaderModel     = "dg-model-name"
)

// The types of a client's Control.
const (
	TypeFinalize    = "Finalize"
	TypeKeepAlive   = "KeepAlive"
	TypeCloseStream = "CloseStream"
)

// The types of a server's messages.
const (
	TypeResults       = "Results"
	TypeSpeechStarted = "SpeechStarted"
	TypeUtteranceEnd  = "UtteranceEnd"
	TypeMetadata      = "Metadata"
	TypeError         = "Error"
)

// A Control is a client's text message.
type Control struct {
	Type string `json:"type"`
}

// Results is the text of one window of audio. W is Word, or a reader's more lenient form of it.
type Results[W any] struct {
	Type string `json:"type"`
	// ChannelIndex is the channel's index, and how many there are.
	ChannelIndex []int   `json:"channel_index"`
	Start        float64 `json:"start"`
	Duration     float64 `json:"duration"`
	// IsFinal freezes the window; SpeechFinal also ends the utterance.
	IsFinal      bool `json:"is_final"`
	SpeechFinal  bool `json:"speech_final"`
	FromFinalize bool `json:"from_finalize"`
	Channel      struct {
		Alternatives []Alternative[W] `json:"alternatives"`
	} `json:"channel"`
	Metadata Source `json:"metadata"`
}

// An Alternative is one reading of a window.
type Alternative[W any] struct {
	Transcript string   `json:"transcript"`
	Confidence float32  `json:"confidence"`
	Languages  []string `json:"languages,omitempty"`
	Words      []W      `json:"words"`
}

// A Word has its text twice: in lower case without marks, and as written.
type Word struct {
	Word       string  `json:"word"`
	Start      float64 `json:"start"`
	End        float64 `json:"end"`
	Confidence float32 `json:"confidence"`
	Punctuated string  `json:"punctuated_word"`
}

// A Source says which request a message belongs to, and which model answered.
type Source struct {
	RequestID string    `json:"request_id"`
	Model     Model     `json:"model_info"`
	ModelID   string    `json:"model_uuid"`
	Warnings  []Warning `json:"warnings,omitempty"`
}

// A Model describes a recognizer.
type Model struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Arch    string `json:"arch"`
}

// A Warning names a parameter that had no effect, or another than the one asked for.
type Warning struct {
	Parameter string `json:"parameter"`
	Message   string `json:"message"`
}

// SpeechStarted is sent if vad_events is set.
type SpeechStarted struct {
	Type      string  `json:"type"`
	Channel   []int   `json:"channel"`
	Timestamp float64 `json:"timestamp"`
}

// UtteranceEnd is sent after a gap of utterance_end_ms between words.
type UtteranceEnd struct {
	Type        string  `json:"type"`
	Channel     []int   `json:"channel"`
	LastWordEnd float64 `json:"last_word_end"`
}

// Metadata sums up a stream, and is its last message.
type Metadata struct {
	Type           string           `json:"type"`
	TransactionKey string           `json:"transaction_key"`
	RequestID      string           `json:"request_id"`
	SHA256         string           `json:"sha256"`
	Created        string           `json:"created"`
	Duration       float64          `json:"duration"`
	Channels       int              `json:"channels"`
	Models         map[string]Model `json:"model_info"`
	Warnings       []Warning        `json:"warnings,omitempty"`
}

// An Error is a fault in an open stream. A close follows if it is fatal.
type Error struct {
	Type        string `json:"type"`
	Variant     string `json:"variant"`
	Description string `json:"description"`
}

// A Refusal is the body of a failed upgrade.
type Refusal struct {
	Code      string `json:"err_code"`
	Message   string `json:"err_msg"`
	RequestID string `json:"request_id"`
}
