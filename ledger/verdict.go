package ledger

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// A Kind says what sort of change would shorten a part.
type Kind string

// The kinds.
const (
	Configuration Kind = "configuration" // change a number
	Network       Kind = "network"       // change the link or the region
	Compute       Kind = "compute"       // change the model or the machine
	Unknown       Kind = "unknown"       // the server does not tell enough
)

// A Verdict names the part that costs the words most, counted once for each word that it delays.
type Verdict struct {
	Part   string `json:"part"`
	Median Millis `json:"p50_ms"`
	Kind   Kind   `json:"kind"`
	// Setting is the one that moves the part, if the client has one.
	Setting  string `json:"setting"`
	Sentence string `json:"sentence"`
}

// judge returns nil when too little was timed.
func judge(h *Header, s *Summary, d *wordDelays) *Verdict {
	if s.TimedWords > 0 && 2*s.TimedWords >= s.Words {
		return judgeWords(h, s, d)
	}
	return judgeUtterances(h, s, d)
}

// judgeUtterances has only the edges of utterances to go by. The first wait
// delays the words of a first text, and the final wait all those of a final.
func judgeUtterances(h *Header, s *Summary, d *wordDelays) *Verdict {
	words := map[string]int{"first": d.firstWords, "final": d.finalWords}
	var v *Verdict
	var most Millis
	for _, m := range utteranceMetrics {
		wait, _, _ := strings.Cut(m.Name, ".")
		// A part that few of its waits have does not speak for the run.
		n := s.Metrics[m.Name].N
		if m.Segment == "" || n < fewestWaits || 2*n < s.Metrics[wait+".total"].N {
			continue
		}
		median, _ := s.Median(m.Name)
		if delay := median * Millis(words[wait]); delay > most {
			v, most = &Verdict{Part: m.Name, Median: median}, delay
		}
	}
	if v == nil {
		return nil
	}
	wait, part, _ := strings.Cut(v.Part, ".")
	v.Kind, v.Setting = classify(h, s, wait, part)
	if part == "converge" && s.SilenceUnknown > 0 {
		part = "silence_wait and converge together"
	}
	v.Sentence = fmt.Sprintf(
		"At the edges of utterances, words wait longest for %s: %.0f ms of the %s wait. %s.",
		part, v.Median, wait, v.advice(h, v.remedy(h)))
	return v
}

func (v *Verdict) advice(h *Header, remedy string) string {
	if h.served() && strings.HasSuffix(v.Setting, "model") {
		remedy += ". Give that flag to `captions serve`"
	}
	if v.Kind == Unknown {
		return "This server does not tell why; " + remedy
	}
	return fmt.Sprintf("The cause is %s; %s", v.Kind, remedy)
}

func (v *Verdict) remedy(h *Header) string {
	switch {
	case v.Setting == "":
		return "only how much speech the recognizer wants to hear moves it"
	case v.Kind == Unknown && h.Effective(v.Setting) != "":
		return "try another --" + v.Setting
	case h.Effective(v.Setting) == "" && v.Setting != "server" && v.Setting != "region":
		return fmt.Sprintf("this server ignores --%s, so change that on the server", v.Setting)
	}
	return cmp.Or(remedies[v.Setting], "--"+v.Setting+" moves it")
}

// remedies say which way to turn a setting.
var remedies = map[string]string{
	"blocksize":        "a smaller --blocksize shortens it",
	"chunk":            "a shorter --chunk shortens it",
	"dialect":          "a --dialect that streams shortens it, since this one holds audio back until a pause",
	"connection":       "--connection reuse shortens it",
	"net-rate":         "a higher --net-rate shortens it",
	"net-delay":        "a lower --net-delay shortens it",
	"region":           "a nearer --region or --server shortens it",
	"endpoint-silence": "a lower --endpoint-silence shortens it",
	"min-speech":       "a lower --min-speech shortens it",
	"stability":        "a lower --stability shortens it",
	"model":            "a smaller --model shortens it",
	"partial-model":    "a smaller --partial-model shortens it",
}

func classify(h *Header, s *Summary, wait, part string) (Kind, string) {
	median := func(name string) Millis {
		value, _ := s.Median(name)
		return value
	}
	switch part {
	case "capture":
		switch {
		case median("first.capture") > 2*median("final.capture") && wait == "first":
			return Configuration, "dialect" // audio is held back for a batch server
		case median("final.chunk_fill") > median("final.driver_block"):
			return Configuration, "chunk"
		}
		return Configuration, "blocksize"
	case "queue", "send_to_first_resp":
		if part != "queue" && s.Bases[BasisReply] > 0 {
			return Unknown, "server"
		}
		return Network, networkSetting(h, part)
	case "silence_wait":
		return Configuration, "endpoint-silence"
	case "converge":
		if s.SilenceUnknown > 0 {
			return Unknown, "endpoint-silence"
		}
		return Compute, "model"
	}
	hold, known := s.Median("first.hold")
	if !known {
		return Unknown, "model"
	}
	return classifyFirstText(h, median("first.first_text"), hold)
}

// classifyFirstText asks whether waiting for audio is most of the wait. A server
// with a minimum of speech decodes as soon as it has that, so up to one pass of
// its further hold is the decoder being busy.
func classifyFirstText(h *Header, firstText, hold Millis) (Kind, string) {
	compute, setting := firstText-hold, ""
	if d, err := time.ParseDuration(h.Effective("min-speech")); err == nil {
		minimum := min(hold, ToMicros(d).Millis())
		compute += min(compute, hold-minimum)
		if 2*minimum >= hold {
			setting = "min-speech"
		}
	}
	if 2*compute > firstText {
		return Compute, "model"
	}
	return Configuration, setting
}

func networkSetting(h *Header, part string) string {
	emulated := func(name string) bool {
		value := h.Effective(name)
		return value != "" && value != "0" && value != "0s"
	}
	switch {
	case part == "queue" && !h.ConnectionReuse:
		return "connection"
	case part == "queue" && emulated("net-rate"):
		return "net-rate"
	case emulated("net-delay"):
		return "net-delay"
	}
	return "region"
}
