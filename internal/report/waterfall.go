package report

import (
	"slices"

	"captions/ledger"
)

// A Step is one part of a wait, placed in the run's time.
type Step struct {
	// Part is a metric's name without its wait. Hold and rest are the two pieces of first_text.
	Part          string
	Segment       ledger.Segment
	Start, Length ledger.Millis
}

// FirstSteps returns the wait for an utterance's first text in the order that
// it passed, or nil if it was not timed.
func FirstSteps(u *ledger.Utterance) []Step {
	w := u.First
	if w == nil || u.FirstToFinal == nil {
		return nil
	}
	steps := sharedSteps(&w.Wait, "hold", w.Hold)
	rest := Step{Part: "rest", Segment: ledger.Recognition, Length: w.FirstText}
	if w.Hold != nil {
		rest.Length -= *w.Hold
	}
	return laidOut(append(steps, rest), u.FinalAt-*u.FirstToFinal-w.Total)
}

// FinalSteps is FirstSteps for the final text.
func FinalSteps(u *ledger.Utterance) []Step {
	w := u.Final
	if w == nil {
		return nil
	}
	steps := sharedSteps(&w.Wait, "silence_wait", w.SilenceWait)
	if w.SilenceEstimated { // an estimate is taken out of the time after the response
		steps = append(sharedSteps(&w.Wait, "", nil), steps[1])
	}
	return laidOut(append(steps, Step{Part: "converge", Segment: ledger.Recognition, Length: w.Converge}), u.FinalAt-w.Total)
}

func sharedSteps(w *ledger.Wait, holdName string, hold *ledger.Millis) []Step {
	steps := []Step{{Part: "capture", Segment: ledger.Capture, Length: w.Capture}}
	if hold != nil {
		steps = append(steps, Step{Part: holdName, Segment: ledger.Recognition, Length: *hold})
	}
	return append(steps,
		Step{Part: "queue", Segment: ledger.Transport, Length: w.Queue},
		Step{Part: "send_to_first_resp", Segment: ledger.Transport, Length: w.SendToFirstResp})
}

func laidOut(steps []Step, start ledger.Millis) []Step {
	for i := range steps {
		steps[i].Start = start
		start += steps[i].Length
	}
	return steps
}

// WordSteps returns a word's wait until it was shown in the order that it
// passed, or nil if it was not timed. A word that was guessed early has a step of negative length.
func WordSteps(u *ledger.Utterance, word *ledger.TimedWord) []Step {
	w := word.Shown
	if w == nil || word.Final == nil {
		return nil
	}
	recognition := func(part string, length ledger.Millis) Step {
		return Step{Part: part, Segment: ledger.Recognition, Length: length}
	}
	var before, after []Step
	rest := w.Recognition
	switch {
	case w.NextPass != nil && w.UnsurePasses != nil:
		before = []Step{recognition("next_pass", *w.NextPass), recognition("unsure_passes", *w.UnsurePasses)}
		rest -= *w.NextPass + *w.UnsurePasses
	case w.Hold != nil:
		before = []Step{recognition("hold", *w.Hold)}
		rest -= *w.Hold
	}
	if w.ServerQueue != nil && w.Decoding != nil && before != nil {
		after = []Step{recognition("server_queue", *w.ServerQueue), recognition("decoding", *w.Decoding)}
	} else {
		after = []Step{recognition("rest", rest)}
	}
	capture := []Step{{Part: "capture", Segment: ledger.Capture, Length: w.Capture}}
	transport := []Step{{Part: "transport", Segment: ledger.Transport, Length: w.Transport}}
	return laidOut(slices.Concat(capture, before, transport, after), u.FinalAt-word.Final.Total)
}
