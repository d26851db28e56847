package ledger

import (
	"cmp"
	"slices"
)

const (
	// A part must be back for shortestCatchUp before lag says anything. Catching up ends at the latest after
	// catchUpGrace and catchUpFactor times the audio that waited, so that it cannot hide a server that is too slow.
	shortestCatchUp = second
	catchUpGrace    = 5 * second
	catchUpFactor   = 3
	// freshText is how far behind the input a text may be, at a server that reports no lag.
	freshText = 2 * second
	// silentInput is the gap between two callbacks, beyond a block, that is an outage.
	silentInput = second
	// wordTail is how much later than a server our detector may hear a word end.
	wordTail = 300_000
)

// An outage is an Outage that has not caught up.
type outage struct {
	Outage
	// index is its place among all.
	index int
	// from and to bound the audio that was due meanwhile, as far as it has come.
	from, to Micros
	// settled is the end of the last final before it.
	settled Micros
	// speech holds the detector's spans up to counted.
	speech  []span
	counted Micros
}

// outages folds events into outages.
type outages struct {
	all    []Outage
	active []*outage
	// until is the end of the audio that the outages that are over have delayed.
	until Micros

	// settled is the end of the last final. textEnd and textAt are those of the last text.
	settled, textEnd, textAt Micros
	// lastCallback is nil before the first. emptyStamps counts the stamps since.
	lastCallback *Micros
	emptyStamps  int
	// broken lasts from a disconnect until a connection is made.
	broken bool
}

func (f *outages) add(a *Analysis, e Event) {
	switch e.Type {
	case TypeAbsence:
		f.addAbsence(a, e)
	case TypeDisconnect:
		if !f.broken {
			a.totals.disconnects++
		}
		o := f.begin(a, PartServer, e.T, e.Note.Text)
		o.Failures++
		f.broken = true
	case TypeConnect:
		f.end(PartServer, e.T)
	case TypeTurn:
		if e.Turn.Error == "" { // the only sign of life in an older ledger of realtime turns
			f.end(PartServer, e.T)
		}
	case TypeNote:
		// A device also seems to stop when the process does, but then no stamps come.
		ran := (f.emptyStamps > 0 || a.connection == nil) && f.find(PartProcess) == nil
		if e.Note.Kind == NoteDevice && ran && f.find(PartInput) == nil && f.lastCallback != nil {
			f.begin(a, PartInput, *f.lastCallback, "the device stopped calling back")
		}
	case TypePartial, TypeFinal:
		f.addText(a, e)
	case TypeLost:
		f.addLoss(a, *e.Loss)
	case TypeStamps:
		f.addCallbacks(a, e.Stamps.Blocks.At)
		f.advance(a)
	case TypeEnd:
		f.addUntoldLoss(a)
		f.advance(a)
	}
	for _, o := range f.active {
		o.Length = valueOr(o.End, a.now.Millis()) - o.Start
		f.all[o.index] = o.Outage
	}
}

func (f *outages) addAbsence(a *Analysis, e Event) {
	absence := e.Absence
	if absence.Cause != "" {
		f.begin(a, absence.Part, absence.Since, absence.Cause)
	}
	if absence.Over {
		f.end(absence.Part, e.T)
	}
}

func (f *outages) find(part Part) *outage {
	if i := slices.IndexFunc(f.active, func(o *outage) bool { return o.Part == part }); i >= 0 {
		return f.active[i]
	}
	return nil
}

func (f *outages) away(part Part) bool {
	o := f.find(part)
	return o != nil && o.End == nil
}

func (f *outages) begin(a *Analysis, part Part, since Micros, cause string) *outage {
	o := f.find(part)
	if o == nil {
		from := a.timeline.capturedBy(since)
		if n := len(a.timeline.chunks); n > 0 && part == PartServer {
			from += max(0, min(since-a.timeline.chunks[n-1].captureEnd, ToMicros(stampPeriod))) // not yet stamped
		}
		o = &outage{
			Outage: Outage{Input: a.header.InputName(), Part: part, Cause: cause, Start: since.Millis()},
			index:  len(f.all), from: from, to: from, counted: from, settled: min(f.settled, from),
		}
		f.active, f.all = append(f.active, o), append(f.all, o.Outage)
	}
	o.End = nil
	return o
}

func (f *outages) end(part Part, at Micros) {
	if f.away(part) {
		f.find(part).End = new(at.Millis())
	}
	f.broken = f.broken && part != PartServer
}

// addCallbacks finds the input's outages in a ledger that has no Absence for them. Stamps
// without a callback show that the process ran, and only --on-lag wait holds the input back.
func (f *outages) addCallbacks(a *Analysis, callbacks []Micros) {
	if len(callbacks) == 0 {
		f.emptyStamps++
		return
	}
	held := !a.header.RealTime || a.header.Effective("on-lag") == "wait" || len(f.active) > 0
	for _, at := range callbacks {
		last := valueOr(f.lastCallback, at)
		if !held && f.emptyStamps > 1 && at-last > 2*silentInput+a.header.Input.blockPeriod() {
			f.begin(a, PartInput, last, "the input stalled")
		}
		if o := f.find(PartInput); o != nil && at > o.Start.micros()+silentInput && at-last > silentInput {
			f.end(PartInput, at)
		}
		f.lastCallback = &at
	}
	f.emptyStamps = 0
}

func (f *outages) addText(a *Analysis, e Event) {
	end := cmp.Or(e.Text.End, e.Text.Endpoint, e.Text.Consumed)
	f.textAt, f.textEnd = e.T, valueOr(end, 0)
	if e.Type == TypeFinal {
		f.settled = max(f.settled, valueOr(end, a.timeline.sentBy(e.T)))
	}
}

// addLoss gives a loss to the outage that its cause names, or else to the latest.
func (f *outages) addLoss(a *Analysis, loss Loss) {
	o := f.find(map[string]Part{CauseDisconnected: PartServer, CauseDevice: PartInput}[loss.Cause])
	if o == nil && len(f.active) > 0 {
		o = f.active[len(f.active)-1]
	}
	if o == nil {
		a.totals.addLoss(blamedLoss{Loss: loss})
		return
	}
	o.Lost += a.totals.addLoss(blamedLoss{loss, o.Part}).Millis()
}

// addUntoldLoss counts the speech that still waited when an older ledger's server was given up.
func (f *outages) addUntoldLoss(a *Analysis) {
	heard := a.timeline.heard()
	if !f.away(PartServer) || a.connection == nil || a.totals.end.Error == "" {
		return
	}
	if _, told := a.totals.lossWithin(Span{(heard - 1).Millis(), heard.Millis()}); told {
		return
	}
	for s := range a.timeline.spans.within(f.settled+wordTail, heard) {
		f.addLoss(a, Loss{Start: s.start, End: heard, Cause: CauseDisconnected})
		break
	}
}

// advance counts the speech that each outage has delayed, and retires those that have caught up.
func (f *outages) advance(a *Analysis) {
	heard := a.timeline.heard()
	decided := heard
	if a.totals.end == nil {
		decided -= a.header.Input.DetectorDelay
	}
	f.active = slices.DeleteFunc(f.active, func(o *outage) bool {
		o.Length = valueOr(o.End, a.now.Millis()) - o.Start
		sinceEnd := a.now - valueOr(o.End, a.now.Millis()).micros()
		// Audio that has come since the end, at its usual pace, was not due in the outage.
		o.to = max(o.to, min(heard-sinceEnd, o.from+o.Length.micros()))
		if a.header.RealTime {
			o.count(a, min(o.to, decided))
		}
		if o.End == nil || !f.caughtUp(a, o, sinceEnd) {
			return false
		}
		o.CaughtUp, f.until = new(a.now.Millis()), heard
		f.all[o.index] = o.Outage
		a.vitals.forget()
		return true
	})
}

func (o *outage) count(a *Analysis, upTo Micros) {
	for s := range a.timeline.spans.within(o.counted, upTo) {
		if last := len(o.speech) - 1; last >= 0 && o.speech[last].end == s.start {
			o.speech[last].end = s.end
		} else {
			o.speech = append(o.speech, s)
		}
	}
	o.counted = max(o.counted, upTo)
	var delayed Micros
	for _, s := range o.speech {
		delayed += s.end - s.start - a.totals.lostAudio.overlap(s)
	}
	o.Delayed = delayed.Millis()
}

func (f *outages) caughtUp(a *Analysis, o *outage, sinceEnd Micros) bool {
	answered := f.textAt > o.End.micros()
	waited := min(max(o.to-o.settled, o.Length.micros()), history)
	switch {
	case !a.header.RealTime:
		return answered || sinceEnd > catchUpGrace
	case sinceEnd < shortestCatchUp:
		return false
	case sinceEnd > catchUpGrace+catchUpFactor*waited, a.edits.paused && answered && len(a.open) == 0:
		return true
	case a.connection != nil && a.connection.Basis == BasisAck:
		lag := a.Lag()
		return lag != nil && lag.micros() < noticeableLag
	}
	for range a.timeline.spans.within(f.settled+wordTail, a.timeline.heard()-freshText) {
		return a.connection == nil || answered && f.textEnd > a.timeline.heard()-freshText
	}
	return true
}

// current returns the outages that have not caught up.
func (f *outages) current() []Outage {
	var current []Outage
	for _, o := range f.active {
		current = append(current, o.Outage)
	}
	return current
}

// delays reports whether an outage may have held up the text that came at a time, for audio that begins at a position.
func (f *outages) delays(at, from Micros) bool {
	return from < f.until || slices.ContainsFunc(f.active, func(o *outage) bool { return at >= o.Start.micros() })
}
