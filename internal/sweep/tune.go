package sweep

import (
	"slices"
	"time"

	"captions/experiments"
	"captions/ledger"
	"captions/settings"
)

// Tuner returns a search of the record's fixtures for faster settings.
func (p *Plan) Tuner(search *experiments.Search, budget time.Duration) (*experiments.Tuner, error) {
	r := p.Record
	r.Search, r.LeadInSpan = search, leadInSpan(p.Base)
	if budget < r.TuneTime(1) {
		return nil, usagef("--time-budget %v is too short to try one change on this fixture and confirm it; "+
			"give --time-budget %v, or less audio with --to", budget, r.TuneTime(4).Truncate(time.Minute)+time.Minute)
	}
	p.recordBase()
	set, _, err := p.Base.Primary()
	if err != nil {
		return nil, settings.Error{Err: err}
	}
	tried := knobs(set, search.Goal)
	return &experiments.Tuner{Runner: p.Runner(), Knobs: tried, Condition: p.condition, Budget: budget}, nil
}

// knobs lists the changes that could shorten the goal. The link, the load and the
// server are what is being tuned for, so they stay. Within a part, the likelier gain comes first.
func knobs(set settings.Set, goal string) []experiments.Knob {
	var all []experiments.Knob
	add := func(worthTrying bool, setting, part string, values ...string) {
		metric := partOf(goal, part)
		if worthTrying && len(values) > 0 && metric != "" {
			all = append(all, experiments.Knob{Setting: setting, Part: metric, Values: values})
		}
	}
	const ms = time.Millisecond
	silence := set.EndpointSilence
	if set.Text("endpoint-silence") == "auto" {
		silence = 501 * ms // it has no one value to be below
	}
	// Below 200 ms lie the gaps between words, which a short fixture may happen to lack.
	add(true, "endpoint-silence", "silence_wait", shorterThan(silence, 200*ms, 350*ms, 500*ms, 800*ms)...)
	block := max(set.Blocksize.Duration, time.Duration(set.Blocksize.Frames)*time.Second/16000)
	add(set.Chunk > 20*ms, "chunk", "capture", "0s")
	add(true, "blocksize", "capture", shorterThan(block, 20*ms, 60*ms)...)
	add(set.HostLatency == "high", "host-latency", "capture", "low")
	add(set.Connection != "reuse", "connection", "transport", "reuse")
	if set.Server != settings.Builtin {
		add(set.Endpoint == "server", "endpoint", "silence_wait", "client")
		return all
	}
	add(set.Transport != "ws", "transport", "transport", "ws")
	models := []string{"tiny", "base", "small"}
	partials := set.Text("partial-model")
	if partials == "same" {
		partials = set.Model
	}
	add(true, "partial-model", "partials", models[:max(0, slices.Index(models, partials))]...)
	add(true, "model", "converge", models[:max(0, slices.Index(models, set.Model))]...)
	add(set.Threads != 0, "threads", "converge", "0")
	add(set.Threads == 0, "threads", "converge", "1")
	return all
}

// partOf returns the metric in which a goal has a part of the final wait, or the cost of partials; else "".
func partOf(goal, part string) string {
	early := goal == ledger.WordToShown || goal == ledger.WordToStable
	switch {
	case part == "partials" && !early, part == "silence_wait" && goal == ledger.WordToShown:
		return ""
	case !slices.Contains(experiments.WordWaits, goal):
		return "final." + part
	case part == "capture" || part == "transport":
		return goal + "." + part
	}
	return goal + ".recognition"
}

func shorterThan(limit time.Duration, values ...time.Duration) (texts []string) {
	for _, value := range values {
		if value < limit {
			texts = append(texts, value.String())
		}
	}
	return texts
}
