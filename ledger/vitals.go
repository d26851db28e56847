package ledger

import (
	"cmp"
	"slices"
)

// window is how far back a diagnosis looks.
const window = 10 * second

// A vital condenses one stamps event.
type vital struct {
	at Micros
	callbackCounts
	peak    float32
	clipped int

	// transportLag is the age of the oldest audio that has not reached the server.
	transportLag Micros
	serverLag    *Micros
	roundTrip    *Micros
}

func (v vital) lag() Micros { return v.transportLag + valueOr(v.serverLag, 0) }

// callbackCounts describes the gaps between some callbacks.
type callbackCounts struct {
	callbacks, frames, overflows int
	// elapsed is the sum of the gaps.
	elapsed, longest Micros
	// short counts gaps far under one block, and multiples those near two or more.
	short, multiples int
}

func (c *callbackCounts) add(other callbackCounts) {
	c.callbacks, c.frames, c.overflows = c.callbacks+other.callbacks, c.frames+other.frames, c.overflows+other.overflows
	c.elapsed, c.longest = c.elapsed+other.elapsed, max(c.longest, other.longest)
	c.short, c.multiples = c.short+other.short, c.multiples+other.multiples
}

// vitals holds the last few seconds of a run.
type vitals struct {
	recent       []vital
	lastCallback *Micros
	// idleRoundTrip is the shortest seen on this connection.
	idleRoundTrip *Micros
	// delivered is the last chunk known to have reached the server.
	delivered *int
	// textLag is how old the audio of the latest text was, for servers that report no lag.
	textLag      *Micros
	lagPosition  *arrival
	disconnected bool
	lags         tally
	// skipped, and behind for audio dropped at the lag limit, are the latest such events.
	skipped, behind *Event
}

func (v *vitals) add(a *Analysis, e Event) {
	switch e.Type {
	case TypeStamps:
		v.addStamps(a, e)
	case TypePartial, TypeFinal:
		if text := (arrival{e.Text, e.T}); text.decidedAt() != nil {
			v.lagPosition = &text
		}
	case TypeConnect:
		v.idleRoundTrip, v.textLag, v.lagPosition, v.disconnected = nil, nil, nil, false
	case TypeEdit:
		if e.Edit.Kind == EditResume { // a microphone may have been off, or the room loud
			v.recent, v.textLag, v.lagPosition = nil, nil, nil
		}
	case TypeDisconnect:
		v.disconnected = true
	case TypeLost:
		if e.Loss.Cause == CauseRecognizer || e.Loss.Cause == CauseLink {
			v.behind = &e
		}
	case TypeNote:
		if e.Note.Kind == NoteSkipped {
			v.skipped = &e
		}
	}
}

// forget keeps only the present lag, since an outage says nothing of the driver's rhythm or the server's pace.
func (v *vitals) forget() {
	v.recent, v.behind = v.recent[max(0, len(v.recent)-1):], nil
	for i := range v.recent {
		v.recent[i].callbackCounts = callbackCounts{}
	}
}

func (v *vitals) addStamps(a *Analysis, e Event) {
	s := e.Stamps
	now := vital{at: e.T, peak: s.Peak, clipped: s.Clipped, serverLag: s.ServerLag}
	v.countCallbacks(&now, &s.Blocks, a.header.Input.blockPeriod())
	if n := len(s.Pings.RoundTrip); n > 0 {
		now.roundTrip = &s.Pings.RoundTrip[n-1]
		v.idleRoundTrip = new(min(slices.Min(s.Pings.RoundTrip), valueOr(v.idleRoundTrip, *now.roundTrip)))
	}
	now.transportLag = v.transportLag(a, e)
	if text := v.lagPosition; text != nil {
		if c := a.timeline.ending(*text.decidedAt()); c != nil {
			sent, ok := c.answeredSend(text.at)
			if ok {
				v.textLag = new(text.at - sent)
			}
		}
		if e.T-text.at > window {
			v.lagPosition, v.textLag = nil, nil
		}
	}
	if a.connection != nil && a.connection.Basis == BasisAck && len(v.recent) > 0 && !v.disconnected {
		now.serverLag = cmp.Or(now.serverLag, v.recent[len(v.recent)-1].serverLag)
	} else {
		now.serverLag = cmp.Or(now.serverLag, v.textLag)
	}
	if a.edits.paused {
		now.serverLag = nil
	}
	v.recent = append(dropWhile(v.recent, func(old vital) bool { return old.at <= e.T-window }), now)
	if now.serverLag != nil && a.header.RealTime {
		v.lags.add(now.lag() / 1000 * 1000)
	}
}

func (v *vitals) transportLag(a *Analysis, e Event) Micros {
	s := e.Stamps
	if a.connection == nil || a.connection.Basis != BasisAck || !a.header.ConnectionReuse || a.edits.paused {
		return s.Unsent
	}
	if n := len(s.Acks.Chunk); n > 0 {
		v.delivered = &s.Acks.Chunk[n-1]
	}
	if next := a.timeline.numbered(valueOr(v.delivered, -1) + 1); next != nil {
		return max(0, e.T-max(next.captureEnd, a.edits.turned)) // paused audio is never sent
	}
	return s.Unsent
}

func (v *vitals) countCallbacks(now *vital, blocks *BlockStamps, period Micros) {
	now.overflows = len(blocks.Overflows)
	for i, at := range blocks.At {
		previous := v.lastCallback
		v.lastCallback = &blocks.At[i]
		if previous == nil {
			continue
		}
		gap := at - *previous
		now.add(callbackCounts{callbacks: 1, frames: blocks.Frames[i], elapsed: gap, longest: gap})
		if period == 0 {
			continue
		}
		switch nearest := (gap + period/2) / period; {
		case gap < period/4:
			now.short++
		case nearest >= 2 && max(gap-nearest*period, nearest*period-gap) < period/5:
			now.multiples++
		}
	}
}

// since returns the vitals of the last stretch of time.
func (v *vitals) since(length Micros) []vital {
	if len(v.recent) == 0 {
		return nil
	}
	from := v.recent[len(v.recent)-1].at - length
	return dropWhile(v.recent, func(old vital) bool { return old.at <= from })
}

func callbacksOf(vitals []vital) callbackCounts {
	var total callbackCounts
	for _, v := range vitals {
		total.add(v.callbackCounts)
	}
	return total
}

// blockPeriod returns 0 where the host chooses each block's size.
func (in Input) blockPeriod() Micros {
	if in.Rate <= 0 {
		return 0
	}
	return max(0, Micros(in.Blocksize)*second/Micros(in.Rate))
}

// Lag returns the age of the oldest speech that the server has neither decoded
// nor deliberately deferred. It is nil when the server's share is unknown.
func (a *Analysis) Lag() *Millis {
	recent := a.vitals.recent
	if len(recent) == 0 || !a.header.RealTime {
		return nil
	}
	now := recent[len(recent)-1]
	if now.serverLag == nil && !a.vitals.disconnected {
		return nil
	}
	return new(now.lag().Millis())
}
