package asr

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"captions/transport"
)

// WhisperLive transcribes its buffer again and again, and has neither a
// silence endpoint nor a flush. Force and End make a final of the open segment
// once it has settled, and its words are taken out of what the server sends later.
var WhisperLive = Streaming(
	Dialect{Name: "whisperlive", MaxChunk: 10 * time.Second, CanForce: true},
	func() Adapter { return new(whisperLive) },
)

const (
	// leastBuffer is what the server must hold before it transcribes.
	leastBuffer = 1200 * time.Millisecond
	// sloppy is how far Whisper's segment times stray, in seconds.
	sloppy = 0.5
)

type whisperLive struct {
	Kit
	language string
	// completed is the end of the last completed segment, in the server's seconds.
	completed float64
	// promoted holds words that are final here but not yet on the server, up to promotedEnd.
	promoted    []string
	promotedEnd float64
	// openEnd is where the open segment ends.
	openEnd float64

	// asked is the force that awaits a settled segment, and passes counts the messages since.
	asked  *force
	passes int
	// pass is the time between the latest two messages.
	pass     time.Duration
	lastPass time.Time
	// spokenTo is the end of the last audio that the client took for speech, and shownTo of the last text.
	spokenTo, shownTo time.Duration
}

type liveSegment struct {
	Start, End, Text string
	Speaker          string
	Completed        bool
	Words            []TimedWord
}

func (w *whisperLive) Hello() {
	var language *string
	w.language = w.Options.soleLanguage()
	if w.language != "" {
		language = new(w.language)
	}
	type detector struct {
		Threshold float64 `json:"threshold"`
	}
	o := w.Options
	w.SendJSON(struct {
		UID      string   `json:"uid"`
		Language *string  `json:"language"`
		Task     string   `json:"task"`
		Model    string   `json:"model"`
		UseVAD   bool     `json:"use_vad"`
		Words    bool     `json:"word_timestamps"`
		Prompt   string   `json:"initial_prompt,omitempty"`
		Detector detector `json:"vad_parameters"`
		Speakers bool     `json:"enable_diarization,omitempty"`
	}{
		rand.Text(), language, "transcribe", cmp.Or(o.Model, "small"), true, true, o.Prompt,
		detector{cmp.Or(o.VADThreshold, 0.5)}, o.Speakers,
	})
}

func (w *whisperLive) Audio(a Audio) {
	w.SendBinary(F32(a.PCM))
	if a.InUtterance {
		w.spokenTo = w.Position()
	}
}

func (w *whisperLive) Force() { w.asked, w.passes = &force{at: w.Position()}, 0 }

// End does not send END_OF_AUDIO, which would drop what is not yet transcribed.
func (w *whisperLive) End() {
	w.SendSilence(leastBuffer)
	if w.asked == nil || w.spokenTo > w.asked.at {
		w.asked, w.passes = &force{at: w.Position(), flush: true}, 0
	}
}

// Tick gives up on passes that do not come: the server is silent when its own detector hears nothing.
func (w *whisperLive) Tick() error {
	if !w.Ending() {
		return nil
	}
	limit := max(endQuiet, 2*w.pass)
	if !w.caughtUp() {
		limit = slowestPass
	}
	return w.doneIfQuiet(min(limit, slowestPass))
}

// caughtUp reports whether text has reached the end of what the client took for speech.
func (w *whisperLive) caughtUp() bool {
	return w.spokenTo == 0 || w.shownTo > 0 && w.shownTo+w.forceSilence+time.Second >= w.spokenTo
}

func (w *whisperLive) Parse(m transport.Message) error {
	var reply struct {
		Status, Language string
		Segments         []liveSegment
	}
	if !Decode(m, &reply) {
		return nil
	}
	message := gjson.GetBytes(m.Data, "message").String() // text or a number
	switch {
	case message == "SERVER_READY":
		w.becomeReady()
	case message == "DISCONNECT":
		return &ServerError{Reason: "the connection reached its time limit", Retry: true}
	case reply.Status == "WAIT":
		return &ServerError{Reason: fmt.Sprintf("it is full for up to %.4s minutes", message), Retry: true}
	case reply.Status == "ERROR":
		return &ServerError{Reason: message}
	case reply.Status == "WARNING":
		w.Warn(message)
	case reply.Language != "":
		w.language = reply.Language
	case len(reply.Segments) > 0:
		return w.takePass(reply.Segments[max(0, len(reply.Segments)-remembered):])
	}
	return nil
}

func (w *whisperLive) becomeReady() {
	o := w.Options
	w.routine, w.info = true, &Info{Model: o.Model, Effective: map[string]string{
		"model": o.Model, "prompt": o.Prompt,
		"vad-threshold": fmt.Sprint(cmp.Or(o.VADThreshold, 0.5)),
	}}
	w.info.setLanguage(o.soleLanguage())
	w.info.setSpeakers(o.Speakers)
}

func (w *whisperLive) takePass(segments []liveSegment) error {
	before, isOpen := w.open.Text, false
	for _, s := range segments {
		start, startErr := strconv.ParseFloat(s.Start, 64)
		end, endErr := strconv.ParseFloat(s.End, 64)
		if startErr == nil && endErr == nil && w.seconds(end) != nil && end > w.completed {
			w.takeSegment(s, start, end)
			isOpen = !s.Completed
		}
	}
	if !w.lastPass.IsZero() && before != "" {
		w.pass = w.now.Sub(w.lastPass)
	}
	w.lastPass = w.now
	if w.asked == nil {
		return nil
	}
	// The first pass to end after a force may have begun before it.
	w.passes++
	const restless = 4
	settled := w.passes >= 2 && (w.open.Text == before || !isOpen) && (w.caughtUp() || !w.Ending())
	if !settled && w.passes < restless {
		return nil
	}
	w.promoteOpen()
	if w.Ending() && w.open.Text == "" {
		return ErrDone
	}
	return nil
}

func (w *whisperLive) takeSegment(s liveSegment, start, end float64) {
	r := Result{Text: cleanText(s.Text), Language: w.language, Start: w.seconds(start), End: w.seconds(end)}
	words := bareWords(r.Text)
	startsAlike := len(words) > 0 && len(w.promoted) > 0 && words[0] == w.promoted[0]
	if start >= w.promotedEnd || start > w.promotedEnd-sloppy && !startsAlike {
		w.promoted = nil
	}
	if len(w.promoted) > 0 {
		known, repeated := overlap(w.promoted, words)
		r.Text, r.Start = strings.Join(splitWords(r.Text)[repeated:], ""), w.seconds(min(end, w.promotedEnd))
		for repeated > 0 && len(s.Words) > 0 {
			repeated, s.Words = repeated-len(splitWords(s.Words[0].Text)), s.Words[1:]
		}
		if s.Completed {
			w.promoted = w.promoted[known:]
		}
	}
	r.Words, r.Speaker = w.locateWords(s.Words, time.Second), s.Speaker
	w.shownTo = max(w.shownTo, *r.End)
	if s.Completed {
		w.completed = end
		if r.Text != "" {
			w.Final(r)
		}
		return
	}
	w.Partial(r)
	if r.Text != "" {
		w.open.End, w.open.Words, w.openEnd = r.End, r.Words, end
	}
}

// promoteOpen answers the force, unless the open segment has run on into later speech.
func (w *whisperLive) promoteOpen() {
	asked, r := *w.asked, w.open
	w.asked = nil
	if r.Text == "" {
		return
	}
	if runsOn := w.spokenTo > asked.at && (*r.End-asked.at).Seconds() > sloppy; runsOn {
		return
	}
	r.End = new(min(*r.End, asked.at))
	w.promoted = append(w.promoted[max(0, len(w.promoted)-remembered):], bareWords(r.Text)...)
	w.promotedEnd = w.openEnd
	if asked.flush { // how long the input ran on is no silence wait of the server's
		r.Reason = reasonFlush
	} else {
		r.Endpoint = &asked.at
	}
	w.Final(r)
}
