package turnlog

import (
	"fmt"
	"maps"
	"slices"

	"captions/experiments"
	"captions/internal/fallback"
	"captions/internal/report"
	"captions/ledger"
	"captions/settings"
)

const (
	// enoughCalls is the fewest of which one lies beyond the p95.
	enoughCalls = 20
	// longTail is the p95 that is flagged, as a multiple of the p50.
	longTail = 2
)

// A Summary holds the figures of some logs.
type Summary struct {
	Paths    map[string]*Path `json:"paths"`
	Switches []ledger.Switch  `json:"switches,omitempty"`
	// Firings counts, by trigger, how often the rules would have left the realtime path.
	Firings  map[string]int `json:"rule_firings,omitempty"`
	BadLines []BadLine      `json:"bad_lines"`
}

// A Path holds the figures of the turns that took one path.
type Path struct {
	// N counts the valid turns, and Reasons the invalid ones by reason.
	N            int                 `json:"n"`
	Invalid      int                 `json:"invalid"`
	Reasons      map[string]int      `json:"invalid_reasons"`
	FirstAudible ledger.Distribution `json:"first_audible_ms"`
	Total        ledger.Distribution `json:"total_ms"`
	// Metrics has each of ledger.TurnMetrics that some turn had.
	Metrics  map[string]ledger.Distribution `json:"metrics"`
	LongTail bool                           `json:"long_tail"`
	TooFew   bool                           `json:"too_few_calls"`
	// Verdict is "text", "synthesis" or "buffering": where a cascade loses most time.
	Verdict   string        `json:"verdict,omitempty"`
	Reopened  int           `json:"reopened"`
	Discarded ledger.Millis `json:"discarded_audio_ms"`
	Playback  *Playback     `json:"playback,omitempty"`
}

// Summarize pools the logs. With a policy, it replays the fallback rules over each.
func Summarize(policy *settings.Policy, logs ...*Log) *Summary {
	s := &Summary{Paths: map[string]*Path{}, BadLines: []BadLine{}}
	byPath := map[string][]ledger.Turn{}
	var histories []fallback.History
	for _, log := range logs {
		s.Switches = append(s.Switches, log.Switches...)
		s.BadLines = append(s.BadLines, log.Bad...)
		histories = append(histories, log.History)
		for _, t := range log.Turns {
			byPath[t.Path] = append(byPath[t.Path], t)
		}
	}
	for name, turns := range byPath {
		s.Paths[name] = summarizePath(turns)
	}
	if policy != nil && s.Paths[ledger.PathRealtime] != nil {
		s.Firings = fallback.Replay(*policy, histories)
	}
	return s
}

// OfRuns pools the turns of archived runs.
func OfRuns(runs ...*ledger.Run) *Summary {
	var logs []*Log
	for _, run := range runs {
		logs = append(logs, &Log{Turns: run.Turns, Switches: run.Summary.Switches})
	}
	return Summarize(nil, logs...)
}

// Valid counts the turns that were timed.
func (s *Summary) Valid() (n int) {
	for _, p := range s.Paths {
		n += p.N
	}
	return n
}

func summarizePath(turns []ledger.Turn) *Path {
	p := &Path{Reasons: map[string]int{}, Metrics: map[string]ledger.Distribution{}, Playback: summarizePlayback(turns)}
	for _, t := range turns {
		p.Reopened, p.Discarded = p.Reopened+t.Reopened, p.Discarded+t.Discarded.Millis()
		if reason := t.Invalid(); reason != "" {
			p.Invalid++
			p.Reasons[reason]++
		}
	}
	for _, name := range ledger.TurnMetricNames() {
		if d := distribute(turns, name); d.N > 0 {
			p.Metrics[name] = d
		}
	}
	p.N, p.FirstAudible, p.Total = len(turns)-p.Invalid, p.Metrics[ledger.TurnFirstAudible], p.Metrics[ledger.TurnTotal]
	p.TooFew = p.N < enoughCalls
	p.LongTail = p.N > 0 && *p.FirstAudible.P95 > longTail**p.FirstAudible.P50
	if text, synthesis, buffering := p.shares(); text != nil {
		switch max(*text, *synthesis, *buffering) {
		case *text:
			p.Verdict = "text"
		case *synthesis:
			p.Verdict = "synthesis"
		default:
			p.Verdict = "buffering"
		}
	}
	return p
}

// shares returns a cascade's median times, which are all known or all nil.
func (p *Path) shares() (text, synthesis, buffering *ledger.Millis) {
	return p.Metrics[ledger.TurnText].P50, p.Metrics[ledger.TurnSynthesis].P50, p.Metrics[ledger.TurnBuffering].P50
}

func distribute(turns []ledger.Turn, metric string) ledger.Distribution {
	return ledger.Distribute(experiments.Round{{Turns: turns}}.Values(metric))
}

// Findings puts into words what the tables do not show.
func (s *Summary) Findings() (findings []string) {
	for _, name := range s.pathNames() {
		for _, finding := range s.Paths[name].findings() {
			findings = append(findings, name+": "+finding)
		}
	}
	for _, change := range s.Switches {
		findings = append(findings, fmt.Sprintf("Switched from %s to %s on %s.", change.From, change.To,
			change.Trigger))
	}
	for _, trigger := range slices.Sorted(maps.Keys(s.Firings)) {
		findings = append(findings, fmt.Sprintf("The rule %s would have left the realtime path %s.", trigger,
			report.Count(s.Firings[trigger], "time")))
	}
	return findings
}

func (s *Summary) pathNames() []string { return slices.Sorted(maps.Keys(s.Paths)) }

// shownReasons keeps a log whose every error differs from filling the screen.
const shownReasons = 5

func (p *Path) findings() (findings []string) {
	say := func(format string, args ...any) { findings = append(findings, fmt.Sprintf(format, args...)) }
	if text, synthesis, buffering := p.shares(); text != nil {
		say("loses most time in %s. At the median, text takes %.0f ms, synthesis %.0f ms and buffering %.0f ms.",
			p.Verdict, *text, *synthesis, *buffering)
	}
	if p.LongTail {
		say("long tail: the p95 of first audible is over %d times its p50.", longTail)
	}
	if p.TooFew {
		say("too few calls: %d valid, and a p95 needs %d.", p.N, enoughCalls)
	}
	reasons := slices.Sorted(maps.Keys(p.Reasons))
	slices.SortStableFunc(reasons, func(a, b string) int { return p.Reasons[b] - p.Reasons[a] })
	for _, reason := range reasons[:min(len(reasons), shownReasons)] {
		say("%d left out: %.200s", p.Reasons[reason], reason)
	}
	if more := len(reasons) - shownReasons; more > 0 {
		say("--format json has %d more reasons.", more)
	}
	if p.Reopened > 0 || p.Discarded > 0 {
		say("%s reopened, and %.0f ms of audio discarded.", report.Count(p.Reopened, "response"), p.Discarded)
	}
	if b := p.Playback; b != nil && b.Underruns > 0 {
		say("playback ran dry %s.", report.Count(b.Underruns, "time"))
	}
	if b := p.Playback; b != nil && b.Slack != nil && *b.Slack < 0 {
		say("synthesis stalls for %.0f ms longer than the buffer lasts; raise --prebuffer by that much.", -*b.Slack)
	}
	return findings
}
