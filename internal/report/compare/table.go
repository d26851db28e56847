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

// Write prints the comparison for a terminal. The parts of word waits are among the details.
func (r *Result) Write(w io.Writer, details bool) error {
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
		d.Table([]string{"figure", "A", "B", "change", "95% interval", "verdict"}, pair.rows(details), 1)
	}
	for _, warning := range r.Warnings {
		d.Say("Warning: " + warning)
	}
	return d.Write(w, false)
}

func (s Side) introduce(letter string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s %s (%s)", letter, s.Kind, s.ID, s.Label), " ()")
}

// rows lists what a viewer felt, and then the parts. A figure that neither side has is left out.
func (p *Pair) rows(details bool) (rows [][]string) {
	names := slices.Clone(felt)
	for _, m := range ledger.Metrics {
		if !slices.Contains(names, m.Name) && (details || m.Segment != "" && m.OfWord == nil) {
			names = append(names, m.Name)
		}
	}
	names = append(names, ledger.TranslationQueue, ledger.TranslationTranslate)
	figures := append(slices.Clone(p.Figures), Figure(p.Erasure))
	for _, name := range names {
		i := slices.IndexFunc(figures, func(f Figure) bool { return f.Metric == name && (f.A != nil || f.B != nil) })
		if i >= 0 {
			rows = append(rows, figures[i].row())
		}
	}
	return rows
}

var (
	waitVerdicts = map[stats.Verdict]string{stats.Lower: "faster", stats.Higher: "slower"}
	verdicts     = map[stats.Verdict]string{
		stats.Lower: "less", stats.Higher: "more", stats.Noise: "~ noise", stats.TooFew: "unproven",
	}
)

func (f Figure) row() []string {
	name, format := f.Metric, "%.1f"
	if name == ledger.Erasure {
		name, format = "erasure (per final word)", "%.2f"
	}
	signed := func(value float64) string {
		text := fmt.Sprintf(format, math.Abs(value))
		switch {
		case strings.Trim(text, "0.") == "":
			return text
		case value < 0:
			return "-" + text
		}
		return "+" + text
	}
	shift, interval, verdict := "-", "-", "-"
	if c := f.Change; c != nil {
		shift, verdict = signed(c.Shift), verdicts[c.Verdict]
		if f.isWait() && c.Significant() {
			verdict = waitVerdicts[c.Verdict]
		}
		if c.Interval != nil {
			interval = "[" + signed(c.Interval.Low) + ", " + signed(c.Interval.High) + "]"
		}
	}
	a, b := report.Decimal((*float64)(f.A), format), report.Decimal((*float64)(f.B), format)
	return []string{name, a, b, shift, interval, verdict}
}
