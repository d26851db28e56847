package compare

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"captions/experiments/stats"
	"captions/internal/report"
	"captions/ledger"
)

// Write prints the comparison for a terminal. It shows the viewer's figures and the parts of each wait.
func (r *Result) Write(w io.Writer) error {
	var d report.Document
	d.Say(r.A.introduce("A"))
	d.Say(r.B.introduce("B"))
	var rows [][]string
	for _, found := range r.Differences {
		rows = append(rows, []string{found.Name, cmp.Or(found.A, "-"), cmp.Or(found.B, "-"), found.Aside})
	}
	if rows == nil {
		d.Heading("No setting or condition differs.")
	} else {
		d.Table([]string{"differs", "A", "B", "note"}, rows, 4, 1, 2)
	}
	for _, pair := range r.Pairs {
		title := fmt.Sprintf("Medians in ms, of %s in A and %d in B", report.Count(pair.RunsA, "run"), pair.RunsB)
		d.Heading(strings.TrimSuffix(title+": "+pair.Name, ": ") + ".")
		var rows [][]string
		for _, f := range pair.Figures {
			if metric, _ := ledger.FindMetric(f.Metric); slices.Contains(gated, f.Metric) || metric.Segment != "" {
				rows = append(rows, f.row())
			}
		}
		d.Table([]string{"figure", "A", "B", "change", "95% interval", "verdict"}, rows, 1)
	}
	for _, warning := range r.Warnings {
		d.Say("Warning: " + warning)
	}
	return d.Write(w, false)
}

func (s Side) introduce(letter string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s %s (%s)", letter, s.Kind, s.ID, s.Label), " ()")
}

func signed(ms float64) string {
	if math.Abs(ms) < 0.05 {
		return "0.0"
	}
	return fmt.Sprintf("%+.1f", ms)
}

var verdicts = map[stats.Verdict]string{stats.Lower: "faster", stats.Higher: "slower", stats.Noise: "~ noise", stats.TooFew: "unproven"}

func (f Figure) row() []string {
	shift, interval, verdict := "-", "-", "-"
	if c := f.Change; c != nil {
		shift, verdict = signed(c.Shift), verdicts[c.Verdict]
		if c.Interval != nil {
			interval = "[" + signed(c.Interval.Low) + ", " + signed(c.Interval.High) + "]"
		}
	}
	return []string{f.Metric, report.Millis(f.A), report.Millis(f.B), shift, interval, verdict}
}
