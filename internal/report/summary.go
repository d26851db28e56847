package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"captions/ledger"
)

// Summary writes what a viewer felt, what qualifies those figures, and the verdict. A healthy run's fits one screen.
func Summary(w io.Writer, run *ledger.Run) error { return summary(w, run, false) }

// FullSummary is Summary with every part of every wait, the callbacks and the deadline figures.
func FullSummary(w io.Writer, run *ledger.Run) error { return summary(w, run, true) }

func summary(w io.Writer, run *ledger.Run, full bool) error {
	h, s := &run.Header, &run.Summary
	var out strings.Builder
	out.WriteString(conditions(h, s))
	for _, fault := range Faults(s) {
		out.WriteString(Paragraph("! " + fault))
	}
	if h.RealTime {
		rows := summaryRows{header: h, summary: s, full: full}
		rows.fill()
		if err := Table(&out, summaryHeader, rows.cells, 3); err != nil {
			return err
		}
	}
	for _, sentence := range slices.Concat(Reading(run), Remarks(run)) {
		out.WriteString(Paragraph(sentence))
	}
	if full {
		out.WriteString(deadline(s.Deadline))
	}
	for _, d := range s.Diagnoses {
		out.WriteString(Paragraph("! " + diagnosisLine(d)))
	}
	switch {
	case s.Verdict != nil:
		out.WriteString(Paragraph(s.Verdict.Sentence))
	case s.Valid > 0 && s.Error == "" && len(s.Outages) == 0:
		out.WriteString(Paragraph("Too little was timed to say what delays words most."))
	}
	if !full && h.RealTime && s.Utterances > 0 {
		out.WriteString(Paragraph("--details shows every part of every wait."))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func diagnosisLine(d ledger.Diagnosis) string {
	if d.Name == "outage" {
		return fmt.Sprintf("outage: try %s.", d.Try) // its evidence leads the summary
	}
	return fmt.Sprintf("%s, from %v: %v", d.Segment, d.At.Duration().Round(time.Second), d)
}

// Reading returns sentences on a run's erasure, stalls and uncaptioned speech, and on how its words were timed.
func Reading(run *ledger.Run) []string {
	s := &run.Summary
	var figures []string
	if s.Erasure != nil {
		figures = append(figures, fmt.Sprintf("Erasure: %.2f words for each final word.", *s.Erasure))
	}
	if s.LongestStall != nil {
		figures = append(figures, fmt.Sprintf("Longest stall: %.1f s.", *s.LongestStall/1000))
	}
	if len(s.Uncaptioned) > 0 {
		figures = append(figures, fmt.Sprintf("Uncaptioned speech: %.1f s.", s.UncaptionedSpeech/1000))
	} else if s.Words > 0 && s.Lost == 0 { // lost audio may have held speech that nobody heard
		figures = append(figures, "Uncaptioned speech: none.")
	}
	if len(figures) == 0 {
		return nil
	}
	sentences := []string{strings.Join(figures, " ")}
	const byBounds = "only by the bounds of finals"
	switch {
	case s.Words == 0:
	case s.WordTimes == "" && run.Header.RealTime:
		sentences = append(sentences, "Without word times there are no word waits, and speech is checked "+byBounds+
			". To get them, run `captions align FILE`, then `captions replay --fixture FILE`.")
	case s.UncaptionedBy == ledger.TimedByBounds:
		sentences = append(sentences, "Where words had no times, speech was checked "+byBounds+".")
	}
	if s.WordTimes != "" && run.Header.RealTime && 10*s.TimedWords < 9*s.Words {
		sentences = append(sentences, fmt.Sprintf("Only %d of %s could be timed.", s.TimedWords, Count(s.Words, "word")))
	}
	return sentences
}

func deadline(d *ledger.Deadline) string {
	if d == nil || d.Factor == nil {
		return ""
	}
	text := fmt.Sprintf("Decoding: real-time factor %.2f; p99 %s ms, worst %s, slack %s, cold start %s.",
		*d.Factor, Millis(d.Decode.P99), Millis(d.Decode.Max), Millis(d.Slack), Millis(d.Cold))
	if len(d.FactorByMinute) < 2 {
		return Paragraph(text)
	}
	byMinute := "Factor by minute:"
	for _, factor := range d.FactorByMinute {
		if factor == nil {
			byMinute += " -"
		} else {
			byMinute += fmt.Sprintf(" %.2f", *factor)
		}
	}
	return Paragraph(text) + Paragraph(byMinute)
}

func conditions(h *ledger.Header, s *ledger.Summary) string {
	label, server, link := "", h.Server, h.Transport
	if h.Label != "" {
		label = " (" + h.Label + ")"
	}
	if h.Model != "" {
		server += " (" + h.Model + ")"
	}
	if h.TLS {
		link += " with TLS"
	}
	if h.Region != "" {
		link += ", region " + h.Region
	}
	times := ""
	if s.WordTimes == ledger.TimedByReference {
		times = " Word ends come from the reference."
	}
	return Paragraph(fmt.Sprintf("Run %s%s: %s in %v of %s.", h.ID, label,
		Count(s.Utterances, "utterance"), s.Audio.Duration().Round(100*time.Millisecond), h.Input.Name)) +
		Paragraph(fmt.Sprintf("Server: %s over %s.%s", server, link, times))
}

// Remarks returns a sentence for each thing, beyond the Faults, that a reader of the figures must know.
func Remarks(run *ledger.Run) []string {
	h, s := &run.Header, &run.Summary
	remarks := trackRemarks(run)
	say := func(when bool, format string, args ...any) {
		if when {
			remarks = append(remarks, fmt.Sprintf(format, args...))
		}
	}
	flushedBy := "ended"
	if s.Paused > 0 {
		flushedBy = "ended or was paused"
	}
	say(s.Paused > 0, "Captions were paused for %v.", s.Paused.Duration().Round(100*time.Millisecond))
	say(!h.RealTime, "This run was not in real time, so it has no waits to measure.")
	say(s.Utterances == 0, "No speech was recognized, so there is no wait to measure.")
	for _, reason := range slices.Sorted(maps.Keys(s.Invalid)) {
		say(h.RealTime, "%s left out of the figures: %s.", Count(s.Invalid[reason], "utterance"), reason)
	}
	say(s.Flushed > 0, "%s came only because the input %s, so that wait is not in the figures.",
		Count(s.Flushed, "final"), flushedBy)
	say(s.Lost > 0, "%v of audio was lost.", s.Lost.Duration().Round(time.Millisecond))
	say(s.Overflows > 0, "The input overflowed in %s.", Count(s.Overflows, "callback"))
	say(s.Disconnects > 1, "The connection broke %s.", Count(s.Disconnects, "time"))
	say(len(s.Outages) > 0 && h.RealTime && s.Valid > 0, "The waits include any that an outage lengthened.")
	say(s.SkippedResults > 0, "%s never arrived.", Count(s.SkippedResults, "result"))
	for _, moved := range s.Switches {
		say(true, "Switched from %s to %s: %s.", moved.From, moved.To, moved.Trigger)
	}
	say(s.Moves > 0, "The run moved %s, as its server was shutting down.", Count(s.Moves, "time"))
	say(len(s.Instances) > 1, "The server that answered changed: %s.", instances(s.Instances))
	say(s.Bases[ledger.BasisReply] > 0, "With the reply basis, send_to_first_resp includes the server's work: it is an upper bound on the network.")
	return remarks
}
