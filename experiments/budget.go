package experiments

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"captions/internal/suggest"
	"captions/ledger"
)

// A Budget is a limit on one figure, such as speech_end_to_final.p95<600ms.
type Budget struct {
	metric, statistic string
	limit             time.Duration
	orEqual           bool
}

var statistics = map[string]func(ledger.Distribution) *ledger.Millis{
	"p50": func(d ledger.Distribution) *ledger.Millis { return d.P50 },
	"p90": func(d ledger.Distribution) *ledger.Millis { return d.P90 },
	"p95": func(d ledger.Distribution) *ledger.Millis { return d.P95 },
	"p99": func(d ledger.Distribution) *ledger.Millis { return d.P99 },
	"max": func(d ledger.Distribution) *ledger.Millis { return d.Max },
}

var budgetPattern = regexp.MustCompile(`^([a-z_.]+)\.([a-z0-9]+)<(=?)(.+)$`)

// ParseBudgets reads limits written as METRIC.STATISTIC<DURATION, or with <=.
func ParseBudgets(texts []string) ([]Budget, error) {
	budgets := make([]Budget, len(texts))
	for i, text := range texts {
		if err := budgets[i].parse(text); err != nil {
			return nil, fmt.Errorf("--budget %q: %w", text, err)
		}
	}
	return budgets, nil
}

func (b *Budget) parse(text string) (err error) {
	match := budgetPattern.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), "")))
	if match == nil {
		return errors.New("write it like 'speech_end_to_final.p95<600ms', with the quotes")
	}
	b.metric, b.statistic, b.orEqual = strings.TrimSuffix(match[1], "_ms"), match[2], match[3] != ""
	if !slices.Contains(MetricNames(), b.metric) {
		return fmt.Errorf("no metric is called %q; %s", b.metric, suggest.Hint(b.metric, MetricNames()))
	}
	if statistics[b.statistic] == nil {
		return fmt.Errorf("no statistic is called %q; use one of %s", b.statistic, strings.Join(slices.Sorted(maps.Keys(statistics)), ", "))
	}
	if b.limit, err = time.ParseDuration(match[4]); err != nil || b.limit < 0 {
		return fmt.Errorf("%q is no limit; write a duration with its unit, like 600ms", match[4])
	}
	return nil
}

func (b Budget) String() string {
	sign := "<"
	if b.orEqual {
		sign = "<="
	}
	return b.metric + "." + b.statistic + sign + b.limit.String()
}

// check takes the metric's distribution. What was not observed cannot be within a budget.
func (b Budget) check(subject string, d ledger.Distribution) error {
	if b == (Budget{}) {
		return errors.New("the budget is empty; ParseBudgets makes one")
	}
	value := statistics[b.statistic](d)
	switch {
	case value == nil:
		return fmt.Errorf("budget %v is broken%s: the figure was not observed", b, subject)
	case value.Duration() < b.limit, b.orEqual && value.Duration() == b.limit:
		return nil
	}
	return fmt.Errorf("budget %v is broken%s: it is %.1fms (n=%d)", b, subject, *value, d.N)
}

// CheckRun returns an error with a line for each budget that the run breaks.
func CheckRun(budgets []Budget, run *ledger.Run) error {
	var broken []error
	for _, b := range budgets {
		broken = append(broken, b.check("", ledger.Distribute(Round{run}.Values(b.metric))))
	}
	return errors.Join(broken...)
}

// CheckResult is CheckRun for every arm of an experiment.
func CheckResult(budgets []Budget, result *Result) error {
	var broken []error
	for _, b := range budgets {
		if len(result.Experiments) == 0 {
			broken = append(broken, b.check("", ledger.Distribution{}))
		}
		for _, e := range result.Experiments {
			for _, arm := range e.Arms {
				subject := ""
				if e.Setting != "" {
					subject = " at " + e.Setting + "=" + arm.Value
				}
				broken = append(broken, b.check(subject, arm.Metrics[b.metric].Distribution))
			}
		}
	}
	return errors.Join(broken...)
}
