package ledger

import (
	"maps"
	"math"
	"slices"
)

// A Distribution summarizes N values. With none, its figures are nil.
type Distribution struct {
	N   int     `json:"n"`
	P50 *Millis `json:"p50"`
	P90 *Millis `json:"p90"`
	P95 *Millis `json:"p95"`
	P99 *Millis `json:"p99"`
	Max *Millis `json:"max"`
}

// Distribute summarizes values, which it leaves as they are.
func Distribute(values []Millis) Distribution {
	sorted := slices.Sorted(slices.Values(values))
	return distribute(len(sorted), func(rank int) Millis { return sorted[rank] })
}

// Percentile interpolates linearly at (n-1)p in sorted, which must not be empty.
func Percentile[T ~float64](sorted []T, p float64) T {
	return percentile(len(sorted), func(rank int) T { return sorted[rank] }, p)
}

func percentile[T ~float64](n int, ranked func(int) T, p float64) T {
	// The conversions round each product. arm64 would fuse it with the sum, and give a run another last digit.
	whole, fraction := math.Modf(float64(float64(n-1) * p))
	low, high := ranked(int(whole)), ranked(min(int(whole)+1, n-1))
	return low + T(T(fraction)*(high-low)) //nolint:unconvert // see above
}

func distribute(n int, ranked func(int) Millis) Distribution {
	if n == 0 {
		return Distribution{}
	}
	at := func(p float64) *Millis {
		// Stamps have microseconds; further digits would be rounding noise.
		return new(Millis(math.Round(float64(percentile(n, ranked, p))*1000) / 1000))
	}
	return Distribution{N: n, P50: at(0.5), P90: at(0.9), P95: at(0.95), P99: at(0.99), Max: at(1)}
}

// A tally counts durations in steps of 10 µs, so that hours of callbacks take
// no more memory than minutes.
type tally struct {
	counts map[Micros]int
	n      int
}

func (t *tally) add(d Micros) {
	if t.counts == nil {
		t.counts = map[Micros]int{}
	}
	t.counts[(d+5)/10*10]++
	t.n++
}

func (t *tally) distribution() Distribution {
	values := slices.Sorted(maps.Keys(t.counts))
	return distribute(t.n, func(rank int) Millis {
		for _, value := range values {
			rank -= t.counts[value]
			if rank < 0 {
				return value.Millis()
			}
		}
		panic("ledger: rank beyond the tally")
	})
}
