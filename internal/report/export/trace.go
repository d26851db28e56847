package export

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sort"

	"captions/internal/report"
	"captions/ledger"
)

// tracksPerRun keeps the numbers of tracks apart: Perfetto takes them for thread IDs, which processes never share.
const tracksPerRun = 10_000

// A traceEvent is an entry of Chrome's Trace Event Format. Times are microseconds.
type traceEvent struct {
	Name     string         `json:"name"`
	Category ledger.Segment `json:"cat,omitempty"`
	// Phase is X for a slice, i for an instant, C for a counter and M for a name.
	Phase   string         `json:"ph"`
	At      ledger.Micros  `json:"ts"`
	Length  *ledger.Micros `json:"dur,omitempty"`
	Process int            `json:"pid"`
	Track   int            `json:"tid"`
	Args    traceArgs      `json:"args,omitzero"`
}

type traceArgs struct {
	Name    string         `json:"name,omitempty"`
	Text    string         `json:"text,omitempty"`
	Invalid string         `json:"invalid,omitempty"`
	Millis  *ledger.Millis `json:"ms,omitempty"`

	Replaced string         `json:"replaced,omitempty"`
	Shown    *ledger.Millis `json:"word_to_shown_ms,omitempty"`
	Stable   *ledger.Millis `json:"word_to_stable_ms,omitempty"`
	Final    *ledger.Millis `json:"word_to_final_ms,omitempty"`
}

// A Trace shows each run as a process in Perfetto or chrome://tracing. It
// streams, so a long run takes no more memory than its analysis.
type Trace struct {
	out       *bufio.Writer
	separator string
	err       error

	process int
	// tracks holds this run's tracks; each one's number is its place plus one.
	tracks []track
	// offset turns a position in the audio into the time that it was produced.
	offset       ledger.Micros
	anchors      []anchor
	speechStart  *ledger.Micros
	lastCallback *ledger.Micros
	edits        edits
}

// An anchor is the offset at a position in the audio. It changes as clocks drift.
type anchor struct{ pos, offset ledger.Micros }

type track struct {
	name string
	// free is when its last slice ends.
	free ledger.Micros
}

// NewTrace starts a trace, which Close finishes.
func NewTrace(w io.Writer) *Trace {
	t := &Trace{out: bufio.NewWriter(w), separator: "\n"}
	_, t.err = t.out.WriteString(`{"displayTimeUnit":"ms","traceEvents":[`)
	return t
}

// Add writes the ledger at path. The title, if any, is put before the run's ID.
func (t *Trace) Add(path, title string) error {
	*t = Trace{out: t.out, separator: t.separator, err: t.err, process: t.process + 1}
	if err := ledger.ReadFile(path, t.edits.add); err != nil {
		return err
	}
	var analysis ledger.Analysis
	var now ledger.Micros
	err := ledger.ReadFile(path, func(e ledger.Event) bool {
		analysis.Add(e)
		now = max(now, e.T)
		t.addEvent(e, title)
		if e.Type == ledger.TypeStamps {
			if lag := analysis.Lag(); lag != nil {
				t.count("lag", e.T, *lag)
			}
		}
		return t.err == nil
	})
	if err != nil {
		return err
	}
	t.endSpeech(now)
	run := analysis.Finish().Relabelled()
	for _, u := range run.Utterances {
		t.addWait("first wait", u.Text, &u, report.FirstSteps(&u))
		t.addWait("final wait", u.Text, &u, report.FinalSteps(&u))
		t.addWords(&u)
	}
	t.addGaps("stall", run.Summary.Stalls)
	t.addGaps("uncaptioned speech", run.Summary.Uncaptioned)
	return t.err
}

// Close finishes the trace.
func (t *Trace) Close() error {
	if t.err != nil {
		return t.err
	}
	if _, err := t.out.WriteString("\n]}\n"); err != nil {
		return err
	}
	return t.out.Flush()
}

func (t *Trace) addEvent(e ledger.Event, title string) {
	switch e.Type {
	case ledger.TypeHeader:
		if title != "" {
			title += " "
		}
		t.emit(traceEvent{Name: "process_name", Phase: "M", Args: traceArgs{Name: title + e.Header.ID}})
	case ledger.TypeStamps:
		t.addStamps(e.Stamps)
	case ledger.TypeSpeechStart:
		t.speechStart = new(*e.Pos + t.offset)
	case ledger.TypeSpeechEnd:
		t.endSpeech(*e.Pos + t.offset)
	case ledger.TypePartial, ledger.TypeFinal:
		t.mark("text", e, t.edits.text(e))
	case ledger.TypeTranslation:
		name := "track " + e.Translation.Track
		if took := e.Translation.Took; took != nil {
			t.slice(name, traceEvent{
				Name: "translate", Category: ledger.TranslationSegment, At: e.T - *took, Length: took,
			})
		}
		t.mark(name, e, t.edits.text(e))
	case ledger.TypeEdit:
		t.mark("events", e, string(e.Edit.Kind))
	case ledger.TypeConnect:
		t.mark("events", e, e.Connection.Server)
	case ledger.TypeDisconnect, ledger.TypeNote:
		t.mark("events", e, e.Note.Text)
	case ledger.TypeSwitch:
		t.mark("events", e, fmt.Sprintf("from %s to %s: %s", e.Switch.From, e.Switch.To, e.Switch.Trigger))
	case ledger.TypeLost:
		t.mark("events", e, fmt.Sprintf("%v of audio: %s", (e.Loss.End-e.Loss.Start).Duration(), e.Loss.Cause))
	}
}

func (t *Trace) addStamps(s *ledger.Stamps) {
	if last := len(s.Chunks.Pos) - 1; last >= 0 {
		t.offset = s.Chunks.Start[last] - s.Chunks.Pos[last]
		t.anchors = append(t.anchors, anchor{s.Chunks.Pos[0], s.Chunks.Start[0] - s.Chunks.Pos[0]})
	}
	for _, at := range s.Blocks.At {
		if t.lastCallback != nil {
			t.count("callback gap", at, (at - *t.lastCallback).Millis())
		}
		t.lastCallback = &at
	}
	for i, start := range s.Sends.Start {
		t.slice("sends", traceEvent{Name: "send", Category: ledger.Transport, At: start, Length: &s.Sends.Took[i]})
	}
	for i, sent := range s.Pings.Sent {
		t.count("round trip", sent+s.Pings.RoundTrip[i], s.Pings.RoundTrip[i].Millis())
	}
}

func (t *Trace) endSpeech(at ledger.Micros) {
	if t.speechStart != nil {
		t.slice("speech", traceEvent{Name: "speech", At: *t.speechStart, Length: new(max(at-*t.speechStart, 0))})
	}
	t.speechStart = nil
}

// addWords writes each word where it was said, and its wait until it was shown.
func (t *Trace) addWords(u *ledger.Utterance) {
	total := func(w *ledger.WordWait) *ledger.Millis {
		if w == nil {
			return nil
		}
		return &w.Total
	}
	for i := range u.Words {
		w := &u.Words[i]
		if w.Audio == nil {
			continue
		}
		args := traceArgs{Replaced: w.Replaced, Shown: total(w.Shown), Stable: total(w.Stable), Final: total(w.Final)}
		t.addSpan("words", traceEvent{Name: w.Text, Args: args}, *w.Audio)
		t.addWait("word wait", w.Text, u, report.WordSteps(u, w))
	}
}

func (t *Trace) addGaps(name string, gaps []ledger.Gap) {
	for _, gap := range gaps {
		t.addSpan("gaps", traceEvent{Name: name, Args: traceArgs{Millis: &gap.Speech}}, gap.Span)
	}
}

// addSpan writes e as a slice over a stretch of the audio.
func (t *Trace) addSpan(name string, e traceEvent, audio ledger.Span) {
	start := micros(audio.Start)
	after := sort.Search(len(t.anchors), func(i int) bool { return t.anchors[i].pos > start })
	e.At, e.Length = start, new(max(micros(audio.End)-start, 0))
	if len(t.anchors) > 0 {
		e.At += t.anchors[max(after-1, 0)].offset
	}
	t.slice(name, e)
}

func micros(m ledger.Millis) ledger.Micros { return ledger.ToMicros(m.Duration()) }

// addWait writes a slice named by its text, with the parts nested in it. Time
// cannot run backwards in a trace, so a wait with a negative part has none drawn.
func (t *Trace) addWait(name, text string, u *ledger.Utterance, steps []report.Step) {
	if steps == nil {
		return
	}
	last := steps[len(steps)-1]
	start, end := micros(steps[0].Start), micros(last.Start+last.Length)
	if end < start {
		return
	}
	number := t.slice(
		name,
		traceEvent{Name: text, At: start, Length: new(end - start), Args: traceArgs{Invalid: u.Reason}},
	)
	if slices.ContainsFunc(steps, func(step report.Step) bool { return micros(step.Length) < 0 }) {
		return
	}
	for _, step := range steps {
		if length := micros(step.Length); length > 0 {
			t.emit(traceEvent{
				Name:     step.Part,
				Category: step.Segment,
				Phase:    "X",
				At:       micros(step.Start),
				Length:   &length,
				Track:    number,
			})
		}
	}
}

// slice writes e and returns its track. A viewer drops slices that partly
// overlap, so one that would goes on a further track of the same name.
func (t *Trace) slice(name string, e traceEvent) int {
	e.Phase, e.Track = "X", t.track(name, e.At)
	t.tracks[e.Track-1].free = e.At + *e.Length
	t.emit(e)
	return e.Track
}

func (t *Trace) track(name string, from ledger.Micros) int {
	if i := slices.IndexFunc(t.tracks, func(k track) bool { return k.name == name && k.free <= max(from, 0) }); i >= 0 {
		return i + 1
	}
	t.tracks = append(t.tracks, track{name: name})
	t.emit(traceEvent{Name: "thread_name", Phase: "M", Track: len(t.tracks), Args: traceArgs{Name: name}})
	return len(t.tracks)
}

func (t *Trace) mark(name string, e ledger.Event, text string) {
	t.emit(
		traceEvent{Name: string(e.Type), Phase: "i", At: e.T, Track: t.track(name, e.T), Args: traceArgs{Text: text}},
	)
}

func (t *Trace) count(name string, at ledger.Micros, value ledger.Millis) {
	t.emit(traceEvent{Name: name, Phase: "C", At: at, Args: traceArgs{Millis: &value}})
}

func (t *Trace) emit(e traceEvent) {
	// A ping may leave before the run's start, and Perfetto drops negative times.
	e.Process, e.At = t.process*tracksPerRun, max(e.At, 0)
	e.Track += e.Process
	line, err := json.Marshal(e)
	if err == nil {
		_, err = fmt.Fprintf(t.out, "%s%s", t.separator, line)
	}
	t.separator = ",\n"
	if t.err == nil {
		t.err = err
	}
}
