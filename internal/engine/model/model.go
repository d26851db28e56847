// Package model is what the recognizer's loop asks of a speech model. A kind
// of model is a package that fills in a Kind. Positions count samples of the
// caller's stream.
package model

import "context"

const (
	// SampleRate is the rate of all audio, in Hz.
	SampleRate = 16000
	// Step is the grid on which clips begin, in samples: 20 ms.
	Step = 320
)

// A Kind is a family of models that are stored and run alike.
type Kind struct {
	Languages []string // the codes that any of them may know
	Format    string   // names what Prepare writes, so that stale graphs are not loaded
	// Check says why a folder is not a usable checkpoint of this kind.
	Check func(checkpoint string) error
	// Prepare fills the folder graphs for Open. Both need ONNX Runtime started.
	Prepare func(ctx context.Context, checkpoint, graphs string) error
	Open    func(checkpoint, graphs string, threads Threads) (Model, error)
}

// Threads are those of a usual pass, and of one that is Request.Rushed.
type Threads struct{ Usual, Rushed int }

// A Model is a loaded checkpoint, which any number of streams may share.
type Model interface {
	Multilingual() bool
	Speaks(language string) bool
	// Translates says how well it turns other languages into English.
	Translates() Skill
	// SharesTokens reports whether one model's words can be given to the other.
	SharesTokens(other Model) bool
	// NewDecoder serves one stream. The prompt has spellings, and may be empty.
	NewDecoder(prompt string) (Decoder, error)
	Close() error
}

// A Skill is how well a model does a task.
type Skill int

// The skills.
const (
	NotAtAll Skill = iota
	Poorly
	Well
)

// A Decoder transcribes one window at a time, and gives up when ctx ends.
type Decoder interface {
	Transcribe(ctx context.Context, r Request) (Transcript, error)
	// Align places words that are known to be all that the clips say.
	Align(ctx context.Context, clips []Clip, language string, words []string) ([]Word, error)
}

// A Clip is a stretch of a stream. Start is a multiple of Step.
type Clip struct {
	Start int64
	PCM   []float32
}

// End is the position just after the clip.
func (c Clip) End() int64 { return c.Start + int64(len(c.PCM)) }

// A Request is one window to transcribe.
type Request struct {
	Clips  []Clip // heard one after another
	Before []Word // came just before the audio
	Said   []Word // the audio is known to begin with them
	Draft  []Word // a guess at the words that follow Said, which saves time and wins close calls

	Lead int64 // samples of silence to hear before the clips, in which no word is placed

	Open    bool // the audio stops in mid-speech, so the text should too
	Rethink int  // how many doubtful tokens may have their rivals tried
	Digits  bool // write numbers digit by digit
	Roomy   bool // hear more silence after the audio, which costs time
	Rushed  bool // spend more processor time to finish sooner

	Translate bool // write English; Language is then the one spoken

	Language string   // to write, or "" for the one heard
	Among    []string // the languages that may be heard; nil is any
	Unless   string   // if this language is heard, write nothing
	Listen   bool     // give Heard and NoSpeech even though Language is set
}

// A Transcript holds the words that follow Request.Said.
type Transcript struct {
	Words     []Word
	Language  string  // written
	Heard     string  // the likeliest language
	Certainty float32 // the probability of Heard
	NoSpeech  float32 // the probability that no one speaks
	Looped    bool    // the text was cut where it began to repeat
	Steps     int     // runs of the decoder
}
