package ledger

import (
	"fmt"
	"slices"
)

// What a viewer notices, and how many utterances it takes to say so.
const (
	slowFirst    Millis = 1000
	slowConverge Millis = 500
	longSilence  Millis = 900
	longQueue    Millis = 100

	judgedUtterances = 10
	fewestUtterances = 3
)

func (a *Analysis) latest(n int) []Utterance { return a.utterances[max(0, len(a.utterances)-n):] }

// undisturbed returns those of the latest utterances that no outage delayed.
func (a *Analysis) undisturbed(n int) []Utterance {
	delayed := func(u Utterance) bool { return slices.Contains(u.Marks, MarkOutage) }
	if latest := a.latest(n); slices.ContainsFunc(latest, delayed) {
		return slices.DeleteFunc(slices.Clone(latest), delayed)
	}
	return a.latest(n)
}

// recentPercentile returns 0 and false with too few utterances to judge.
func (a *Analysis) recentPercentile(name string, p float64) (Millis, bool) {
	metric, _ := FindMetric(name)
	values := metric.Values(a.undisturbed(judgedUtterances))
	if len(values) < fewestUtterances {
		return 0, false
	}
	slices.Sort(values)
	return Percentile(values, p), true
}

func (a *Analysis) recentMedian(name string) (Millis, bool) { return a.recentPercentile(name, 0.5) }

func slowFirstText(a *Analysis) *Diagnosis {
	// A speaker who opens with "uh" delays some first texts. A slow recognizer delays nearly all.
	if quartile, _ := a.recentPercentile("first.first_text", 0.25); quartile < slowFirst {
		return nil
	}
	first, _ := a.recentMedian("first.first_text")
	d := &Diagnosis{Name: "slow-first-text", Segment: Recognition, Evidence: fmt.Sprintf("First text takes %.0f ms of recognition", first)}
	if converge, ok := a.recentMedian("final.converge"); ok && converge < first {
		d.Evidence += fmt.Sprintf(", against %.0f ms for convergence", converge)
	}
	hold, known := a.recentMedian("first.hold")
	switch kind, setting := classifyFirstText(&a.header, first, hold); {
	case !known:
		d.Cause, d.Try = "the server's window or its compute; it gives no position to tell which", "a shorter window on the server, or a smaller --model"
	case kind == Configuration:
		d.Cause = fmt.Sprintf("configuration: the server hears %.0f ms of speech before the pass that gives text", hold)
		switch {
		case setting != "":
			d.Try = "a lower --" + setting
		case a.header.builtin():
			d.Try = "a fixed --language, so that it is sure sooner"
		default:
			d.Try = "a shorter window on the server"
		}
	default:
		d.Cause, d.Try = fmt.Sprintf("compute: the pass that gives text takes %.0f ms, after any that gave none", first-hold), "a smaller --model, more --threads, or a fixed --language"
	}
	return d
}

func slowConvergence(a *Analysis) *Diagnosis {
	converge, _ := a.recentMedian("final.converge")
	_, separate := a.recentMedian("final.silence_wait")
	if converge < slowConverge || !separate && converge < slowConverge+longSilence {
		return nil
	}
	d := &Diagnosis{
		Name: "slow-convergence", Segment: Recognition,
		Evidence: fmt.Sprintf("Finals come %.0f ms after their endpoint", converge),
		Cause:    "compute: decoding the whole utterance takes that long", Try: "a smaller --model, or more --threads",
	}
	if !separate {
		d.Evidence = fmt.Sprintf("Finals take %.0f ms of recognition", converge)
		d.Cause, d.Try = "the server's endpoint or its compute; it gives no position to tell which", "--endpoint client, or a smaller --model"
	}
	if first, ok := a.recentMedian("first.first_text"); ok && first < converge {
		d.Evidence += fmt.Sprintf(", against %.0f ms for first text", first)
	}
	return d
}

func longSilenceWait(a *Analysis) *Diagnosis {
	silence, _ := a.recentMedian("final.silence_wait")
	// A wait that adapts is long only where the speaker hesitates, as it should be.
	if silence < longSilence || a.header.Effective("endpoint-silence") == "auto" {
		return nil
	}
	converge, _ := a.recentMedian("final.converge")
	return &Diagnosis{
		Name: "long-silence-wait", Segment: Recognition,
		Evidence: fmt.Sprintf("Finals wait %.0f ms for silence, and then %.0f ms for decoding", silence, converge),
		Cause:    "configuration: no faster machine shortens the endpoint", Try: "a shorter --endpoint-silence, or --endpoint client",
	}
}

// contention compares the wait for the decoder with the time in it. Alone, a
// stream hardly waits: the server cancels its partial to start its final.
func contention(a *Analysis) *Diagnosis {
	for _, wait := range []string{"final", "first"} {
		queue, _ := a.recentMedian(wait + ".server_queue")
		compute, _ := a.recentMedian(wait + ".server_compute")
		if queue < longQueue || 2*queue < compute || a.header.Streams < 2 && a.header.Server == "builtin" {
			continue
		}
		cause := "other clients share the server's decoder"
		if a.header.Streams > 1 {
			cause = fmt.Sprintf("the %d streams share one decoder; alone, this one would not wait", a.header.Streams)
		}
		return &Diagnosis{
			Name: "slow-with-streams", Segment: Recognition,
			Evidence: fmt.Sprintf("The %s text waits %.0f ms for the decoder, and spends %.0f ms in it", wait, queue, compute),
			Cause:    cause, Try: a.header.fewerStreams() + ", a smaller --model, or a second server",
		}
	}
	return nil
}
