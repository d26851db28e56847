package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"captions/internal/suggest"
	"captions/ledger"
)

// A Rule fires when Metric was over a threshold in at least Share of the Last observations.
type Rule struct {
	Name   string        `toml:"name" json:"name"`
	Metric string        `toml:"metric" json:"metric"`
	Over   time.Duration `toml:"over" json:"-"`
	Share  float64       `toml:"share" json:"share"`
	Last   int           `toml:"last" json:"last"`
	// OverRatio takes the place of Over for ledger.Erasure, which is no time.
	OverRatio float64 `toml:"over_ratio" json:"over_ratio,omitempty"`
}

// Exceeded reports whether a value of the metric is over the threshold.
func (r Rule) Exceeded(value ledger.Millis) bool {
	if r.Metric == ledger.Erasure {
		return float64(value) > r.OverRatio
	}
	return value.Duration() > r.Over
}

// Check fills in what may be left out, and reports what is wrong.
func (r *Rule) Check() error {
	if r.Name == "" {
		r.Name = r.Metric
	}
	if r.Share == 0 {
		r.Share = 1
	}
	switch erasure := r.Metric == ledger.Erasure; {
	case erasure && (r.Over != 0 || !(r.OverRatio > 0)):
		return errors.New("erasure is the words taken back for each final word; give over_ratio, such as 1.5, and no over")
	case !erasure && r.OverRatio != 0:
		return errors.New(`over_ratio is for erasure alone; give over, such as "800ms"`)
	case !erasure && r.Over < time.Millisecond:
		return errors.New(`over must be a duration with its unit, such as "800ms"`)
	case !(r.Share > 0 && r.Share <= 1):
		return fmt.Errorf("share is %v; give a fraction up to 1, such as 0.6", r.Share)
	case r.Last < 1 || r.Last > 1000:
		return errors.New("last must be a number of utterances from 1 to 1000")
	}
	return nil
}

// A Policy holds every reason to leave the primary, and when to try it again.
type Policy struct {
	Rules []Rule
	// Errors is how many retryable errors in a row are too many.
	Errors   int
	Cooldown time.Duration
}

// Policy returns the reasons to use the fallback.
func (s Set) Policy() Policy {
	return Policy{Rules: s.Rules, Errors: s.FallbackErrors, Cooldown: s.FallbackCooldown}
}

// RuleMetrics lists what a rule may watch.
func RuleMetrics() []string {
	return slices.Concat(ledger.MetricNames(), ledger.ReadingMetricNames(), ledger.TurnMetricNames())
}

func checkRules(rules []Rule) error {
	for i := range rules {
		rule := &rules[i]
		rule.Metric = strings.ToLower(rule.Metric)
		if !slices.Contains(RuleMetrics(), rule.Metric) {
			return fmt.Errorf("rule %d: no metric is called %q; %s", i+1, rule.Metric, suggest.Hint(rule.Metric, RuleMetrics()))
		}
		if err := rule.Check(); err != nil {
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	return nil
}

// TOML returns the rule as it stands in a config file.
func (r Rule) TOML() string {
	return fmt.Sprintf("[[rules]]\nmetric = %q\nover = %q\nshare = %v\nlast = %d\n", r.Metric, r.Over, r.Share, r.Last)
}
