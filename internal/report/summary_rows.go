package report

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"captions/ledger"
)

// summaryRows builds the table of a summary. The short one splits one wait of
// words into its parts, or without word times the two waits of an utterance.
type summaryRows struct {
	header  *ledger.Header
	summary *ledger.Summary
	full    bool
	cells   [][]string
}

var summaryHeader = []string{"wait", "segment", "part (ms)", "p50", "p90", "p95", "n"}

func (r *summaryRows) fill() {
	s := r.summary
	if s.TimedWords > 0 {
		r.wordWait("word shown", ledger.WordToShown, true)
		r.wordWait("word stable", ledger.WordToStable, r.full)
		r.wordWait("word final", ledger.WordToFinal, r.full)
	}
	r.add("utterance", "", "speech_to_first_text", s.Metrics["speech_to_first_text"])
	r.add("", "", "speech_end_to_final", s.Metrics["speech_end_to_final"])
	if r.full {
		r.add("", "", "first_to_final", s.Metrics["first_to_final"])
	}
	if r.full || s.TimedWords == 0 {
		r.utteranceWait("first")
		r.utteranceWait("final")
	}
	r.translation()
	if !r.full {
		return
	}
	r.add("callbacks", "", "gap", s.CallbackGap)
	if s.PacingSlip.N > 0 {
		r.add("", "", "pacing slip", s.PacingSlip)
	}
	if s.Lag.N > 0 {
		r.add("backlog", "", "lag", s.Lag)
	}
}

func (r *summaryRows) add(wait, segment, part string, d ledger.Distribution) {
	row := []string{wait, segment, part, Millis(d.P50), Millis(d.P90), Millis(d.P95), strconv.Itoa(d.N)}
	r.cells = append(r.cells, row)
}

// detail adds an indented row, for a figure that was observed.
func (r *summaryRows) detail(metric string) {
	if d := r.summary.Metrics[metric]; d.N > 0 {
		_, part, _ := strings.Cut(metric, ".")
		r.add("", "", "  "+part, d)
	}
}

func (r *summaryRows) wordWait(title, name string, withParts bool) {
	r.add(title, "", name, r.summary.Metrics[name])
	if !withParts {
		return
	}
	for _, m := range ledger.Metrics {
		part, ok := strings.CutPrefix(m.Name, name+".")
		switch {
		case ok && m.Segment != "":
			r.add("", string(m.Segment), partLabel(part, r.header, r.summary), r.summary.Metrics[m.Name])
		case ok:
			r.detail(m.Name)
		}
	}
}

func (r *summaryRows) utteranceWait(wait string) {
	title := wait + " text"
	for _, m := range ledger.Metrics {
		part, ok := strings.CutPrefix(m.Name, wait+".")
		if !ok || m.Segment == "" {
			continue
		}
		r.add(title, string(m.Segment), partLabel(part, r.header, r.summary), r.summary.Metrics[m.Name])
		title = ""
		if r.full {
			for _, metric := range details[m.Name] {
				r.detail(metric)
			}
		}
	}
	if r.full {
		r.add("", "", "total", r.summary.Metrics[wait+".total"])
	}
}

// details are shown indented under the part that they explain.
var details = map[string][]string{
	"first.first_text":   {"first.hold", "first.server_queue", "first.server_compute"},
	"final.capture":      {"final.driver_block", "final.resampler_delay", "final.chunk_fill"},
	"final.silence_wait": {"final.hidden_decode"},
}

func partLabel(part string, h *ledger.Header, s *ledger.Summary) string {
	switch {
	case part == "capture" && h.Input.Simulated():
		return "capture (simulated)"
	case (part == "send_to_first_resp" || part == "transport") && len(s.Bases) > 0:
		var bases []string
		for _, basis := range slices.Sorted(maps.Keys(s.Bases)) {
			bases = append(bases, string(basis))
		}
		return part + " (" + strings.Join(bases, ", ") + ")"
	case part == "silence_wait" && s.SilenceEstimated > 0:
		return "silence_wait (estimate)"
	case part == "converge" && s.SilenceUnknown > 0:
		return "silence_wait + converge"
	}
	return part
}
