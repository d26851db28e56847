package page

import (
	"fmt"
	"slices"
	"strings"

	"captions/internal/health"
	"captions/ledger"
)

// slots is how many points a line has at most. Each is the worst of its stretch, so no spike is lost.
const slots = 500

// A record is a run with what happened over its time.
type record struct {
	*ledger.Run
	gaps, lags, roundTrips series
	lastCallback           *ledger.Micros
	incidents              []incident
}

type point struct{ at, value ledger.Millis }

// A series keeps the largest value of each 20 ms, or of each half second once it is long.
type series []point

func (s *series) add(at, value ledger.Millis) {
	grain := ledger.Millis(20)
	if len(*s) > 10*slots {
		grain = 500
	}
	if last := len(*s) - 1; last >= 0 && int(at/grain) == int((*s)[last].at/grain) {
		(*s)[last].value = max((*s)[last].value, value)
		return
	}
	*s = append(*s, point{at, value})
}

// An incident is something that went wrong, or came right again, at a moment.
type incident struct {
	at   ledger.Millis
	Text string
}

// Time is when it happened.
func (i incident) Time() string { return clock(i.at) }

func load(path string) (*record, error) {
	var (
		r        record
		analysis ledger.Analysis
		notices  health.Notices
	)
	err := ledger.ReadFile(path, func(e ledger.Event) bool {
		u := analysis.Update(e)
		for _, notice := range notices.Add(&u) {
			r.incidents = append(r.incidents, incident{e.T.Millis(), notice.Text})
		}
		if e.Type == ledger.TypeStamps {
			r.addStamps(e.Stamps)
			if u.Lag != nil {
				r.lags.add(e.T.Millis(), *u.Lag)
			}
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	r.Run = analysis.Finish().Relabelled()
	return &r, nil
}

func (r *record) addStamps(s *ledger.Stamps) {
	for _, at := range s.Blocks.At {
		if r.lastCallback != nil {
			r.gaps.add(at.Millis(), (at - *r.lastCallback).Millis())
		}
		r.lastCallback = &at
	}
	for i, sent := range s.Pings.Sent {
		r.roundTrips.add(sent.Millis(), s.Pings.RoundTrip[i].Millis())
	}
}

// A lineChart shows one figure over a run.
type lineChart struct {
	Title, Meaning, Figures string
	// Path is drawn in a box of 1000 by 100.
	Path       string
	Dots       bool
	Time, Axis axis
	Incidents  []percent
}

// Down turns a place on the vertical axis into one counted from the top.
func (lineChart) Down(p percent) percent { return 100 - p }

func (r *record) lineCharts(millis printer) []lineChart {
	if !r.Header.RealTime {
		return nil
	}
	var words, finals series
	for _, u := range r.Utterances {
		if !u.Valid {
			continue
		}
		if u.SpeechEndToFinal != nil {
			finals.add(u.FinalAt, *u.SpeechEndToFinal)
		}
		for _, w := range u.Words {
			if w.Shown != nil && w.Final != nil {
				words.add(u.FinalAt-w.Final.Total, w.Shown.Total)
			}
		}
	}
	s := &r.Summary
	var charts []lineChart
	add := func(title, meaning string, d ledger.Distribution, points series, dots bool) {
		chart := lineChart{
			Title:   title,
			Meaning: meaning,
			Figures: spread(d, millis),
			Dots:    dots,
			Time:    newClockAxis(s.Duration),
		}
		chart.draw(points)
		for _, incident := range r.incidents {
			chart.Incidents = append(chart.Incidents, percent(int(chart.Time.place(incident.at)*2))/2)
		}
		chart.Incidents = slices.Compact(chart.Incidents)
		charts = append(charts, chart)
	}
	if words != nil {
		add("Word shown", "after the end of the word", s.Metrics[ledger.WordToShown], words, true)
	}
	add("Final text", "after the end of speech", s.Metrics["speech_end_to_final"], finals, true)
	add("Lag", "of audio waiting to be recognized", s.Lag, r.lags, false)
	add("Callback gaps", "between blocks of audio", s.CallbackGap, r.gaps, false)
	add("Round trip", "of pings to the server", s.RoundTrip, r.roundTrips, false)
	return charts
}

func (c *lineChart) draw(points series) {
	var worst [slots + 1]*point
	var lowest, highest ledger.Millis
	for i, p := range points {
		slot := int(c.Time.place(p.at) * slots / 100)
		if worst[slot] == nil || p.value > worst[slot].value {
			worst[slot] = &points[i]
		}
		lowest, highest = min(lowest, p.value), max(highest, p.value)
	}
	c.Axis = newAxis(0, highest*1.05, 3).reaching(lowest)
	// A longer pause than this is a stretch with no observation, which a line must not bridge.
	pause := max(2000, 3*c.Time.to/slots)
	var path strings.Builder
	var previous *point
	for _, p := range worst {
		if p == nil {
			continue
		}
		format := "L%.0f %.1f"
		if c.Dots || previous == nil || p.at-previous.at > pause {
			format = "M%.0f %.1fh0"
		}
		fmt.Fprintf(&path, format, float64(c.Time.place(p.at)*10), float64(c.Down(c.Axis.place(p.value))))
		previous = p
	}
	c.Path = path.String()
}
