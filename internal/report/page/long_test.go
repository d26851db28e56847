package page_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"captions/internal/ledgertest"
	"captions/internal/report/page"
	"captions/ledger"
)

func BenchmarkTwoHours(b *testing.B) {
	path := ledgertest.Run{
		Header: ledger.Header{
			ID: "talk",
		},
		Texts:     slices.Repeat([]string{"We will meet in the garden after lunch."}, 2400),
		WordTimes: true,
		RoundTrip: 31 * time.Millisecond,
		Decode:    []time.Duration{123 * time.Millisecond, 217 * time.Millisecond, 481 * time.Millisecond},
	}.Save(b, ledger.Archive{Dir: b.TempDir()})
	var out bytes.Buffer
	for b.Loop() {
		out.Reset()
		if err := page.Run(&out, path); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(out.Len())/1e6, "MB/page")
}
