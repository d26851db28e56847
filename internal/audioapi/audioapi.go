// Package audioapi holds the replies of OpenAI's HTTP API for audio files, for
// the dialect that posts to it and the server that offers it. Times are in seconds.
package audioapi

// Where a server listens.
const (
	TranscriptionsPath = "/v1/audio/transcriptions"
	TranslationsPath   = "/v1/audio/translations"
	ModelsPath         = "/v1/models"
)

// Headers of a reply.
const (
	HeaderModel      = "openai-model"
	HeaderProcessing = "openai-processing-ms"
)

// The values of response_format, besides those of subtitles.
const (
	FormatJSON    = "json"
	FormatVerbose = "verbose_json"
	FormatText    = "text"
)

// The types of the events of a streamed reply.
const (
	TypeDelta = "transcript.text.delta"
	TypeDone  = "transcript.text.done"
)

// A Transcription is a reply in FormatJSON, or the last event of a streamed one.
type Transcription struct {
	Type  string `json:"type,omitempty"`
	Text  string `json:"text"`
	Usage Usage  `json:"usage,omitzero"`
	// Model and Warnings are our server's own.
	Model    string   `json:"model,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Verbose is a reply in FormatVerbose. W is Word, or a reader's more lenient form of it.
type Verbose[W any] struct {
	Transcription
	Task     string       `json:"task"`
	Language string       `json:"language"`
	Duration float64      `json:"duration"`
	Segments []Segment[W] `json:"segments"`
	Words    []W          `json:"words,omitzero"`
}

// A Segment is a phrase or sentence.
type Segment[W any] struct {
	ID               int     `json:"id"`
	Seek             int     `json:"seek"`
	Start            float64 `json:"start"`
	End              float64 `json:"end"`
	Text             string  `json:"text"`
	Tokens           []int   `json:"tokens"`
	Temperature      float64 `json:"temperature"`
	AvgLogprob       float64 `json:"avg_logprob"`
	CompressionRatio float64 `json:"compression_ratio"`
	NoSpeechProb     float64 `json:"no_speech_prob"`
	// Words holds whisper.cpp's tokens.
	Words []W `json:"words,omitempty"`
}

// A Word is a word without its marks.
type Word struct {
	Word  string  `json:"word"`
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

// A Delta is an event of a streamed reply. The deltas join to the whole text.
type Delta struct {
	Type  string `json:"type"`
	Delta string `json:"delta"`
}

// Usage is how much audio a transcript covers.
type Usage struct {
	Type    string  `json:"type"`
	Seconds float64 `json:"seconds"`
}

// Lasting returns the usage of so many seconds.
func Lasting(seconds float64) Usage { return Usage{"duration", seconds} }

// A Model is an entry of Models.
type Model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	Owner   string `json:"owned_by"`
}

// Models is the reply at ModelsPath.
type Models struct {
	Object string  `json:"object"`
	Data   []Model `json:"data"`
}
