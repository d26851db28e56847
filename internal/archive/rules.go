package archive

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"captions/experiments"
	"captions/internal/fallback"
	"captions/internal/report"
	"captions/ledger"
	"captions/settings"
)

// steadyP90 is the fewest observations that leave two above their p90.
const steadyP90 = 20

// usual are the metrics that get a suggestion even without a rule.
var usual = []string{
	ledger.WordToShown, ledger.LongestStall,
	experiments.FirstLatency, experiments.FinalLatency, "final.transport", ledger.TurnFirstPacket,
	ledger.TurnFirstAudible,
}

// A RulesAudit is what a policy would have done over some histories.
type RulesAudit struct {
	Runs     int            `json:"runs"`
	Triggers []auditedRule  `json:"triggers"`
	Errors   int            `json:"errors"`
	ErrorRow int            `json:"most_errors_in_a_row"`
	Suggests []suggestedRow `json:"suggestions"`
}

type auditedRule struct {
	Name    string `json:"name"`
	When    string `json:"when"`
	Firings int    `json:"firings"`
}

type suggestedRow struct {
	Metric  string              `json:"metric"`
	Figures ledger.Distribution `json:"observed_ms"`
	Over    ledger.Millis       `json:"over_ms"`
	// Firings is how often this rule alone would have fired.
	Firings int    `json:"firings"`
	TOML    string `json:"toml"`
}

// AuditRules replays a policy over what refs name. It reads each run once, however often it is named.
func (a Archive) AuditRules(policy settings.Policy, refs []string) (*RulesAudit, error) {
	var histories []fallback.History
	seen := map[string]bool{}
	for _, ref := range refs {
		s, err := a.Subject(ref)
		if err != nil {
			return nil, err
		}
		for _, m := range a.members(s) {
			if seen[m.path] {
				continue
			}
			history, err := fallback.ReadHistory(m.path)
			if err != nil {
				return nil, err
			}
			seen[m.path], histories = true, append(histories, history)
		}
	}
	return auditRules(policy, histories), nil
}

// auditRules suggests a threshold for each metric that the policy watches, and for the usual ones.
func auditRules(policy settings.Policy, histories []fallback.History) *RulesAudit {
	audit := &RulesAudit{Runs: len(histories), Suggests: []suggestedRow{}}
	audit.Errors, audit.ErrorRow = fallback.Errors(histories)
	// Rules may share a name, so the replay knows them by number.
	numbered := settings.Policy{Errors: policy.Errors, Rules: slices.Clone(policy.Rules)}
	for i := range numbered.Rules {
		numbered.Rules[i].Name = strconv.Itoa(i)
	}
	firings := fallback.Replay(numbered, histories)
	metrics := slices.Clone(usual)
	for i, rule := range policy.Rules {
		over := rule.Over.String()
		if rule.Metric == ledger.Erasure {
			over = fmt.Sprint(rule.OverRatio)
		}
		when := fmt.Sprintf("%s over %v in %.4g%% of the last %d", rule.Metric, over, 100*rule.Share, rule.Last)
		audit.Triggers = append(audit.Triggers, auditedRule{rule.Name, when, firings[strconv.Itoa(i)]})
		// Suggestions are times, and erasure is none.
		if !slices.Contains(metrics, rule.Metric) && rule.Metric != ledger.Erasure {
			metrics = append(metrics, rule.Metric)
		}
	}
	when := report.Count(policy.Errors, "retryable error") + " in a row"
	audit.Triggers = append(audit.Triggers, auditedRule{fallback.TriggerErrors, when, firings[fallback.TriggerErrors]})
	for _, metric := range metrics {
		if figures := fallback.Distribute(metric, histories); figures.N > 0 {
			rule := fallback.Suggest(metric, *figures.P90)
			alone := fallback.Replay(settings.Policy{Errors: math.MaxInt, Rules: []settings.Rule{rule}}, histories)
			audit.Suggests = append(audit.Suggests,
				suggestedRow{metric, figures, ledger.ToMicros(rule.Over).Millis(), alone[rule.Name], rule.TOML()})
		}
	}
	return audit
}

// TOML returns the suggestions as a config file.
func (audit *RulesAudit) TOML() string {
	var rules []string
	for _, s := range audit.Suggests {
		rules = append(rules, s.TOML)
	}
	return strings.Join(rules, "\n")
}

// Write prints the audit for a terminal.
func (audit *RulesAudit) Write(w io.Writer) error {
	var d report.Document
	d.Say(fmt.Sprintf("Over %s the primary had %s, at most %d in a row.",
		report.Count(audit.Runs, "run"), report.Count(audit.Errors, "retryable error"), audit.ErrorRow))
	var triggers, suggestions [][]string
	for _, t := range audit.Triggers {
		triggers = append(triggers, []string{t.Name, t.When, strconv.Itoa(t.Firings)})
	}
	d.Table([]string{"trigger", "fires on", "firings"}, triggers, 2, 1)
	if len(audit.Triggers) == 1 {
		d.Say("The config file has no [[rules]].")
	}
	fewest := math.MaxInt
	for _, s := range audit.Suggests {
		fewest = min(fewest, s.Figures.N)
		suggestions = append(suggestions, []string{
			s.Metric, report.Millis(s.Figures.P50), report.Millis(s.Figures.P90), strconv.Itoa(s.Figures.N),
			report.Millis(&s.Over), strconv.Itoa(s.Firings),
		})
	}
	if suggestions == nil {
		d.Say("No wait was timed, so there is no threshold to suggest.")
		return d.Write(w, false)
	}
	d.Heading("Thresholds just above the p90, and how often each would have fired:")
	d.Table([]string{"metric (ms)", "p50", "p90", "n", "suggested", "firings"}, suggestions, 1)
	d.Say("These are figures as a rule observes them, once for each utterance or turn; of words, their median.")
	if fewest < steadyP90 {
		d.Say(fmt.Sprintf("A p90 of %s is rough; name more runs, for %d or more.",
			report.Count(fewest, "observation"), steadyP90))
	}
	if err := d.Write(w, false); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n"+audit.TOML())
	return err
}
