package ledger

import "slices"

// A Segment is one of the three places where a wait is spent.
type Segment string

// The segments.
const (
	Capture     Segment = "capture"
	Transport   Segment = "transport"
	Recognition Segment = "recognition"
)

// A Metric is a figure that each utterance, or each word, may have. Tables,
// budgets, rules and exports all name figures through Metrics.
type Metric struct {
	Name string
	// Segment is set for the parts of a wait, which sum to its total.
	Segment Segment
	// Of returns nil where the figure was not observed. For a figure of words
	// it is their median; Values has each of them.
	Of func(*Utterance) *Millis
	// OfWord is set for a figure of words.
	OfWord func(*TimedWord) *Millis
}

// The waits of a word. Each has parts, as in "word_to_shown.capture".
const (
	WordToShown  = "word_to_shown"
	WordToStable = "word_to_stable"
	WordToFinal  = "word_to_final"
)

// Metrics lists every figure: those of an utterance, then those of a word.
var Metrics = slices.Concat(
	utteranceMetrics,
	wordMetrics(WordToShown, func(w *TimedWord) *WordWait { return w.Shown }),
	wordMetrics(WordToStable, func(w *TimedWord) *WordWait { return w.Stable }),
	wordMetrics(WordToFinal, func(w *TimedWord) *WordWait { return w.Final }),
)

// utteranceMetrics are the viewer's own figures, then each wait with its parts in order.
var utteranceMetrics = []Metric{
	{Name: "speech_to_first_text", Of: func(u *Utterance) *Millis { return u.SpeechToFirstText }},
	{Name: "speech_end_to_final", Of: func(u *Utterance) *Millis { return u.SpeechEndToFinal }},
	{Name: "first_to_final", Of: func(u *Utterance) *Millis { return u.FirstToFinal }},
	{Name: "send_to_first_message", Of: func(u *Utterance) *Millis { return u.SendToFirstMessage }},

	{Name: "first.capture", Segment: Capture, Of: ofFirst(func(w *FirstWait) *Millis { return &w.Capture })},
	{Name: "first.queue", Segment: Transport, Of: ofFirst(func(w *FirstWait) *Millis { return &w.Queue })},
	{Name: "first.send_to_first_resp", Segment: Transport,
		Of: ofFirst(func(w *FirstWait) *Millis { return &w.SendToFirstResp })},
	{Name: "first.first_text", Segment: Recognition, Of: ofFirst(func(w *FirstWait) *Millis { return &w.FirstText })},
	{Name: "first.total", Of: ofFirst(func(w *FirstWait) *Millis { return &w.Total })},
	{Name: "first.transport", Of: ofFirst(func(w *FirstWait) *Millis { return new(w.Queue + w.SendToFirstResp) })},
	{Name: "first.hold", Of: ofFirst(func(w *FirstWait) *Millis { return w.Hold })},
	{Name: "first.server_queue", Of: ofFirst(func(w *FirstWait) *Millis { return w.ServerQueue })},
	{Name: "first.server_compute", Of: ofFirst(func(w *FirstWait) *Millis { return w.ServerCompute })},

	{Name: "final.capture", Segment: Capture, Of: ofFinal(func(w *FinalWait) *Millis { return &w.Capture })},
	{Name: "final.queue", Segment: Transport, Of: ofFinal(func(w *FinalWait) *Millis { return &w.Queue })},
	{Name: "final.send_to_first_resp", Segment: Transport,
		Of: ofFinal(func(w *FinalWait) *Millis { return &w.SendToFirstResp })},
	{Name: "final.silence_wait", Segment: Recognition,
		Of: ofFinal(func(w *FinalWait) *Millis { return w.SilenceWait })},
	{Name: "final.converge", Segment: Recognition, Of: ofFinal(func(w *FinalWait) *Millis { return &w.Converge })},
	{Name: "final.total", Of: ofFinal(func(w *FinalWait) *Millis { return &w.Total })},
	{Name: "final.transport", Of: ofFinal(func(w *FinalWait) *Millis { return new(w.Queue + w.SendToFirstResp) })},
	{Name: "final.driver_block", Of: ofFinal(func(w *FinalWait) *Millis { return &w.DriverBlock })},
	{Name: "final.resampler_delay", Of: ofFinal(func(w *FinalWait) *Millis { return &w.ResamplerDelay })},
	{Name: "final.chunk_fill", Of: ofFinal(func(w *FinalWait) *Millis { return &w.ChunkFill })},
	{Name: "final.hidden_decode", Of: ofFinal(func(w *FinalWait) *Millis { return w.HiddenDecode })},
	{Name: "final.server_queue", Of: ofFinal(func(w *FinalWait) *Millis { return w.ServerQueue })},
	{Name: "final.server_compute", Of: ofFinal(func(w *FinalWait) *Millis { return w.ServerCompute })},
}

// wordMetrics returns a word's wait, its segments, and the parts of recognition.
func wordMetrics(name string, waitOf func(*TimedWord) *WordWait) []Metric {
	metric := func(suffix string, segment Segment, part func(*WordWait) *Millis) Metric {
		m := Metric{Name: name + suffix, Segment: segment}
		m.OfWord = func(w *TimedWord) *Millis {
			if wait := waitOf(w); wait != nil {
				return part(wait)
			}
			return nil
		}
		m.Of = func(u *Utterance) *Millis { return Distribute(m.appendValues(nil, u)).P50 }
		return m
	}
	return []Metric{
		metric("", "", func(w *WordWait) *Millis { return &w.Total }),
		metric(".capture", Capture, func(w *WordWait) *Millis { return &w.Capture }),
		metric(".transport", Transport, func(w *WordWait) *Millis { return &w.Transport }),
		metric(".recognition", Recognition, func(w *WordWait) *Millis { return &w.Recognition }),
		metric(".next_pass", "", func(w *WordWait) *Millis { return w.NextPass }),
		metric(".unsure_passes", "", func(w *WordWait) *Millis { return w.UnsurePasses }),
		metric(".server_queue", "", func(w *WordWait) *Millis { return w.ServerQueue }),
		metric(".decoding", "", func(w *WordWait) *Millis { return w.Decoding }),
	}
}

// FindMetric returns the metric with the given name.
func FindMetric(name string) (Metric, bool) {
	for _, m := range Metrics {
		if m.Name == name {
			return m, true
		}
	}
	return Metric{}, false
}

// MetricNames lists the names of Metrics.
func MetricNames() []string {
	names := make([]string, len(Metrics))
	for i, m := range Metrics {
		names[i] = m.Name
	}
	return names
}

// Values returns the figure of each valid utterance that has it, or of each of their words.
func (m Metric) Values(utterances []Utterance) []Millis {
	var values []Millis
	for i := range utterances {
		if utterances[i].Valid && m.Of != nil {
			values = m.appendValues(values, &utterances[i])
		}
	}
	return values
}

func (m Metric) appendValues(values []Millis, u *Utterance) []Millis {
	if m.OfWord == nil {
		if value := m.Of(u); value != nil {
			return append(values, *value)
		}
		return values
	}
	for i := range u.Words {
		if value := m.OfWord(&u.Words[i]); value != nil {
			values = append(values, *value)
		}
	}
	return values
}

func ofFirst(part func(*FirstWait) *Millis) func(*Utterance) *Millis {
	return func(u *Utterance) *Millis {
		if u.First == nil {
			return nil
		}
		return part(u.First)
	}
}

func ofFinal(part func(*FinalWait) *Millis) func(*Utterance) *Millis {
	return func(u *Utterance) *Millis {
		if u.Final == nil {
			return nil
		}
		return part(u.Final)
	}
}
