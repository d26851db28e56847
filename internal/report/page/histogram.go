package page

import (
	"fmt"
	"slices"
	"strings"

	"captions/ledger"
)

// bins is the number of columns in a histogram.
const bins = 50

// A histogramChart shows how one figure is spread, a row for each sample.
type histogramChart struct {
	Title, Metric string
	Rows          []histogram
	Axis          axis
}

type histogram struct {
	Label, Figures string
	P50, P95       percent
	// Path draws the columns in a box of 100 by 100.
	Path string
	// Runs places each run's median, where there are several.
	Runs []percent
}

func histogramCharts(samples []sample) []histogramChart {
	var charts []histogramChart
	for _, w := range slices.Concat(waits...) {
		metric, _ := ledger.FindMetric(w.metric)
		values := make([][][]ledger.Millis, len(samples))
		for i, s := range samples {
			for _, round := range s.rounds {
				values[i] = append(values[i], metric.Values(round))
			}
		}
		all := slices.Concat(slices.Concat(values...)...)
		if len(all) == 0 {
			continue
		}
		// A few words that were guessed early must not take up a whole step of the axis.
		scale := newAxis(max(slices.Min(all), 0), max(slices.Max(all), 0), 5).reaching(slices.Min(all))
		chart := histogramChart{Title: w.title, Metric: w.metric, Axis: scale}
		for i, s := range samples {
			chart.add(s, values[i])
		}
		charts = append(charts, chart)
	}
	return charts
}

// add draws the values of each round. Its figures are the sample's own: the
// median of all values may rank an experiment's rows otherwise than its tables do.
func (c *histogramChart) add(s sample, rounds [][]ledger.Millis) {
	d := s.figure(c.Metric).Distribution
	if d.P50 == nil || d.P95 == nil {
		return
	}
	h := histogram{Label: s.label, Figures: spread(d, s.print), P50: c.Axis.place(*d.P50), P95: c.Axis.place(*d.P95)}
	var counts [bins]int
	for _, values := range rounds {
		for _, value := range values {
			counts[min(int(c.Axis.place(value)*bins/100), bins-1)]++
		}
		if len(rounds) > 1 && len(values) > 0 {
			h.Runs = append(h.Runs, c.Axis.place(*ledger.Distribute(values).P50))
		}
	}
	var path strings.Builder
	for i, count := range counts {
		if count > 0 {
			// A lone outlier stays visible beside a column of thousands.
			fmt.Fprintf(&path, "M%d.1 100v-%dh1.8V100z", i*100/bins, max(100*count/slices.Max(counts[:]), 4))
		}
	}
	h.Path = path.String()
	c.Rows = append(c.Rows, h)
}

func spread(d ledger.Distribution, millis printer) string {
	return fmt.Sprintf("p50 %s · p95 %s · max %s · n %d", millis(d.P50), millis(d.P95), millis(d.Max), d.N)
}
