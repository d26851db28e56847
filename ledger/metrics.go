package ledger

// A Segment is one of the three places where a wait is spent.
type Segment string

// The segments.
const (
	Capture     Segment = "capture"
	Transport   Segment = "transport"
	Recognition Segment = "recognition"
)

// A Metric is a figure that each utterance may have. Tables, budgets, rules
// and exports all name figures through Metrics.
type Metric struct {
	Name string
	// Segment is set for the parts of a wait, which sum to its total.
	Segment Segment
	// Of returns nil where the figure was not observed.
	Of func(*Utterance) *Millis
}

// Metrics lists every figure: the viewer's own, then each wait with its parts in order.
var Metrics = []Metric{
	{"speech_to_first_text", "", func(u *Utterance) *Millis { return u.SpeechToFirstText }},
	{"speech_end_to_final", "", func(u *Utterance) *Millis { return u.SpeechEndToFinal }},
	{"first_to_final", "", func(u *Utterance) *Millis { return u.FirstToFinal }},
	{"send_to_first_message", "", func(u *Utterance) *Millis { return u.SendToFirstMessage }},

	{"first.capture", Capture, ofFirst(func(w *FirstWait) *Millis { return &w.Capture })},
	{"first.queue", Transport, ofFirst(func(w *FirstWait) *Millis { return &w.Queue })},
	{"first.send_to_first_resp", Transport, ofFirst(func(w *FirstWait) *Millis { return &w.SendToFirstResp })},
	{"first.first_text", Recognition, ofFirst(func(w *FirstWait) *Millis { return &w.FirstText })},
	{"first.total", "", ofFirst(func(w *FirstWait) *Millis { return &w.Total })},
	{"first.transport", "", ofFirst(func(w *FirstWait) *Millis { return new(w.Queue + w.SendToFirstResp) })},
	{"first.hold", "", ofFirst(func(w *FirstWait) *Millis { return w.Hold })},
	{"first.server_queue", "", ofFirst(func(w *FirstWait) *Millis { return w.ServerQueue })},
	{"first.server_compute", "", ofFirst(func(w *FirstWait) *Millis { return w.ServerCompute })},

	{"final.capture", Capture, ofFinal(func(w *FinalWait) *Millis { return &w.Capture })},
	{"final.queue", Transport, ofFinal(func(w *FinalWait) *Millis { return &w.Queue })},
	{"final.send_to_first_resp", Transport, ofFinal(func(w *FinalWait) *Millis { return &w.SendToFirstResp })},
	{"final.silence_wait", Recognition, ofFinal(func(w *FinalWait) *Millis { return w.SilenceWait })},
	{"final.converge", Recognition, ofFinal(func(w *FinalWait) *Millis { return &w.Converge })},
	{"final.total", "", ofFinal(func(w *FinalWait) *Millis { return &w.Total })},
	{"final.transport", "", ofFinal(func(w *FinalWait) *Millis { return new(w.Queue + w.SendToFirstResp) })},
	{"final.driver_block", "", ofFinal(func(w *FinalWait) *Millis { return &w.DriverBlock })},
	{"final.resampler_delay", "", ofFinal(func(w *FinalWait) *Millis { return &w.ResamplerDelay })},
	{"final.chunk_fill", "", ofFinal(func(w *FinalWait) *Millis { return &w.ChunkFill })},
	{"final.hidden_decode", "", ofFinal(func(w *FinalWait) *Millis { return w.HiddenDecode })},
	{"final.server_queue", "", ofFinal(func(w *FinalWait) *Millis { return w.ServerQueue })},
	{"final.server_compute", "", ofFinal(func(w *FinalWait) *Millis { return w.ServerCompute })},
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

// Values returns the figure of each valid utterance that has it.
func (m Metric) Values(utterances []Utterance) []Millis {
	var values []Millis
	for i := range utterances {
		if !utterances[i].Valid || m.Of == nil {
			continue
		}
		if value := m.Of(&utterances[i]); value != nil {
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
