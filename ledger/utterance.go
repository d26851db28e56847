package ledger

import (
	"errors"
	"slices"
)

// An Utterance is one non-blank final, and the two waits for it.
type Utterance struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
	// Written is the text for viewers, where the glossary or an edit makes it differ; see AsWritten.
	Written  *string `json:"written,omitempty"`
	Language string  `json:"language,omitempty"`
	// Speaker is the label of the one voice that said it, if voices are told apart.
	Speaker string `json:"speaker,omitempty"`
	// Input names the input that it came from, among several.
	Input string `json:"input,omitempty"`
	// An utterance that is not valid has a Reason, and stays out of percentiles.
	Valid  bool   `json:"valid"`
	Reason string `json:"reason,omitempty"`
	// Marks note circumstances that leave it valid.
	Marks  []string `json:"marks,omitempty"`
	Server string   `json:"server"`
	Basis  Basis    `json:"basis"`

	// Audio places the utterance in the source, and Speech its spans of speech.
	Audio  Span   `json:"audio"`
	Speech []Span `json:"speech"`
	// FinalAt is t_final_text.
	FinalAt Millis `json:"t_final_text_ms"`

	SpeechToFirstText  *Millis `json:"speech_to_first_text_ms"`
	SpeechEndToFinal   *Millis `json:"speech_end_to_final_ms"`
	FirstToFinal       *Millis `json:"first_to_final_ms"`
	SendToFirstMessage *Millis `json:"send_to_first_message_ms"`

	// A wait with no edge of speech is nil.
	First *FirstWait `json:"first"`
	Final *FinalWait `json:"final"`

	// Words has every word of Text, timed or not.
	Words []TimedWord `json:"words"`
	// WordTimes says what placed them. It is empty if nothing did.
	WordTimes Timing `json:"word_times,omitempty"`
	// Erased counts the words taken off the screen since the final before.
	Erased int `json:"erased_words"`
}

// Marks of an utterance.
const (
	MarkCold     = "cold"     // the first after a cold start
	MarkResent   = "resent"   // its audio was sent again after a reconnect
	MarkReopened = "reopened" // it replaced an earlier final
	MarkOutage   = "outage"   // it was said in an outage, or before the captions had caught up
	MarkFlushed  = "flushed"  // the end of input or a pause, not silence, ended it
)

// A Span is a stretch of the source's audio.
type Span struct {
	Start Millis `json:"start_ms"`
	End   Millis `json:"end_ms"`
}

// Wait holds what the first and the final wait have in common.
type Wait struct {
	Capture         Millis `json:"capture_ms"`
	Queue           Millis `json:"queue_ms"`
	SendToFirstResp Millis `json:"send_to_first_resp_ms"`
	Total           Millis `json:"total_ms"`

	// These three sum to Capture.
	DriverBlock    Millis `json:"driver_block_ms"`
	ResamplerDelay Millis `json:"resampler_delay_ms"`
	ChunkFill      Millis `json:"chunk_fill_ms"`

	// The server's own account of the result that ended the wait.
	ServerQueue   *Millis `json:"server_queue_ms"`
	ServerCompute *Millis `json:"server_compute_ms"`
}

// FirstWait runs from the start of speech to the first text.
type FirstWait struct {
	Wait
	FirstText Millis `json:"first_text_ms"`
	// Hold is the part of FirstText spent waiting for enough audio.
	Hold *Millis `json:"hold_ms"`
	// Words counts the words of the first text.
	Words int `json:"words"`
}

// FinalWait runs from the end of speech to the final text.
type FinalWait struct {
	Wait
	// SilenceWait is nil when it cannot be told from Converge, which then holds both.
	SilenceWait *Millis `json:"silence_wait_ms"`
	// SilenceEstimated means that SilenceWait is the server's declared setting.
	SilenceEstimated bool   `json:"silence_wait_estimated"`
	Converge         Millis `json:"converge_ms"`
	// HiddenDecode is decoding done during the silence wait; a shorter wait would uncover it.
	HiddenDecode *Millis `json:"hidden_decode_ms"`
}

// An arrival is a text and the time it came.
type arrival struct {
	*Text
	at Micros
}

// audioLimit returns the end of the audio that the text can have been made from.
func (a arrival) audioLimit(t *timeline) Micros {
	if position := a.decidedAt(); position != nil {
		return *position
	}
	return t.sentBy(a.at)
}

// decidedAt returns the end of the audio that caused the text, if it is known.
func (a arrival) decidedAt() *Micros {
	if a.Endpoint != nil {
		return a.Endpoint
	}
	return a.Consumed
}

// A turn is an utterance that has its texts but is not yet timed.
type turn struct {
	first, final arrival
	// firstConnection gave the first text, and connection the final.
	firstConnection, connection *Connection

	// The rest is set once the final is on the screen. words has the history of each token.
	drawn  *showing
	tokens []token
	words  []screenWord
	erased int
}

// measure times a turn against the speech that it covers.
func (t *timeline) measure(u *turn, s speech) Utterance {
	final := u.final
	out := Utterance{
		Number: final.Utterance, Text: final.Text.Text, Written: final.Written,
		Language: final.Language, Speaker: final.Speaker, Valid: true,
		Server: u.connection.Server, Basis: u.connection.Basis,
		Audio: Span{s.from.Millis(), s.to.Millis()}, Speech: []Span{},
		FinalAt: final.at.Millis(), FirstToFinal: new((final.at - u.first.at).Millis()),
	}
	for _, heard := range s.spans {
		out.Speech = append(out.Speech, Span{max(heard.start, s.from).Millis(), min(heard.end, s.to).Millis()})
	}
	if s.start != nil {
		w, err := t.split(t.holding(*s.start), u.first.decidedAt(), u.first, u.firstConnection.Basis)
		if out.take(w, err) {
			out.First = w.asFirst(u.first.Text, u.firstConnection)
			out.SpeechToFirstText = new((u.first.at - w.anchor.produced(*s.start)).Millis())
		}
	}
	// The wait for a flush says when the input ended, not how the server endpoints.
	if s.end != nil && final.Error == "" && final.Reason != EndedByFlush {
		w, err := t.split(t.ending(*s.end), final.decidedAt(), final, u.connection.Basis)
		if out.take(w, err) {
			out.Final = w.asFinal(final.Text, u.connection)
			out.SpeechEndToFinal = new((final.at - w.anchor.produced(*s.end)).Millis())
		}
	}
	if final.Reason == EndedByFlush {
		out.mark(MarkFlushed)
	}
	if cause, lost := t.lostWithin(min(s.from, valueOr(final.Start, s.from)), max(s.to, valueOr(final.Endpoint, 0))); lost {
		out.invalidate("lost audio: " + cause)
	}
	if final.Error != "" {
		out.invalidate(final.Error)
	}
	return out
}

// take notes what splitting a wait found, and reports whether there is a wait.
func (u *Utterance) take(w *wait, err error) bool {
	if err != nil {
		if !errors.Is(err, errNoEdge) {
			u.invalidate(err.Error())
		}
		return false
	}
	if w.basis == BasisReply {
		u.Basis = BasisReply
	}
	if u.SendToFirstMessage == nil {
		u.SendToFirstMessage = millis(w.toFirstMessage)
	}
	if w.resent {
		u.mark(MarkResent)
	}
	return true
}

func (u *Utterance) invalidate(reason string) { u.Valid, u.Reason = false, reason }

func (u *Utterance) marked(mark string) bool { return slices.Contains(u.Marks, mark) }

func (u *Utterance) mark(mark string) {
	if !u.marked(mark) {
		u.Marks = append(u.Marks, mark)
	}
}

// dropWaits leaves only text and position, for a run that was not in real time.
func (u *Utterance) dropWaits() {
	u.First, u.Final = nil, nil
	u.SpeechToFirstText, u.SpeechEndToFinal, u.FirstToFinal, u.SendToFirstMessage = nil, nil, nil, nil
	u.invalidate("not real time")
}
