// Package promtext writes Prometheus's text format. Linking the client library
// instead adds a tenth to the memory of every run, whether it is scraped or not.
package promtext

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"
)

// bounds reach from a loopback round trip to a server far behind, in seconds.
var bounds = [...]float64{
	.001, .0025, .005, .01, .025, .05, .1, .2, .3, .4, .5, .6, .75, 1, 1.5, 2, 3, 5, 10, math.Inf(1),
}

// A Histogram counts durations. The zero value is ready.
type Histogram struct {
	// counts holds how many values were at or below each bound.
	counts [len(bounds)]int
	sum    float64
}

// Observe adds a value.
func (h *Histogram) Observe(d time.Duration) {
	h.sum += d.Seconds()
	for i, bound := range bounds {
		if d.Seconds() <= bound {
			h.counts[i]++
		}
	}
}

// A Page is the answer to one scrape. The zero value is ready.
type Page struct{ text []byte }

// A Family is a declared metric. Its samples must come before the next one is declared.
// Labels are given as a name, its value, the next name and so on.
type Family struct {
	page *Page
	name string
}

// Counter declares a counter.
func (p *Page) Counter(name, help string) Family { return p.declare(name, "counter", help) }

// Gauge declares a gauge.
func (p *Page) Gauge(name, help string) Family { return p.declare(name, "gauge", help) }

// Histogram declares a histogram.
func (p *Page) Histogram(name, help string) Family { return p.declare(name, "histogram", help) }

func (p *Page) declare(name, kind, help string) Family {
	p.text = fmt.Appendf(p.text, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	return Family{p, name}
}

// Send answers a scrape with the page.
func (p *Page) Send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = w.Write(p.text) // a scraper that has left needs no answer
}

// Value writes a sample of a counter or a gauge.
func (f Family) Value(value float64, labels ...string) { f.sample("", value, labels) }

// Flag writes 1 or 0.
func (f Family) Flag(set bool, labels ...string) {
	if set {
		f.Value(1, labels...)
	} else {
		f.Value(0, labels...)
	}
}

// Buckets writes a histogram's samples.
func (f Family) Buckets(h *Histogram, labels ...string) {
	for i, bound := range bounds {
		f.sample("_bucket", float64(h.counts[i]), slices.Concat(labels, []string{"le", fmt.Sprint(bound)}))
	}
	f.sample("_sum", h.sum, labels)
	f.sample("_count", float64(h.counts[len(bounds)-1]), labels)
}

// The format knows only these escapes, so Go's quoting will not do.
var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (f Family) sample(suffix string, value float64, labels []string) {
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		pairs = append(pairs, pair[0]+`="`+escaper.Replace(strings.ToValidUTF8(pair[1], "?"))+`"`)
	}
	if len(pairs) > 0 {
		suffix += "{" + strings.Join(pairs, ",") + "}"
	}
	f.page.text = fmt.Appendln(f.page.text, f.name+suffix, value)
}
