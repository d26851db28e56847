package ledger

import (
	"fmt"
	"slices"
)

const (
	// trendLength is the stretch over which lag must rise.
	trendLength = 6 * second
	// noticeableLag and noticeableRise keep a long decode from passing for a trend.
	noticeableLag  = 700_000
	noticeableRise = 400_000
)

// trend returns the least of a figure over the first and the last third of
// the vitals. Lag is a sawtooth; a backlog is when its floor rises.
func trend(vitals []vital, figure func(vital) Micros) (before, after Micros) {
	floor := func(part []vital) Micros {
		least := figure(part[0])
		for _, v := range part {
			least = min(least, figure(v))
		}
		return least
	}
	third := max(1, len(vitals)/3)
	return floor(vitals[:third]), floor(vitals[len(vitals)-third:])
}

func risingLag(a *Analysis) *Diagnosis {
	v := &a.vitals
	recent := v.since(trendLength)
	if len(recent) < 6 || recent[len(recent)-1].at-recent[0].at < trendLength-second {
		return nil
	}
	linkBefore, linkAfter := trend(recent, func(v vital) Micros { return v.transportLag })
	before, after := linkBefore, linkAfter
	if recent[0].serverLag != nil { // learning the server's share is no rise
		before, after = trend(recent, vital.lag)
	}
	var evidence string
	inTransport := linkAfter-linkBefore > (after-before)/2
	switch {
	case after > noticeableLag && after-before > noticeableRise:
		evidence = fmt.Sprintf("Lag keeps rising, from %.1f s to %.1f s within %.0f s", before.Millis()/1000, after.Millis()/1000, trendLength.Millis()/1000)
	case v.behind != nil && a.now-v.behind.T < window:
		evidence, inTransport = "Lag reached its limit, and audio was dropped", v.behind.Loss.Cause == CauseLink
	default:
		evidence, inTransport = risingFinals(a)
		if evidence == "" {
			return nil
		}
	}
	d := &Diagnosis{Name: "rising-lag", Evidence: evidence}
	switch idle, now, climbed := climbingRoundTrip(a); {
	case climbed:
		d.Segment, d.Try = Transport, "`captions probe` while this runs: if its round trip is short, the server is behind"
		d.Cause = fmt.Sprintf("the network or the server's backlog, which cannot be told apart: round trips climbed from %.0f to %.0f ms, and a server that stops reading delays them too", idle.Millis(), now.Millis())
	case inTransport:
		d.Segment, d.Cause, d.Try = Transport, "the link carries less than the audio needs", "a larger --chunk, a nearer --region, or a better link"
	default:
		d.Segment, d.Cause, d.Try = Recognition, "recognition is slower than speech on this server", "a smaller --model, more --threads, or fewer streams"
	}
	return d
}

// risingFinals finds a backlog at a server that reports neither lag nor position.
func risingFinals(a *Analysis) (evidence string, inTransport bool) {
	var waits []*FinalWait
	for _, u := range a.undisturbed(4) {
		if u.Valid && u.Final != nil && a.now.Millis()-u.FinalAt < history.Millis()/2 {
			waits = append(waits, u.Final)
		}
	}
	if len(waits) < 4 || !slices.IsSortedFunc(waits, func(a, b *FinalWait) int { return int(a.Total - b.Total) }) {
		return "", false
	}
	first, last := waits[0], waits[3]
	if waits[2].Total-first.Total < 500 || last.Total-first.Total < 1000 {
		return "", false
	}
	inTransport = last.Queue+last.SendToFirstResp-first.Queue-first.SendToFirstResp > (last.Total-first.Total)/2
	return fmt.Sprintf("Lag keeps rising: four finals in a row came later, from %.1f s to %.1f s after speech", first.Total/1000, last.Total/1000), inTransport
}

// climbingRoundTrip reports pings far slower than when idle, at a server whose
// pongs may wait behind its decoding.
func climbingRoundTrip(a *Analysis) (idle, now Micros, climbed bool) {
	if a.connection == nil || a.connection.Basis == BasisAck || a.vitals.idleRoundTrip == nil {
		return 0, 0, false
	}
	idle = *a.vitals.idleRoundTrip
	for _, v := range a.vitals.recent {
		now = valueOr(v.roundTrip, now)
	}
	return idle, now, now > 3*idle+300_000
}

func starvation(a *Analysis) *Diagnosis {
	c, in := callbacksOf(a.vitals.recent), a.header.Input
	if c.elapsed < enoughCallbacks || in.Rate <= 0 || c.longest < max(300_000, 4*in.blockPeriod()) {
		return nil
	}
	audio := Micros(c.frames) * second / Micros(in.Rate)
	if audio*10 > c.elapsed*9 {
		return nil
	}
	return &Diagnosis{
		Name: "starvation", Segment: Capture,
		Evidence: fmt.Sprintf("Only %.1f s of audio came in %.1f s, with a gap of %.0f ms", audio.Millis()/1000, c.elapsed.Millis()/1000, c.longest.Millis()),
		Cause:    "the input stalls, so the recognizer waits for audio and its silence wait stretches",
		Try:      "another --device, or less buffering in the program that feeds --input",
	}
}

func sequenceGaps(a *Analysis) *Diagnosis {
	if e := a.vitals.skipped; e == nil || a.now-e.T > window {
		return nil
	}
	return &Diagnosis{
		Name: "sequence-gaps", Segment: Transport,
		Evidence: fmt.Sprintf("Gaps in the results' sequence: %d never arrived", a.totals.skipped),
		Cause:    "the server, or a proxy on the way, drops or holds back messages",
		Try:      "--dump-wire to see what comes, or a --server without the proxy",
	}
}
