package ledger

import (
	"slices"
	"sync"
	"time"

	"captions/internal/finetime"
)

// stampPeriod bounds what a killed run loses.
const stampPeriod = 500 * time.Millisecond

// sinkBacklog is some minutes of events: a slow disk or terminal must not
// delay the run that it describes.
const sinkBacklog = 4096

// A Recorder turns the stamps of one run into events, and hands every event to
// each sink in order, on a goroutine of the sink's own. Its methods may be
// called concurrently, up to Close.
type Recorder struct {
	start  time.Time
	sinks  []chan *Event // pointers keep an empty backlog small
	stop   chan struct{}
	active sync.WaitGroup

	mu      sync.Mutex
	pending *Stamps
}

// NewRecorder starts a run's clock and emits its header.
func NewRecorder(header Header, start time.Time, sinks ...func(Event)) *Recorder {
	r := &Recorder{start: start, stop: make(chan struct{})}
	for _, sink := range sinks {
		events := make(chan *Event, sinkBacklog)
		r.sinks = append(r.sinks, events)
		r.active.Go(func() {
			for e := range events {
				sink(*e)
			}
		})
	}
	header.Version, header.Started = Version, start.Round(0)
	r.emit(Event{Type: TypeHeader, Header: &header})
	r.active.Go(r.flushPeriodically)
	return r
}

// Record emits e as having happened at the given time.
func (r *Recorder) Record(at time.Time, e Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.Type == TypeFinal {
		r.flush() // so that a ledger cut here can still time this final
	}
	e.T = r.offset(at)
	r.emit(e)
}

// Reference emits the words that were really said, in lines of a modest length.
func (r *Recorder) Reference(words []Word) {
	for line := range slices.Chunk(words, 1000) {
		r.Record(r.start, Event{Type: TypeReference, Reference: &Reference{Words: line}})
	}
}

// Block is one audio callback.
type Block struct {
	At       time.Time
	Frames   int
	Overflow bool
	Slip     time.Duration
	Peak     float32
	Clipped  int
}

// Block stamps a callback.
func (r *Recorder) Block(b Block) {
	r.stamp(func(s *Stamps) {
		t := &s.Blocks
		if b.Overflow {
			t.Overflows = append(t.Overflows, len(t.At))
		}
		t.At = append(t.At, r.offset(b.At))
		t.Frames = append(t.Frames, b.Frames)
		t.Slip = append(t.Slip, ToMicros(b.Slip))
		s.Peak = max(s.Peak, b.Peak)
		s.Clipped += b.Clipped
	})
}

// Chunk is one complete chunk. Seq must count up by one.
type Chunk struct {
	Seq             int
	Pos, Length     time.Duration
	Start, End      time.Time
	Block, Resample time.Duration
}

// Chunk stamps a chunk.
func (r *Recorder) Chunk(c Chunk) {
	r.stamp(func(s *Stamps) {
		t := &s.Chunks
		if len(t.Pos) == 0 {
			t.First = c.Seq
		}
		t.Pos = append(t.Pos, ToMicros(c.Pos))
		t.Length = append(t.Length, ToMicros(c.Pos+c.Length)-ToMicros(c.Pos))
		t.Start = append(t.Start, r.offset(c.Start))
		t.Took = append(t.Took, r.offset(c.End)-r.offset(c.Start))
		t.Block = append(t.Block, ToMicros(c.Block))
		t.Resample = append(t.Resample, ToMicros(c.Resample))
	})
}

// Send stamps a send that succeeded.
func (r *Recorder) Send(chunk int, start, end time.Time) {
	r.stamp(func(s *Stamps) {
		t := &s.Sends
		t.Chunk = append(t.Chunk, chunk)
		t.Start = append(t.Start, r.offset(start))
		t.Took = append(t.Took, r.offset(end)-r.offset(start))
	})
}

// Ack stamps a message that answers the given chunk.
func (r *Recorder) Ack(chunk int, at time.Time) {
	r.stamp(func(s *Stamps) {
		s.Acks.Chunk = append(s.Acks.Chunk, chunk)
		s.Acks.At = append(s.Acks.At, r.offset(at))
	})
}

// Ping stamps a ping and its answer.
func (r *Recorder) Ping(sent, answered time.Time) {
	r.stamp(func(s *Stamps) {
		s.Pings.Sent = append(s.Pings.Sent, r.offset(sent))
		s.Pings.RoundTrip = append(s.Pings.RoundTrip, r.offset(answered)-r.offset(sent))
	})
}

// Message stamps the arrival of a message other than a greeting or receipt.
func (r *Recorder) Message(at time.Time) {
	r.stamp(func(s *Stamps) { s.Messages = append(s.Messages, r.offset(at)) })
}

// ServerLag notes the lag that the server reports.
func (r *Recorder) ServerLag(lag time.Duration) {
	r.stamp(func(s *Stamps) { s.ServerLag = new(ToMicros(lag)) })
}

// Unsent notes how much audio waits in the client's queue.
func (r *Recorder) Unsent(audio time.Duration) {
	r.stamp(func(s *Stamps) { s.Unsent = max(s.Unsent, ToMicros(audio)) })
}

// Close emits the last event and waits until every sink has taken it.
func (r *Recorder) Close(end End) {
	if r.stop != nil {
		close(r.stop)
	}
	r.mu.Lock()
	r.flush()
	r.emit(Event{Type: TypeEnd, T: r.offset(finetime.Now()), End: &end})
	for _, events := range r.sinks {
		close(events)
	}
	r.sinks = nil
	r.mu.Unlock()
	r.active.Wait()
}

func (r *Recorder) offset(t time.Time) Micros { return ToMicros(t.Sub(r.start)) }

func (r *Recorder) stamp(add func(*Stamps)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending == nil {
		r.pending = &Stamps{}
	}
	add(r.pending)
}

func (r *Recorder) flushPeriodically() {
	tick := time.NewTicker(stampPeriod)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			r.mu.Lock()
			r.flush()
			r.mu.Unlock()
		case <-r.stop:
			return
		}
	}
}

func (r *Recorder) flush() {
	if r.pending != nil {
		r.emit(Event{Type: TypeStamps, T: r.offset(finetime.Now()), Stamps: r.pending})
		r.pending = nil
	}
}

func (r *Recorder) emit(e Event) {
	for _, events := range r.sinks {
		events <- &e
	}
}
