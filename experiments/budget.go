package experiments

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"captions/internal/suggest"
	"captions/ledger"
)

// A Budget is a limit on one figure, such as word_to_shown.p95<900ms, longest_stall<3s or wer<10%.
type Budget struct {
	// statistic is empty for a figure of a whole run.
	metric, statistic string
	// limit is in milliseconds, or a ratio.
	limit   float64
	orEqual bool
}

// errorRate is a budget's name for Price.ErrorRate.
const errorRate = "wer"

var otherNames = map[string]string{
	"cer": errorRate, "errors": errorRate, "error_rate": errorRate,
	"stall": ledger.LongestStall, "stalls": ledger.LongestStall, "uncaptioned": ledger.UncaptionedSpeech,
}

// statistics each need the fewest values of which one lies beyond them.
var statistics = map[string]struct {
	needs int
	of    func(ledger.Distribution) *ledger.Millis
}{
	"p50": {2, func(d ledger.Distribution) *ledger.Millis { return d.P50 }},
	"p90": {10, func(d ledger.Distribution) *ledger.Millis { return d.P90 }},
	"p95": {20, func(d ledger.Distribution) *ledger.Millis { return d.P95 }},
	"p99": {100, func(d ledger.Distribution) *ledger.Millis { return d.P99 }},
	"max": {1, func(d ledger.Distribution) *ledger.Millis { return d.Max }},
}

var budgetPattern = regexp.MustCompile(`^([a-z_.]+?)(?:\.(p[0-9]+|max|min|mean|median))?<(=?)(.+)$`)

// ParseBudgets reads limits written as METRIC.STATISTIC<DURATION or, for a
// figure of a whole run, as METRIC<LIMIT. Each may have <= instead.
func ParseBudgets(texts []string) ([]Budget, error) {
	budgets := make([]Budget, len(texts))
	for i, text := range texts {
		if err := budgets[i].parse(text); err != nil {
			return nil, fmt.Errorf("--budget %q: %w", text, err)
		}
	}
	return budgets, nil
}

func (b *Budget) parse(text string) error {
	match := budgetPattern.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), "")))
	if match == nil {
		return errors.New("write it like 'word_to_shown.p95<900ms' or 'wer<10%', with the quotes")
	}
	name := strings.TrimSuffix(match[1], "_ms")
	b.metric, b.statistic, b.orEqual = cmp.Or(otherNames[name], name), match[2], match[3] != ""
	names, whole := append(MetricNames(), errorRate), b.metric == errorRate || isReadingMetric(b.metric)
	switch {
	case !slices.Contains(names, b.metric):
		return fmt.Errorf("no metric is called %q; %s", b.metric, suggest.Hint(b.metric, names))
	case whole && b.statistic != "":
		return fmt.Errorf("%s is a figure of a whole run, so it has no %s; leave that out", name, b.statistic)
	case !whole && statistics[b.statistic].of == nil:
		known := strings.Join(slices.Sorted(maps.Keys(statistics)), ", ")
		return fmt.Errorf("%s needs a statistic, as in %[1]s.p95; use one of %s", name, known)
	}
	return b.parseLimit(match[4])
}

func (b *Budget) parseLimit(text string) (err error) {
	switch b.metric {
	case errorRate:
		b.limit, err = ParseErrorRate(text)
		return err
	case ledger.Erasure:
		b.limit, err = parseRatio(text)
		if err != nil {
			return fmt.Errorf("%q is no limit; write the words erased for each final word, like 0.5", text)
		}
		return nil
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit < 0 {
		return fmt.Errorf("%q is no limit; write a duration with its unit, like 600ms", text)
	}
	b.limit = float64(ledger.ToMicros(limit).Millis())
	return nil
}

// ParseErrorRate reads a share of errors, written as 5% or 0.05.
func ParseErrorRate(text string) (float64, error) {
	rate, err := parseRatio(text)
	if err != nil || rate > 1 {
		return 0, fmt.Errorf("%q is no error rate; write it like 5%% or 0.05", text)
	}
	return rate, nil
}

func parseRatio(text string) (float64, error) {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	ratio, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || ratio < 0 || math.IsNaN(ratio) || math.IsInf(ratio, 0) {
		return 0, errors.New("no ratio")
	}
	if percent {
		ratio /= 100
	}
	return ratio, nil
}

func (b Budget) String() string {
	name, sign := strings.TrimSuffix(b.metric+"."+b.statistic, "."), "<"
	if b.orEqual {
		sign = "<="
	}
	switch b.metric {
	case errorRate:
		return fmt.Sprintf("%s%s%.4g%%", name, sign, 100*b.limit)
	case ledger.Erasure:
		return fmt.Sprintf("%s%s%.4g", name, sign, b.limit)
	}
	return name + sign + ledger.Millis(b.limit).Duration().String()
}
