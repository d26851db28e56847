package page

import (
	"slices"
	"strings"

	"captions/experiments"
	"captions/internal/report"
	"captions/ledger"
)

// A sample is one row of the charts: a run, or one value of an experiment.
type sample struct {
	// aside names the settings that follow the label.
	label, aside string
	baseline     bool
	// figure gives a metric as the terminal has it, and print prints it likewise.
	figure func(metric string) experiments.Figure
	print  printer
	// rounds holds the utterances of each run, or of the runs that were made together.
	rounds []experiments.Sample
}

// A cell is a figure in words.
type cell struct {
	Text        string
	Significant bool
}

// A wait is one that a viewer has, and the prefix of its parts' metrics.
type wait struct{ title, metric, prefix string }

// waits come in pairs that share an axis, so that they compare by eye.
var waits = [][]wait{
	{
		{"Word shown", ledger.WordToShown, ledger.WordToShown + "."},
		{"Word final", ledger.WordToFinal, ledger.WordToFinal + "."},
	},
	{{"First text", experiments.FirstLatency, "first."}, {"Final text", experiments.FinalLatency, "final."}},
}

// recognitionParts stand in for a word's recognition where the server tells them.
var recognitionParts = []string{"next_pass", "unsure_passes", "server_queue", "decoding"}

// A barChart stacks the median parts of one wait, a bar for each sample.
type barChart struct {
	Title, Metric string
	// Parts pick the patterns.
	Parts []string
	Bars  []bar
	Axis  axis
}

type bar struct {
	Label, Aside, Wait string
	// WaitAt places Wait, and is nil if that was not observed.
	WaitAt *percent
	Change cell
	Boxes  []box
	// Cells has an entry for each of the chart's parts.
	Cells []cell
}

type box struct {
	Part, Figure string
	X, Width     percent
}

// Middle is where a box's figure stands.
func (b box) Middle() percent { return b.X + b.Width/2 }

// Roomy reports whether the figure fits in the box, even on a phone.
func (b box) Roomy() bool { return b.Width > percent(2.6*float64(len(b.Figure))+1) }

func (s sample) median(metric string) *ledger.Millis { return s.figure(metric).P50 }

func barCharts(samples []sample) []barChart {
	var charts []barChart
	for _, pair := range waits {
		var reached []ledger.Millis
		for _, w := range pair {
			for _, s := range samples {
				if median := s.median(w.metric); median != nil {
					reached = append(append(reached, 0, *median), s.edges(w, partsOf(w, samples))...)
				}
			}
		}
		if reached == nil {
			continue
		}
		scale := newAxis(0, slices.Max(reached), 7).reaching(slices.Min(reached))
		for _, w := range pair {
			chart := barChart{Title: w.title, Metric: w.metric, Parts: partsOf(w, samples), Axis: scale}
			for _, s := range samples {
				chart.add(w, s)
			}
			charts = append(charts, chart)
		}
	}
	return charts
}

func partsOf(w wait, samples []sample) []string {
	var parts []string
	for _, m := range ledger.Metrics {
		if name, ok := strings.CutPrefix(m.Name, w.prefix); ok && m.Segment != "" {
			parts = append(parts, name)
		}
	}
	untold := func(s sample) bool {
		return s.figure(w.prefix+recognitionParts[0]).N < s.figure(w.metric).N
	}
	if i := slices.Index(parts, string(ledger.Recognition)); i >= 0 && !slices.ContainsFunc(samples, untold) {
		return slices.Replace(parts, i, i+1, recognitionParts...)
	}
	return parts
}

// edges returns where each part starts, and where the last ends. The edge of
// speech is 0, and an utterance's capture starts before that, with its chunk.
func (s sample) edges(w wait, parts []string) []ledger.Millis {
	var at ledger.Millis
	if total, felt := s.median(w.prefix+"total"), s.median(w.metric); total != nil && felt != nil {
		at = min(0, *felt-*total)
	}
	edges := []ledger.Millis{at}
	for _, part := range parts {
		if median := s.median(w.prefix + part); median != nil {
			at += *median
		}
		edges = append(edges, at)
	}
	return edges
}

func (c *barChart) add(w wait, s sample) {
	felt := s.figure(w.metric)
	b := bar{Label: s.label, Aside: s.aside, Wait: s.print(felt.P50)}
	if felt.P50 != nil {
		b.WaitAt = new(c.Axis.place(*felt.P50))
	}
	if s.baseline {
		b.Change.Text = "baseline"
	} else if felt.Change != nil {
		b.Change = cell{report.ChangeWithInterval(felt.Change), felt.Change.Significant()}
	}
	edges := s.edges(w, c.Parts)
	for i, part := range c.Parts {
		figure := s.figure(w.prefix + part)
		text := s.print(figure.P50)
		if figure.P50 != nil {
			from, to := c.Axis.place(edges[i]), c.Axis.place(edges[i+1])
			b.Boxes = append(b.Boxes, box{part, text, from, max(0, to-from)})
		}
		if figure.Change != nil {
			text = report.MedianWithChange(figure)
		}
		b.Cells = append(b.Cells, cell{text, figure.Change.Significant()})
	}
	c.Bars = append(c.Bars, b)
}
