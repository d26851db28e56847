package ledger

import "slices"

// Summary holds the figures of a whole run.
type Summary struct {
	Duration Millis `json:"duration_ms"`
	Audio    Millis `json:"audio_ms"`
	// Paused is how long the operator had paused the captions. Audio includes it.
	Paused Millis `json:"paused_ms"`
	// CutShort means that the ledger has no end: the run was killed, or is still going.
	CutShort    bool   `json:"cut_short"`
	Interrupted bool   `json:"interrupted"`
	Error       string `json:"error,omitempty"`

	Utterances int `json:"utterances"`
	Valid      int `json:"valid"`
	// Invalid counts the other utterances by reason.
	Invalid map[string]int `json:"invalid"`
	// Bases counts the valid ones by basis.
	Bases map[Basis]int `json:"bases"`
	// SilenceEstimated and SilenceUnknown count final waits whose silence_wait
	// is a declared setting, or is part of converge.
	SilenceEstimated int `json:"silence_wait_estimated"`
	SilenceUnknown   int `json:"silence_wait_unknown"`
	// Flushed counts valid utterances that only the end of input ended. They have no final wait.
	Flushed int `json:"flushed"`
	// Metrics has an entry, in milliseconds, for each name in the package's Metrics.
	Metrics map[string]Distribution `json:"metrics"`
	Reading
	// Tracks has an entry for each that was translated into. Metrics then has TranslationMetricNames too.
	Tracks []TrackSummary `json:"tracks,omitempty"`

	Callbacks   int          `json:"callbacks"`
	CallbackGap Distribution `json:"callback_gap_ms"`
	Overflows   int          `json:"overflows"`
	// PacingSlip is empty for a microphone.
	PacingSlip Distribution `json:"pacing_slip_ms"`
	RoundTrip  Distribution `json:"round_trip_ms"`

	Lost        Millis `json:"lost_audio_ms"`
	Connections int    `json:"connections"`
	// Disconnects counts connections that broke. Outages has the attempts that failed.
	Disconnects    int      `json:"disconnects"`
	Switches       []Switch `json:"switches"`
	Outages        []Outage `json:"outages"`
	SkippedResults int      `json:"skipped_results"`
	// Instances lists in turn the servers that answered, where they gave their names.
	Instances []Instance `json:"instances,omitempty"`
	// Moves counts the connections that a server ended in good order as it shut down. They are no Disconnects.
	Moves int `json:"moves,omitempty"`
	// CPU is seconds of the process's CPU time per second of each stream's audio.
	CPU *float64 `json:"cpu_per_audio_second"`

	// Lag is sampled twice a second, where the server's share is known.
	Lag       Distribution `json:"lag_ms"`
	Deadline  *Deadline    `json:"deadline"`
	Diagnoses []Diagnosis  `json:"diagnoses"`
	Verdict   *Verdict     `json:"verdict"`
}

// An Instance is one of several servers behind an address, and when it began to answer.
type Instance struct {
	Name string `json:"name"`
	From Millis `json:"from_ms"`
}

// totals accumulates what a Summary says beyond the utterances.
type totals struct {
	paced, sounded          bool
	lastCallback            Micros
	callbacks, overflows    int
	gaps, slips, roundTrips tally
	lost                    Micros
	lostAudio               spanList
	// losses joins those that adjoin.
	losses                   []blamedLoss
	connections, disconnects int
	switches                 []Switch
	instances                []Instance
	moves                    int
	skipped                  int
	end                      *End
}

func (t *totals) add(e Event) {
	switch e.Type {
	case TypeHeader:
		t.paced = e.Header.RealTime && e.Header.Input.Kind != "microphone"
	case TypeStamps:
		t.addStamps(e.Stamps)
	case TypeConnect:
		t.connections++
		if name, n := e.Connection.Instance, len(t.instances); name != "" && (n == 0 || t.instances[n-1].Name != name) {
			t.instances = append(t.instances, Instance{name, e.T.Millis()})
		}
	case TypeSwitch:
		t.switches = append(t.switches, *e.Switch)
	case TypeNote:
		switch e.Note.Kind {
		case NoteSkipped:
			t.skipped += e.Note.Count
		case NoteMove:
			t.moves++
		}
	case TypeEnd:
		t.end = e.End
	}
}

// A blamedLoss is a loss, and the part whose outage caused it, if any.
type blamedLoss struct {
	Loss
	outage Part
}

// addLoss returns the audio that had not been lost already.
func (t *totals) addLoss(l blamedLoss) (lost Micros) {
	if s := (span{l.Start, l.End}); s.end > s.start {
		lost = s.end - s.start - t.lostAudio.overlap(s)
		t.lostAudio.cover(s)
	}
	t.lost += lost
	if last := len(t.losses) - 1; last >= 0 && t.losses[last].Cause == l.Cause && t.losses[last].End == l.Start {
		t.losses[last].End = l.End
	} else {
		t.losses = append(t.losses, l)
	}
	return lost
}

// lossWithin returns the last loss in a stretch of the source.
func (t *totals) lossWithin(s Span) (blamedLoss, bool) {
	for _, l := range slices.Backward(t.losses) {
		if l.Start.Millis() < s.End && l.End.Millis() > s.Start {
			return l, true
		}
	}
	return blamedLoss{}, false
}

func (t *totals) addStamps(s *Stamps) {
	for i, at := range s.Blocks.At {
		if t.callbacks > 0 {
			t.gaps.add(at - t.lastCallback)
		}
		if t.paced {
			t.slips.add(s.Blocks.Slip[i])
		}
		t.callbacks++
		t.lastCallback = at
	}
	t.sounded = t.sounded || s.Peak > 0
	t.overflows += len(s.Blocks.Overflows)
	for _, roundTrip := range s.Pings.RoundTrip {
		t.roundTrips.add(roundTrip)
	}
}

// Summary returns the figures so far.
func (a *Analysis) Summary() Summary {
	t := &a.totals
	s := Summary{
		Duration: a.now.Millis(), Audio: a.timeline.heard().Millis(), CutShort: t.end == nil,
		Paused: a.edits.pausedBy(a.now).Millis(), Callbacks: t.callbacks, Overflows: t.overflows,
		PacingSlip: t.slips.distribution(), RoundTrip: t.roundTrips.distribution(),
		Lost: t.lost.Millis(), Connections: t.connections, Disconnects: t.disconnects,
		Switches: append([]Switch{}, t.switches...), SkippedResults: t.skipped,
		Instances: slices.Clone(t.instances), Moves: t.moves,
		Lag: a.vitals.lags.distribution(), Deadline: a.decoding.deadline(&a.header), Reading: a.Reading(),
	}
	if a.header.RealTime {
		s.CallbackGap = t.gaps.distribution()
	}
	if t.end != nil {
		s.Interrupted, s.Error = t.end.Interrupted, t.end.Error
		if t.end.CPU != nil && s.Audio > s.Paused {
			s.CPU = new(float64(t.end.CPU.Millis()/(s.Audio-s.Paused)) / float64(max(a.header.Streams, 1)))
		}
	}
	s.Outages = append([]Outage{}, a.outages.all...)
	s.Diagnoses = append(outageDiagnoses(s.Outages), a.allDiagnoses(&s.Reading)...)
	a.table.summarize(&a.header, &s, a.latest(1))
	a.translated.summarize(&a.header, &s)
	return s
}

// Median returns the median of the named metric, or 0 and false without one.
func (s *Summary) Median(metric string) (Millis, bool) {
	p50 := s.Metrics[metric].P50
	return valueOr(p50, 0), p50 != nil
}
