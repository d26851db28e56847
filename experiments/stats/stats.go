// Package stats compares small samples of any figure without assuming how it
// is distributed. Each value of a sample must be an independent observation.
package stats

import (
	"cmp"
	"math"
	"slices"

	moremath "github.com/aclements/go-moremath/stats"
)

// Alpha is the accepted chance of a false finding. Intervals cover at least 1-Alpha.
const Alpha = 0.05

// MinForInterval is the fewest values that give a median an interval: with
// five, even the whole range misses it 2/2^5 = 6% of the time.
const MinForInterval = 6

// An Interval holds the true value with a confidence of 95% or more.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Median returns the median of a sample, which is NaN for an empty one.
func Median(sample []float64) float64 {
	if len(sample) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(sample))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// MedianInterval inverts the sign test. It is nil below MinForInterval values.
func MedianInterval(sample []float64) *Interval {
	return trimmed(sample, moremath.BinomialDist{N: len(sample), P: 0.5}.CDF)
}

// Shift estimates how far after lies above before, as the median of all
// pairwise differences (Hodges-Lehmann). Its interval inverts the Mann-Whitney
// test, is only made more cautious by ties, and is nil with too few values.
// With an empty sample the shift is NaN.
func Shift(before, after []float64) (float64, *Interval) {
	var differences []float64
	for _, b := range before {
		for _, a := range after {
			differences = append(differences, a-b)
		}
	}
	m, n := len(before), len(after)
	cdf := moremath.UDist{N1: m, N2: n}.CDF
	if m+n > exactLimit {
		// The mean and variance of U; the half corrects for continuity.
		cdf = moremath.NormalDist{Mu: float64(m*n)/2 - 0.5, Sigma: math.Sqrt(float64(m*n*(m+n+1)) / 12)}.CDF
	}
	return Median(differences), trimmed(differences, cdf)
}

// exactLimit is the number of values past which U's exact distribution is slow and no better.
const exactLimit = 40

// trimmed drops as many values from each end as cdf allows, where cdf(k) is the
// chance that at most k values lie below the truth.
func trimmed(values []float64, cdf func(float64) float64) *Interval {
	drop := -1
	for drop+1 < len(values)/2 && cdf(float64(drop+1)) <= Alpha/2 {
		drop++
	}
	if drop < 0 {
		return nil
	}
	sorted := slices.Sorted(slices.Values(values))
	return &Interval{sorted[drop], sorted[len(sorted)-1-drop]}
}

// MannWhitney returns the two-sided p-value that a and b come from one
// distribution. It is exact up to 25 values a side, with ties too.
func MannWhitney(a, b []float64) float64 {
	// Ties make the two tails differ, which the library's two-sided test overlooks.
	return min(1, 2*min(lowerTail(a, b), lowerTail(b, a)))
}

func lowerTail(a, b []float64) float64 {
	test, err := moremath.MannWhitneyUTest(a, b, moremath.LocationLess)
	if err != nil {
		return 1 // a sample is empty, or all values are equal
	}
	return test.P
}

// Holm adjusts a family of p-values so that the chance of any false finding among them stays within Alpha.
func Holm(ps []float64) []float64 {
	order := make([]int, len(ps))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(ps[a], ps[b]) })
	adjusted, highest := make([]float64, len(ps)), 0.0
	for rank, i := range order {
		highest = max(highest, min(1, ps[i]*float64(len(ps)-rank)))
		adjusted[i] = highest
	}
	return adjusted
}

// RunsNeeded returns the smallest sample size at which one of that many
// comparisons can be significant: when the two samples do not overlap at all.
func RunsNeeded(comparisons int) int {
	n := 1
	for !Enough(n, n, comparisons) {
		n++
	}
	return n
}

// Enough reports whether samples of m and n values can differ significantly, as one of that many comparisons.
func Enough(m, n, comparisons int) bool {
	orders := 1.0
	for i := 1; i <= m; i++ {
		orders *= float64(n+i) / float64(i)
	}
	return 2/orders*float64(max(comparisons, 1)) < Alpha
}
