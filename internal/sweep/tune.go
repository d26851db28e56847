package sweep

import (
	"slices"
	"time"

	"captions/experiments"
	"captions/settings"
)

// Tuner returns a search of the record's fixtures for faster settings. A nil maxErrorRate allows the baseline's.
func (p *Plan) Tuner(maxErrorRate *float64, budget time.Duration) (*experiments.Tuner, error) {
	r := p.Record
	r.Search, r.LeadInSpan = &experiments.Search{MaxErrorRate: maxErrorRate}, leadInSpan(p.Base)
	if budget < r.TuneTime(1) {
		return nil, usagef("--time-budget %v is too short to try one change on this fixture and confirm it; "+
			"give --time-budget %v, or less audio with --to", budget, r.TuneTime(4).Truncate(time.Minute)+time.Minute)
	}
	p.recordBase()
	set, _, err := p.Base.Primary()
	if err != nil {
		return nil, settings.Error{Err: err}
	}
	return &experiments.Tuner{Runner: p.Runner(), Knobs: knobs(set), Condition: p.condition, Budget: budget}, nil
}

// knobs lists the changes that could make set faster. The link, the load and the
// server are what is being tuned for, so they stay. Within a part, the likelier gain comes first.
func knobs(set settings.Set) []experiments.Knob {
	var all []experiments.Knob
	add := func(worthTrying bool, setting, part string, values ...string) {
		if worthTrying && len(values) > 0 {
			all = append(all, experiments.Knob{Setting: setting, Part: "final." + part, Values: values})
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
	add(true, "model", "converge", models[:max(0, slices.Index(models, set.Model))]...)
	add(set.Threads != 0, "threads", "converge", "0")
	add(set.Threads == 0, "threads", "converge", "1")
	return all
}

func shorterThan(limit time.Duration, values ...time.Duration) (texts []string) {
	for _, value := range values {
		if value < limit {
			texts = append(texts, value.String())
		}
	}
	return texts
}
