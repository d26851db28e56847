package ledger

import (
	"cmp"
	"slices"
)

// A TimedWord is a word of a final, and the three waits from its end. Chinese
// and Japanese count by character.
type TimedWord struct {
	// Text is as the final writes it, with its punctuation.
	Text string `json:"text"`
	// Joined means that no space stands before it.
	Joined bool `json:"joined,omitempty"`
	// Audio places the word in the source. It is nil where neither the server nor a reference does.
	Audio *Span `json:"audio"`
	// Replaced is the other word that last stood in its place on the screen, unless the glossary hid it.
	Replaced string `json:"replaced,omitempty"`

	// Shown ends when the word first appears as it ends up, Stable when it
	// appears for the last time, and Final when its final comes.
	Shown  *WordWait `json:"shown"`
	Stable *WordWait `json:"stable"`
	Final  *WordWait `json:"final"`
}

// A WordWait runs from the end of a word to a text. It is negative, as are
// Recognition, Hold and NextPass, for a word that was guessed early enough.
type WordWait struct {
	Total Millis `json:"total_ms"`

	// These three sum to Total.
	Capture     Millis `json:"capture_ms"`
	Transport   Millis `json:"transport_ms"`
	Recognition Millis `json:"recognition_ms"`

	// Queue is the part of Transport before the send began.
	Queue Millis `json:"queue_ms"`
	// Hold is NextPass plus UnsurePasses. It needs only a position from the server.
	Hold *Millis `json:"hold_ms"`

	// These four sum to Recognition. Each is nil where the server does not tell.
	NextPass     *Millis `json:"next_pass_ms"`
	UnsurePasses *Millis `json:"unsure_passes_ms"`
	ServerQueue  *Millis `json:"server_queue_ms"`
	Decoding     *Millis `json:"decoding_ms"`
}

// MedianShown returns the wait of the utterance's middle word by word_to_shown,
// or nil if it has none or is not valid. Unlike medians of parts, its parts sum.
func (u *Utterance) MedianShown() *WordWait {
	var waits []*WordWait
	for i := range u.Words {
		if wait := u.Words[i].Shown; wait != nil && u.Valid {
			waits = append(waits, wait)
		}
	}
	if len(waits) == 0 {
		return nil
	}
	slices.SortStableFunc(waits, func(a, b *WordWait) int { return cmp.Compare(a.Total, b.Total) })
	return waits[len(waits)/2]
}

// Segments returns the wait's capture, transport and recognition.
func (w *WordWait) Segments() [3]Millis { return [3]Millis{w.Capture, w.Transport, w.Recognition} }

// A Timing says what places text in the audio.
type Timing string

// The timings.
const (
	TimedByReference Timing = "reference" // a Reference's words
	TimedByServer    Timing = "server"    // the server's words
	TimedByBounds    Timing = "bounds"    // only the bounds of whole finals
)

// A Reference holds the words that were really said, in order, on the run's
// audio clock: after any lead-in, and once for each loop. With one, every word
// wait counts from these ends. A run's references add up.
type Reference struct {
	Words []Word `json:"words"`
}

// Reading holds what a viewer of running speech met with, apart from the waits.
type Reading struct {
	// Words counts the words of the finals, and TimedWords those in word_to_shown.
	Words      int `json:"words"`
	TimedWords int `json:"timed_words"`
	// WordTimes says whose word ends the waits count from. It is empty without any.
	WordTimes Timing `json:"word_times"`

	// ErasedWords were taken off the screen, from the first changed one on.
	// Erasure is their number for each final word; nil without words or real time.
	ErasedWords int      `json:"erased_words"`
	Erasure     *float64 `json:"erasure"`

	// LongestStall is the most speech that passed with no new text; nil without speech or real time.
	LongestStall *Millis `json:"longest_stall_ms"`
	// Stalls lists those of 3 s or more.
	Stalls []Gap `json:"stalls"`

	// Uncaptioned lists each stretch of speech over 1 s that no final word
	// covers, and UncaptionedSpeech is their sum.
	Uncaptioned       []Gap  `json:"uncaptioned"`
	UncaptionedSpeech Millis `json:"uncaptioned_ms"`
	// UncaptionedBy is TimedByBounds if any final had no word times, so that
	// speech missing from inside it cannot be seen.
	UncaptionedBy Timing `json:"uncaptioned_by"`
}

// A Gap is a stretch of the source that lacked text.
type Gap struct {
	Span
	// Speech is how much of it was speech, and not pauses.
	Speech Millis `json:"speech_ms"`
}
