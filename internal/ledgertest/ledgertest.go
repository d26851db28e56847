// Package ledgertest builds ledgers whose figures are known, for tests.
package ledgertest

import (
	"bufio"
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"captions/ledger"
)

// Each utterance has a turn of three seconds, laid out in microseconds like this.
const (
	turn        = 3_000_000
	speechStart = 200_000
	firstHeard  = 500_000 // the audio that the partial is made from
	speechEnd   = 1_200_000
	endpoint    = 1_700_000
	chunk       = 20_000
	stampPeriod = 500_000
)

// A Run describes a ledger. Every wait has 20 ms of capture and no queue. The
// first wait holds for 280 ms, and the final wait has 500 ms of silence.
type Run struct {
	// Header needs only an ID.
	Header ledger.Header
	// Texts has one utterance each.
	Texts []string
	// Speakers, if set, has the label of each.
	Speakers []string
	// WordTimes spreads each final's words evenly over its second of speech,
	// and has the server tell its passes and durations.
	WordTimes bool
	// RoundTrip is send_to_first_resp.
	RoundTrip time.Duration
	// Decode is the rest of each wait. Utterances take these values in turn; none means 100 ms.
	Decode []time.Duration
	// Extra events are put in their place by time.
	Extra []ledger.Event
	// CutShort leaves the end out.
	CutShort bool
	// Error and Interrupted go into the end.
	Error       string
	Interrupted bool
}

// Events returns the ledger's lines.
func (r Run) Events() []ledger.Event {
	h := r.Header
	h.Version, h.RealTime = ledger.Version, true
	h.Command, h.Server, h.Transport = cmp.Or(h.Command, "live"), cmp.Or(h.Server, "builtin"), cmp.Or(h.Transport, "ws")
	h.Input = cmp.Or(h.Input, ledger.Input{Kind: "file", Name: "a.wav", Fixture: "a.wav", Rate: 16000, Channels: 1, Blocksize: 320})
	events := []ledger.Event{
		{Type: ledger.TypeHeader, Header: &h},
		{Type: ledger.TypeConnect, Connection: &ledger.Connection{Server: h.Server, Basis: ledger.BasisAck}},
	}
	length := ledger.Micros(max(len(r.Texts), 1)) * turn
	for from := ledger.Micros(0); from < length; from += stampPeriod {
		events = append(events, r.stamps(from))
	}
	for i := range r.Texts {
		events = append(events, r.utterance(i)...)
	}
	events = append(events, r.Extra...)
	slices.SortStableFunc(events, func(a, b ledger.Event) int { return cmp.Compare(a.T, b.T) })
	if r.CutShort {
		return events
	}
	end := &ledger.End{Finals: len(r.Texts), Error: r.Error, Interrupted: r.Interrupted}
	return append(events, ledger.Event{Type: ledger.TypeEnd, T: events[len(events)-1].T, End: end})
}

// ServerAway returns the events of a server that refuses a connection every
// half second from one time, and takes one at another. If that is 0, it never does.
func ServerAway(from, to time.Duration) (events []ledger.Event) {
	refused := &ledger.Note{Text: "connection refused"}
	for at := from; at < max(to, from+time.Second); at += 500 * time.Millisecond {
		events = append(events, ledger.Event{Type: ledger.TypeDisconnect, T: ledger.ToMicros(at), Note: refused})
	}
	if to == 0 {
		return events
	}
	back := &ledger.Connection{Server: "builtin", Basis: ledger.BasisAck}
	return append(events, ledger.Event{Type: ledger.TypeConnect, T: ledger.ToMicros(to), Connection: back})
}

func (r Run) stamps(from ledger.Micros) ledger.Event {
	s := &ledger.Stamps{Peak: 0.5}
	b, c := &s.Blocks, &s.Chunks
	c.First = int(from / chunk)
	for pos := from; pos < from+stampPeriod; pos += chunk {
		number, done := int(pos/chunk), pos+chunk
		b.At, b.Frames, b.Slip = append(b.At, done), append(b.Frames, 320), append(b.Slip, 0)
		c.Pos, c.Length, c.Start = append(c.Pos, pos), append(c.Length, chunk), append(c.Start, pos)
		c.Took, c.Block, c.Resample = append(c.Took, chunk), append(c.Block, chunk), append(c.Resample, 0)
		s.Sends.Chunk, s.Sends.Start, s.Sends.Took = append(s.Sends.Chunk, number), append(s.Sends.Start, done), append(s.Sends.Took, 50)
		s.Acks.Chunk, s.Acks.At = append(s.Acks.Chunk, number), append(s.Acks.At, done+ledger.ToMicros(r.RoundTrip))
	}
	return ledger.Event{Type: ledger.TypeStamps, T: from + stampPeriod, Stamps: s}
}

func (r Run) utterance(i int) []ledger.Event {
	decode := 100 * time.Millisecond
	if len(r.Decode) > 0 {
		decode = r.Decode[i%len(r.Decode)]
	}
	at := func(offset ledger.Micros) *ledger.Micros { return new(ledger.Micros(i)*turn + offset) }
	delay := ledger.ToMicros(r.RoundTrip + decode)
	events := []ledger.Event{
		{Type: ledger.TypeSpeechStart, T: *at(speechStart), Pos: at(speechStart)},
		{Type: ledger.TypePartial, T: *at(firstHeard + delay), Text: &ledger.Text{Utterance: i, Text: r.Texts[i], Consumed: at(firstHeard)}},
		{Type: ledger.TypeSpeechEnd, T: *at(speechEnd), Pos: at(speechEnd)},
		{Type: ledger.TypeFinal, T: *at(endpoint + delay), Text: &ledger.Text{
			Utterance: i, Text: r.Texts[i], Reason: ledger.EndedBySilence, Start: at(speechStart), End: at(speechEnd), Endpoint: at(endpoint),
		}},
	}
	if r.Speakers != nil {
		events[3].Text.Speaker = r.Speakers[i]
	}
	if r.WordTimes {
		partial, final := events[1].Text, events[3].Text
		partial.Passes, final.Passes = &ledger.Positions{*at(firstHeard)}, &ledger.Positions{*at(endpoint)}
		partial.Queue, partial.Compute = new(ledger.Micros(0)), new(ledger.ToMicros(decode))
		final.Queue, final.Compute = partial.Queue, partial.Compute
		final.Words = spread(final.Text, *at(speechStart), *at(speechEnd))
	}
	return events
}

func spread(text string, start, end ledger.Micros) *ledger.Words {
	fields := strings.Fields(text)
	at := func(i int) ledger.Micros { return start + (end-start)*ledger.Micros(i)/ledger.Micros(len(fields)) }
	words := make(ledger.Words, len(fields))
	for i, field := range fields {
		words[i] = ledger.Word{Text: field, Start: at(i), End: at(i + 1)}
	}
	return &words
}

// Analysed returns the run's figures.
func (r Run) Analysed() *ledger.Run {
	var a ledger.Analysis
	for _, e := range r.Events() {
		a.Add(e)
	}
	return a.Finish()
}

// Save writes the ledger into the archive, and returns its path.
func (r Run) Save(t testing.TB, archive ledger.Archive) string {
	t.Helper()
	f, err := archive.Create(r.Header.ID)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	w := bufio.NewWriter(f)
	for _, e := range r.Events() {
		if err := ledger.Write(w, e); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return f.Name()
}

// Settings returns a header's settings from pairs of name and value, each in effect as requested.
func Settings(pairs ...string) map[string]ledger.Setting {
	settings := map[string]ledger.Setting{}
	for pair := range slices.Chunk(pairs, 2) {
		settings[pair[0]] = ledger.Setting{Requested: pair[1], Effective: &pair[1]}
	}
	return settings
}
