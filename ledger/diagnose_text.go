package ledger

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// listedGaps is how many stretches a diagnosis names.
	listedGaps = 4
	// longestHesitation is as long as an "uh" is drawn out. That much alone is no reason to alarm anyone.
	longestHesitation Millis = 1500
)

// String places the gap in the source, as in "1:02.4 to 1:05.0".
func (g Gap) String() string { return clock(g.Start) + " to " + clock(g.End) }

func clock(pos Millis) string {
	d := pos.Duration().Round(100 * time.Millisecond)
	return fmt.Sprintf("%d:%04.1f", d/time.Minute, (d % time.Minute).Seconds())
}

// stalled holds while a long stall goes on.
func stalled(a *Analysis) *Diagnosis {
	s := a.stalls.current
	if a.timeline.heard()-s.End.micros() > window || s.outage != "" { // an outage has its own alarm
		return nil
	}
	return a.explainStall(s)
}

func (a *Analysis) explainStall(s stall) *Diagnosis {
	if s.Speech < longStall {
		return nil
	}
	d := &Diagnosis{
		Name: "stall", Segment: Recognition,
		Evidence: fmt.Sprintf("No new text came for %.1f s of speech, from %v", s.Speech/1000, s.Gap),
	}
	switch {
	case s.outage != "":
		d.Segment, d.Cause, d.Try = s.outage.segment(), "an outage of the "+string(s.outage), s.outage.remedy()
	case s.linkBehind:
		d.Segment, d.Cause = Transport, "the audio was not reaching the server"
		d.Try = "a nearer --region, or a better link"
	case s.serverBehind:
		d.Cause, d.Try = "the recognizer had fallen behind", "a smaller --model, or more --threads"
	case !a.partials && len(a.utterances) > 0 && !a.header.builtin():
		d.Cause = "the server sent only finals, so text waits for a pause"
		d.Try = "a shorter --endpoint-silence, or a server that sends partials"
	case s.passesTold && Millis(s.passes)*1000 < s.Speech:
		d.Cause = "the recognizer made hardly a pass: they cost too much here, or it did not take the sound for speech"
		d.Try = "a quicker --partial-model, or a lower --vad-threshold"
	default:
		d.Cause = "the recognizer's passes were far apart or found nothing new, or the sound was not speech"
		if s.passesTold {
			d.Cause = "the recognizer's passes found nothing new, or the sound was not speech"
		}
		d.Try = "a fixed --language, or another --model"
		if a.screen.stabilizer.Stability > 0 {
			d.Try = "a lower --stability, " + d.Try
		}
	}
	return d
}

// speechUncaptioned holds for recent speech, and for up to a minute if only the last final brought it to light.
func speechUncaptioned(a *Analysis) *Diagnosis {
	heard := a.timeline.heard()
	from := max(heard-minute, min(heard-window, a.coverage.before.judged))
	gaps := a.coverage.uncaptionedAfter(from)
	if len(gaps) == 1 && gaps[0].Speech <= longestHesitation {
		return nil // the figures and the summary still have it
	}
	return a.explainUncaptioned(gaps)
}

func (a *Analysis) explainUncaptioned(gaps []Gap) *Diagnosis {
	if len(gaps) == 0 {
		return nil
	}
	var total, lost Millis
	var places []string
	var loss blamedLoss
	for _, g := range gaps {
		total += g.Speech
		places = append(places, g.String())
		if l, ok := a.totals.lossWithin(g.Span); ok {
			lost, loss = lost+g.Speech, l
		}
	}
	if more := len(places) - listedGaps; more > 0 {
		places = append(places[:listedGaps], fmt.Sprintf("and %d more", more))
	}
	d := &Diagnosis{
		Name: "uncaptioned-speech", Segment: Recognition,
		Evidence: fmt.Sprintf("%.1f s of speech got no words: %s", total/1000, strings.Join(places, ", ")),
		Cause:    "the recognizer left it out, or the sound was not speech",
		Try:      "listening there, then a larger --model, a fixed --language or a lower --vad-threshold",
	}
	if 2*lost <= total {
		return d
	}
	d.Cause = "audio was lost (" + loss.Cause + ")"
	if loss.outage != "" && loss.Cause != CauseRecognizer {
		d.Cause = "audio was lost in an outage of the " + string(loss.outage) + " (" + loss.Cause + ")"
		d.Segment, d.Try = loss.outage.segment(), loss.outage.remedy()
		return d
	}
	switch loss.Cause {
	case CauseFailed:
		d.Try = "reading the server's log, or another --server"
	case CauseBurst:
		d.Segment, d.Try = Capture, "a larger --reconnect-buffer"
	case CauseRecognizer:
		d.Try = "a smaller --model, or a larger --max-lag"
	case CauseOverflow, CauseDevice:
		d.Segment, d.Try = Capture, "another --device, or --host-latency high"
	default:
		d.Segment, d.Try = Transport, "--fallback builtin, or a better link"
	}
	return d
}

// allDiagnoses returns those that have held. Stalls and uncaptioned speech are
// told for the whole run, in real time or not, and not as they first showed.
func (a *Analysis) allDiagnoses(r *Reading) []Diagnosis {
	all := append([]Diagnosis{}, a.diagnoses...)
	retell := func(name string, d *Diagnosis, gaps []Gap) {
		named := func(d Diagnosis) bool { return d.Name == name }
		first := slices.IndexFunc(all, named)
		if d != nil {
			d.At = gaps[0].End
			if first >= 0 {
				d.At = all[first].At
			}
		}
		all = slices.DeleteFunc(all, named)
		if d != nil {
			all = append(all, *d)
		}
	}
	longest := a.explainStall(a.stalls.longest)
	if len(r.Stalls) > 1 {
		longest.Evidence += fmt.Sprintf(", the longest of %d stalls", len(r.Stalls))
	}
	retell("stall", longest, r.Stalls)
	retell("uncaptioned-speech", a.explainUncaptioned(r.Uncaptioned), r.Uncaptioned)
	return all
}
