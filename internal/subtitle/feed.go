package subtitle

import (
	"errors"
	"maps"
	"math"
	"slices"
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

// An Update is a run's update, and the screen after it. Outputs share it and
// must not change it. Its Event has no Type when only time has passed.
type Update struct {
	ledger.Update

	Layout Layout
	// Lines ends with the Layout.Lines that are on screen, of the words as they were spoken.
	Lines []Line
	// Tracks has the same for each other track that has had text.
	Tracks map[string][]Line
	// Level is the input's recent peak, from 0 at -60 dBFS to 1 at full scale.
	Level float64
}

// LinesOf returns the lines of a track, where "" is the original.
func (u *Update) LinesOf(track string) []Line {
	if track == "" {
		return u.Lines
	}
	return u.Tracks[track]
}

// Revises reports whether the caption changes a final that was shown before, and is no new speech.
func (u *Update) Revises() bool {
	return u.Caption != nil && u.Caption.Edited || u.Event.Translation != nil && u.Event.Translation.Revised
}

func edits(e *ledger.Event, kinds ...ledger.EditKind) bool {
	return e.Edit != nil && slices.Contains(kinds, e.Edit.Kind)
}

// An Output shows a run. Its first Update has the header, and its last the end.
type Output interface {
	// Show may block. After an error it is still called, and may recover.
	Show(*Update) error
}

// A Feed follows a run once for all its outputs. Each has a goroutine and a
// queue of its own, so one that blocks holds up neither the others nor the run.
type Feed struct {
	Layout Layout
	// Wait makes the run wait for a slow output instead, as suits a file that is not live.
	Wait bool
	// Paced means that an output shows the lines, so the end of the run waits until the last have had their turn.
	Paced bool

	outlets []*outlet
	showing sync.WaitGroup
	peak    atomic.Uint64

	mu      sync.Mutex
	screens map[string]*screen
	// final is the last utterance that has one, and cleared is the first whose translation may be shown.
	final, cleared int
	start          time.Time
	// state is how things stood at the last update, for those that only time causes.
	state ledger.Update
	level float64
	ended bool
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

// Add takes the run's next update. If the feed is Paced, the end may take as long as a line may wait.
func (f *Feed) Add(u ledger.Update) {
	if u.Event.Type == ledger.TypeEnd && f.Paced {
		// The files get their last cues meanwhile.
		timed := u
		timed.Event, u.Timed = ledger.Event{T: u.Event.T, Type: ledger.TypeStamps}, nil
		for f.Add(timed); f.waiting(); {
			time.Sleep(refreshPeriod)
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch u.Event.Type {
	case "":
		if caption := u.Caption; caption != nil { // a stage's own, which says nothing of the run
			u = f.state
			u.Caption = caption
		}
	case ledger.TypeHeader:
		f.start, f.screens = time.Now(), map[string]*screen{}
		time.AfterFunc(refreshPeriod, f.refresh)
	case ledger.TypeStamps:
		u.Event = ledger.Event{T: u.Event.T} // no output needs the stamps, and a queue of them would be large
	case ledger.TypeEnd:
		f.ended = true
	}
	if u.Caption != nil {
		shown := *u.Caption
		shown.Text = clean(shown.Text)
		u.Caption = &shown
	}
	f.draw(&Update{Update: u})
	f.state = u
	f.state.Event, f.state.Caption, f.state.Timed = ledger.Event{T: u.Event.T}, nil, nil
	f.publish(u)
}

// draw applies an update to the screens.
func (f *Feed) draw(u *Update) {
	for _, s := range f.screens {
		switch {
		case edits(&u.Event, ledger.EditName):
			s.rename(u.Names)
		case edits(&u.Event, ledger.EditClear):
			s.clear()
			f.cleared = f.final + 1
		}
	}
	c := u.Caption
	if c == nil || c.Track != "" && c.Utterance < f.cleared {
		return
	}
	if f.screens[c.Track] == nil {
		f.screens[c.Track] = &screen{layout: f.Layout, names: u.Names, original: f.screens[""]}
	}
	if u.Revises() {
		f.screens[c.Track].revise(time.Since(f.start), *c)
		return
	}
	f.screens[c.Track].set(time.Since(f.start), *c)
	if c.Final {
		f.final = max(f.final, c.Utterance)
	}
}

// waiting reports whether a screen has lines that it has not shown.
func (f *Feed) waiting() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(f.screens)), (*screen).waiting)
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
	f.level = 1 - max(levelFloor, min(0, decibels))/levelFloor
	f.publish(f.state)
	time.AfterFunc(refreshPeriod, f.refresh)
}

func (f *Feed) publish(news ledger.Update) {
	u := Update{Update: news, Layout: f.Layout, Lines: []Line{}, Level: f.level}
	for _, track := range slices.Sorted(maps.Keys(f.screens)) { // the original first, since the others follow it
		lines := f.screens[track].lines(time.Since(f.start))
		switch {
		case track == "":
			u.Lines = lines
		case u.Tracks == nil:
			u.Tracks = map[string][]Line{track: lines}
		default:
			u.Tracks[track] = lines
		}
	}
	for _, o := range f.outlets {
		waiting := len(o.updates)
		switch {
		case u.Event.Type == "" && u.Caption == nil && len(u.Timed) == 0 && waiting > 0:
			// the next update says it all again
		case u.Caption != nil && !u.Caption.Final && waiting >= outputBacklog/2:
		case f.Wait, u.Event.Type == ledger.TypeEnd, waiting < outputBacklog-1:
			// the last place is kept for the end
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
