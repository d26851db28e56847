package turnlog

import (
	"io"
	"strconv"
	"strings"

	"captions/internal/report"
	"captions/internal/report/page"
	"captions/ledger"
)

// Document returns the summary's tables, and then its findings.
func (s *Summary) Document() *report.Document {
	d := s.Tables()
	for i, finding := range s.Findings() {
		d.Blocks = append(d.Blocks, report.Block{Text: finding, Heading: i == 0})
	}
	return d
}

// Tables returns the summary's tables that have rows.
func (s *Summary) Tables() *report.Document {
	var waits, stages, playback [][]string
	played := []string{"figure"}
	for _, name := range s.pathNames() {
		p := s.Paths[name]
		n, invalid := strconv.Itoa(p.N), strconv.Itoa(p.Invalid)
		waits = append(waits, row(p.FirstAudible, name, "first audible", n, invalid))
		waits = append(waits, row(p.Total, name, "play end", n, invalid))
		for _, metric := range ledger.TurnMetrics[2:] {
			label := "  "
			if metric.Part {
				label = "+ "
			}
			if d, ok := p.Metrics[metric.Name]; ok {
				stages = append(stages, row(d, name, label+strings.TrimPrefix(metric.Name, "turn."), strconv.Itoa(d.N)))
			}
		}
		if p.Playback != nil {
			played = append(played, name)
			for i, figure := range p.Playback.figures() {
				if i == len(playback) {
					playback = append(playback, []string{figure[0]})
				}
				playback[i] = append(playback[i], figure[1])
			}
		}
	}
	d := &report.Document{}
	add := func(title string, rows [][]string, textColumns int, header ...string) {
		if len(rows) > 0 {
			d.Heading(title)
			d.Table(header, rows, textColumns)
		}
	}
	add("From the end of speech, in ms", waits, 2, "path", "until", "n", "invalid", "p50", "p90", "p95")
	add("Stages, in ms; those marked + sum to each turn's first audible. Do not compare them across paths",
		stages, 2, "path", "stage", "n", "p50", "p90", "p95")
	add("Synthesis and playback", playback, 1, played...)
	return d
}

// RunPage writes the HTML page of a run, with a row for each turn.
func RunPage(w io.Writer, path string) error {
	run, err := ledger.Load(path)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, t := range run.Turns {
		first, total := t.Figure(ledger.TurnFirstAudible), t.Figure(ledger.TurnTotal)
		rows = append(rows, []string{t.Path, t.Heard, t.Said, t.Invalid(), report.Millis(first), report.Millis(total)})
	}
	summary := OfRuns(run)
	d := summary.Tables()
	d.Heading("Each turn, in ms from the end of speech")
	d.Table([]string{"path", "heard", "said", "left out", "first audible", "play end"}, rows, 4)
	return page.Turns(w, &run.Header, d.Blocks, summary.Findings())
}

func row(d ledger.Distribution, cells ...string) []string {
	return append(cells, report.Millis(d.P50), report.Millis(d.P90), report.Millis(d.P95))
}

func (p *Playback) figures() [][2]string {
	pair := func(a, b string) string { return a + " / " + b }
	counts := func(a, b int) string { return pair(strconv.Itoa(a), strconv.Itoa(b)) }
	return [][2]string{
		{"real-time factor, mean", report.Decimal(p.RealTimeFactor, "%.2f")},
		{"wait for a chunk, p99 / worst, ms", pair(report.Millis(p.Chunk.P99), report.Millis(p.Chunk.Max))},
		{"slack, ms", report.Millis(p.Slack)},
		{"cold start, ms", report.Millis(p.ColdStart)},
		{"drift a minute: real-time factor / first audible, ms",
			pair(report.Decimal(p.FactorDrift, "%+.3f"), report.Decimal(p.FirstAudibleDrift, "%+.1f"))},
		{"scheduling lag, mean / max, ms", pair(report.Millis(p.MeanLag), report.Millis(p.MaxLag))},
		{"scheduling lag, trend a minute, ms", report.Decimal(p.LagTrend, "%+.1f")},
		{"underruns / device underflows", counts(p.Underruns, p.Underflows)},
		{"sequence gaps / repeats dropped", counts(p.Gaps, p.Repeats)},
		{"changes of rate / of gain", counts(p.RateChanges, p.GainChanges)},
	}
}
