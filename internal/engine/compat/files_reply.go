package compat

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"captions/internal/audioapi"
	"captions/internal/engine"
	"captions/internal/subtitle"
	"captions/ledger"
)

// headerWarning carries each warning, as formats other than JSON have no place for one.
const headerWarning = "captions-warning"

// A fileReply gathers a file's finals, and writes them in the format asked for.
type fileReply struct {
	fileOptions
	w      http.ResponseWriter
	model  string
	began  time.Time
	finals []engine.Reading
	text   strings.Builder
	// sent is set once a streamed reply has begun.
	sent bool
}

func (r *fileReply) add(final engine.Reading) error {
	if final.Text == "" {
		return nil
	}
	more := following(r.text.String(), final.Text)
	r.finals = append(r.finals, final)
	r.text.WriteString(more)
	if !r.streaming {
		return nil
	}
	return sendEvent(r, audioapi.Delta{Type: audioapi.TypeDelta, Delta: more})
}

func (r *fileReply) setHeaders(contentType string) {
	header := r.w.Header()
	header.Set("Content-Type", contentType)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set(audioapi.HeaderModel, r.model)
	for _, warning := range r.warnings {
		header.Add(headerWarning, warning)
	}
}

func sendEvent[T any](r *fileReply, event T) error {
	if !r.sent {
		r.setHeaders("text/event-stream")
		r.sent = true
	}
	data, err := json.Marshal(event)
	if err != nil {
		return err
	}
	control := http.NewResponseController(r.w)
	limited := control.SetWriteDeadline(time.Now().Add(stallTimeout))
	_, err = fmt.Fprintf(r.w, "data: %s\n\n", data)
	return errors.Join(limited, err, control.Flush())
}

// fail ends a streamed reply with the fault, since its status has gone out.
func (r *fileReply) fail(err error) error {
	if f, ok := errors.AsType[*fault](err); ok && r.sent {
		_ = sendEvent(r, openAIError{f.openAI()}) // a client that has left needs no answer
		return told{f}
	}
	return err
}

func (r *fileReply) finish(heard time.Duration) error {
	whole := audioapi.Transcription{
		Text: r.text.String(), Usage: audioapi.Lasting(seconds(heard)), Model: r.model, Warnings: r.warnings,
	}
	if r.streaming {
		whole.Type, whole.Usage = audioapi.TypeDone, audioapi.Usage{} // there it may only count tokens
		return sendEvent(r, whole)
	}
	if err := http.NewResponseController(r.w).SetWriteDeadline(time.Now().Add(stallTimeout)); err != nil {
		return err
	}
	r.setHeaders("text/plain; charset=utf-8")
	r.w.Header().Set(audioapi.HeaderProcessing, strconv.FormatInt(time.Since(r.began).Milliseconds(), 10))
	switch r.format {
	case audioapi.FormatJSON:
		return writeJSON(r.w, http.StatusOK, whole)
	case audioapi.FormatVerbose:
		return writeJSON(r.w, http.StatusOK, r.verbose(whole))
	case audioapi.FormatText:
		_, err := fmt.Fprintln(r.w, whole.Text)
		return err
	}
	return subtitle.Export(r.w, r.format, r.run(), subtitle.LayoutOf(new(ledger.Header)))
}

func (r *fileReply) verbose(whole audioapi.Transcription) audioapi.Verbose[audioapi.Word] {
	v := audioapi.Verbose[audioapi.Word]{
		Transcription: whole, Task: "transcribe", Duration: whole.Usage.Seconds,
		Segments: []audioapi.Segment[audioapi.Word]{},
	}
	if r.translate {
		v.Task = "translate"
	}
	if r.words {
		v.Words = []audioapi.Word{}
	}
	spoken, commonest, before := map[string]time.Duration{}, "", ""
	for i, final := range r.finals {
		if spoken[final.Language] += *final.End - *final.Start; spoken[final.Language] > spoken[commonest] {
			commonest = final.Language
			v.Language = strings.ToLower(engine.LanguageName(commonest))
		}
		segment := audioapi.Segment[audioapi.Word]{
			ID: i, Start: seconds(*final.Start), End: seconds(*final.End), Text: following(before, final.Text),
			Tokens: append([]int{}, final.Tokens...), CompressionRatio: compressionRatio(final.Text),
		}
		for _, p := range final.Probabilities {
			logarithm := math.Log(float64(max(p, math.SmallestNonzeroFloat32)))
			segment.AvgLogprob += logarithm / float64(len(final.Probabilities))
		}
		v.Segments, before = append(v.Segments, segment), final.Text
		for _, w := range final.Words.All() {
			if r.words {
				v.Words = append(v.Words, audioapi.Word{
					Word: unmarked(w.Text), Start: seconds(w.Start.Duration()), End: seconds(w.End.Duration()),
				})
			}
		}
	}
	return v
}

// compressionRatio is Whisper's sign of repetition: the text's size over its size under zlib.
func compressionRatio(text string) float64 {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // writes to memory cannot fail
	_ = w.Close()
	return float64(len(text)) / float64(packed.Len())
}

// run returns the finals as the subtitle writer takes them.
func (r *fileReply) run() *ledger.Run {
	span := func(start, end time.Duration) ledger.Span {
		return ledger.Span{Start: ledger.ToMicros(start).Millis(), End: ledger.ToMicros(end).Millis()}
	}
	run := new(ledger.Run)
	for i, final := range r.finals {
		u := ledger.Utterance{Number: i, Text: final.Text, Language: final.Language}
		u.Audio = span(*final.Start, *final.End)
		u.Speech = []ledger.Span{u.Audio}
		for _, w := range final.Words.All() {
			if !r.translate { // a translation's words are spread over its speech
				said := span(w.Start.Duration(), w.End.Duration())
				u.Words = append(u.Words, ledger.TimedWord{Text: w.Text, Audio: &said})
			}
		}
		run.Utterances = append(run.Utterances, u)
	}
	return run
}
