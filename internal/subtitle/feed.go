package subtitle

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"captions/ledger"
)

const (
	// refreshPeriod moves the level meter, and lines that were held back.
	refreshPeriod = 100 * time.Millisecond
	// outputBacklog is how many updates an output may fall behind. Partials get
	// half of it, which leaves room for an hour or more of finals.
	outputBacklog = 4096
	levelFloor    = -60.0 // dBFS
)

// ErrStalled means that an output fell so far behind that it misses text.
var ErrStalled = errors.New("it has stopped taking text")

// An Update is what has just happened, and how things stand now. Outputs share it and must not change it.
type Update struct {
	// Event has no Type when only time has passed.
	Event ledger.Event
	// Shown is the text of a partial or final Event, stabilized.
	Shown string
	// Timed holds the utterances that the ledger has just placed and timed.
	Timed []ledger.Utterance

	Layout Layout
	// Lines ends with the Layout.Lines that are on screen.
	Lines []Line
	// Level is the input's recent peak, from 0 at -60 dBFS to 1 at full scale.
	Level float64
	// Position is how much audio has been captured.
	Position time.Duration
	Lag      *ledger.Millis
	Alarms   []ledger.Diagnosis
}

// An Output shows a run. Its first Update has the header, and its last the end.
type Output interface {
	// Show may block. After an error it is still called, and may recover.
	Show(*Update) error
}

// A Feed follows a run once for all its outputs. Each has a goroutine and a
// queue of its own, so one that blocks holds up neither the others nor the run.
type Feed struct {
	// Patient makes the run wait for a slow output instead, as suits a file that is not live.
	Patient bool
	// Still means that no output has a meter or a screen, so that time alone changes nothing.
	Still bool

	outlets []*outlet
	showing sync.WaitGroup
	peak    atomic.Uint64

	mu         sync.Mutex
	analysis   ledger.Analysis
	stabilizer Stabilizer
	screen     screen
	start      time.Time
	state      Update
	ended      bool
}

type outlet struct {
	updates chan *Update
	fail    func(error)
	stalled bool
}

// Attach adds an output, before the run starts. failed is told its first error.
func (f *Feed) Attach(output Output, failed func(error)) {
	var once sync.Once
	o := &outlet{updates: make(chan *Update, outputBacklog), fail: func(err error) { once.Do(func() { failed(err) }) }}
	f.outlets = append(f.outlets, o)
	f.showing.Go(func() {
		for u := range o.updates {
			if err := output.Show(u); err != nil {
				o.fail(err)
			}
		}
	})
}

// Level takes the peak of a block, where 1 is full scale. It never blocks.
func (f *Feed) Level(peak float64) {
	if peak > math.Float64frombits(f.peak.Load()) {
		f.peak.Store(math.Float64bits(peak))
	}
}

// Add takes the run's next event.
func (f *Feed) Add(e ledger.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	timed, shown := f.analysis.Add(e), ""
	switch e.Type {
	case ledger.TypeHeader:
		f.start, f.state.Layout, f.analysis.Brief = time.Now(), LayoutOf(e.Header), true
		f.screen.layout, f.stabilizer.Stability = f.state.Layout, f.state.Layout.Stability
		if !f.Still {
			time.AfterFunc(refreshPeriod, f.refresh)
		}
	case ledger.TypePartial, ledger.TypeFinal:
		final := e.Type == ledger.TypeFinal
		shown = f.stabilizer.Add(e.Text.Utterance, e.Text.Text, final)
		f.screen.set(time.Since(f.start), e.Text.Utterance, shown, final)
	case ledger.TypeStamps:
		if chunks := &e.Stamps.Chunks; len(chunks.Pos) > 0 {
			f.state.Position = (chunks.Pos[len(chunks.Pos)-1] + chunks.Length[len(chunks.Pos)-1]).Duration()
		}
		f.state.Lag, f.state.Alarms = f.analysis.Lag(), f.analysis.Alarms()
		e = ledger.Event{} // no output needs the stamps, and a queue of them would be large
	case ledger.TypeEnd:
		f.ended, f.screen.layout.MinDisplay = true, 0 // no later update could reveal what is held back
	}
	f.publish(e, shown, timed)
}

// Close waits until the outputs have taken everything.
func (f *Feed) Close() {
	f.mu.Lock()
	f.ended = true
	for _, o := range f.outlets {
		close(o.updates)
	}
	f.mu.Unlock()
	f.showing.Wait()
}

func (f *Feed) refresh() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended {
		return
	}
	decibels := 20 * math.Log10(math.Float64frombits(f.peak.Swap(0)))
	f.state.Level = 1 - max(levelFloor, min(0, decibels))/levelFloor
	f.publish(ledger.Event{}, "", nil)
	time.AfterFunc(refreshPeriod, f.refresh)
}

func (f *Feed) publish(e ledger.Event, shown string, timed []ledger.Utterance) {
	u := f.state
	u.Event, u.Shown, u.Timed, u.Lines = e, shown, timed, f.screen.lines(time.Since(f.start))
	for _, o := range f.outlets {
		waiting := len(o.updates)
		switch {
		case e.Type == "" && len(timed) == 0 && waiting > 0: // the next update says it all again
		case e.Type == ledger.TypePartial && waiting >= outputBacklog/2:
		case f.Patient, e.Type == ledger.TypeEnd, waiting < outputBacklog-1: // the last place is kept for the end
			o.updates <- &u
		case !o.stalled:
			o.stalled = true
			go o.fail(ErrStalled) // the log may be what is stuck
		}
	}
}

// Segments returns the capture, transport and recognition of a wait, which sum to its total.
func Segments(w *ledger.Wait) [3]ledger.Millis {
	transport := w.Queue + w.SendToFirstResp
	return [3]ledger.Millis{w.Capture, transport, max(0, w.Total-w.Capture-transport)}
}
