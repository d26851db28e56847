package ledger

import (
	"cmp"
	"fmt"
	"time"
)

const minute = 60 * second

// Deadline says whether decoding keeps up, for a server that reports its compute time.
type Deadline struct {
	// Factor is the real-time factor of the finals: their decode time over their
	// audio. Partials take what time is left, so they do not count.
	Factor *float64 `json:"real_time_factor"`
	// FactorByMinute is nil for a minute without a final.
	FactorByMinute []*float64 `json:"real_time_factor_by_minute"`
	// Decode covers every result but the cold one.
	Decode Distribution `json:"decode_ms"`
	// Slack is buffer + block - worst decode, where the buffer is --max-lag.
	// Below zero, one decode can overrun the buffer.
	Slack *Millis `json:"slack_ms"`
	// Cold is the first decode of a run that had no warm-up run before it.
	Cold *Millis `json:"cold_start_ms"`
}

type work struct{ compute, audio Micros }

func (w work) factor() *float64 {
	if w.audio <= 0 {
		return nil
	}
	return new(float64(w.compute) / float64(w.audio))
}

func sum(works []work) (total work) {
	for _, w := range works {
		total.compute, total.audio = total.compute+w.compute, total.audio+w.audio
	}
	return total
}

// decoding accumulates a Deadline.
type decoding struct {
	// cutStart is the start of a final that was cut between speakers. Its one decode counts with its last part.
	cutStart *Micros

	cold    *Micros
	times   tally
	worst   Micros
	worstAt Micros
	minutes []work
}

func (d *decoding) add(h *Header, e Event) {
	const longestRun = 366 * 24 * 60 // minutes; a damaged time must not take the memory
	text := e.Text
	if text == nil || text.Compute == nil || text.Error != "" || e.T < 0 || e.T/minute > longestRun {
		return
	}
	start := cmp.Or(d.cutStart, text.Start)
	if d.cutStart = nil; text.Reason == EndedBySpeaker {
		d.cutStart = start
		return
	}
	if d.cold == nil && !h.Warm {
		d.cold = text.Compute
		return
	}
	d.times.add(*text.Compute / 100 * 100)
	if *text.Compute > d.worst {
		d.worst, d.worstAt = *text.Compute, e.T
	}
	if e.Type == TypeFinal && start != nil && text.End != nil {
		i := int(e.T / minute)
		d.minutes = append(d.minutes, make([]work, max(0, i+1-len(d.minutes)))...)
		d.minutes[i] = sum([]work{d.minutes[i], {*text.Compute, *text.End - *start}})
	}
}

func (d *decoding) slack(h *Header) *Millis {
	buffer, err := time.ParseDuration(h.Effective("max-lag"))
	if err != nil || d.times.n == 0 || !h.RealTime {
		return nil
	}
	return new((ToMicros(buffer) + h.Input.blockPeriod() - d.worst).Millis())
}

// deadline returns nil if the server reported no compute time.
func (d *decoding) deadline(h *Header) *Deadline {
	if d.times.n == 0 && d.cold == nil {
		return nil
	}
	out := &Deadline{Factor: sum(d.minutes).factor(), FactorByMinute: []*float64{}, Decode: d.times.distribution(), Slack: d.slack(h), Cold: millis(d.cold)}
	for _, w := range d.minutes {
		out.FactorByMinute = append(out.FactorByMinute, w.factor())
	}
	return out
}

func missedDeadline(a *Analysis) *Diagnosis {
	d := &a.decoding
	diagnosis := &Diagnosis{Name: "deadline", Segment: Recognition}
	lately := sum(d.minutes[max(0, len(d.minutes)-2):])
	switch slack := d.slack(&a.header); {
	case lately.audio > 5*second && *lately.factor() > 0.8:
		diagnosis.Evidence = fmt.Sprintf("Finals alone take %.2f s of decoding per second of speech", *lately.factor())
		diagnosis.Cause, diagnosis.Try = "the model is too large for this machine", "a smaller --model, or more --threads"
	case slack != nil && *slack < 0 && a.now-d.worstAt < minute:
		diagnosis.Evidence = fmt.Sprintf("The worst decode took %.0f ms, which leaves a slack of %.0f ms", d.worst.Millis(), *slack)
		diagnosis.Cause, diagnosis.Try = "one slow decode overruns the buffer, even if the mean keeps up", "a larger --max-lag, or a smaller --model"
	default:
		return nil
	}
	return diagnosis
}

// throttling compares the run's first two minutes with its latest two whole ones.
func throttling(a *Analysis) *Diagnosis {
	minutes := a.decoding.minutes
	whole := min(len(minutes), int(a.now/minute))
	if whole < 4 {
		return nil
	}
	early, late := sum(minutes[:2]), sum(minutes[whole-2:whole])
	if early.audio < 20*second || late.audio < 20*second || *late.factor() < 1.5**early.factor() {
		return nil
	}
	return &Diagnosis{
		Name: "throttling", Segment: Recognition,
		Evidence: fmt.Sprintf("The real-time factor rose from %.2f in the first two minutes to %.2f by minute %d", *early.factor(), *late.factor(), whole),
		Cause:    "the machine slows down as it heats, or other work has started on it",
		Try:      "mains power and cooling, fewer --threads, or a smaller --model",
	}
}
