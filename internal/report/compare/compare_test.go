package compare_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"captions/internal/ledgertest"
	"captions/internal/report/compare"
	"captions/ledger"
)

func setting(requested, effective string) ledger.Setting {
	return ledger.Setting{Requested: requested, Effective: &effective}
}

func header() *ledger.Header {
	h := &ledger.Header{
		Server: "builtin", Model: "base", Loopback: true, Input: ledger.Input{Kind: "file", Fixture: "a.wav", FixtureHash: "aaaa"},
		Settings: ledgertest.Settings("blocksize", "20ms", "server", "builtin", "dialect", "captions", "model", "base",
			"net-profile", "none", "net-delay", "0s", "columns", "42", "endpoint-silence", "500ms"),
	}
	h.Settings["chunk"], h.Settings["device"] = setting("0s", "20ms"), ledger.Setting{}
	return h
}

func TestAPresetIsOneCause(t *testing.T) {
	run := func(preset, model, partials string) *ledger.Header {
		h := header()
		h.Settings["preset"], h.Settings["model"], h.Settings["partial-model"] = setting(preset, preset), setting(model, model), setting(partials, partials)
		return h
	}
	for partials, want := range map[string]string{
		"base": "preset; model: follows preset; partial-model: follows preset",
		"tiny": "partial-model; preset; model: follows preset",
	} {
		if got := differences(run("balanced", "base", "same"), run("accurate", "small", partials)); got != want {
			t.Errorf("differences = %q, want %q", got, want)
		}
		a, b := run("balanced", "base", "same"), run("accurate", "small", partials)
		a.Settings["preset"], b.Settings["preset"] = setting("auto", "balanced"), setting("auto", "accurate")
		if got := differences(a, b); got != want {
			t.Errorf("with auto, differences = %q, want %q", got, want)
		}
	}
}

func differences(a, b *ledger.Header) string {
	var names []string
	for _, d := range compare.Differences(a, b) {
		names = append(names, strings.TrimSuffix(d.Name+": "+d.Aside, ": "))
	}
	return strings.Join(names, "; ")
}

func TestDifferencesCountEachCauseOnce(t *testing.T) {
	for want, change := range map[string]func(h *ledger.Header){
		"": func(h *ledger.Header) { h.ID, h.Label, h.Started = "other", "other", time.Now() },
		"blocksize; chunk: follows blocksize": func(h *ledger.Header) {
			h.Settings["blocksize"], h.Settings["chunk"], h.Input.Blocksize = setting("60ms", "60ms"), setting("0s", "60ms"), 960
		},
		"blocksize; chunk": func(h *ledger.Header) {
			h.Settings["blocksize"], h.Settings["chunk"] = setting("60ms", "60ms"), setting("120ms", "120ms")
		},
		"net-profile; net-delay: follows net-profile": func(h *ledger.Header) {
			h.Settings["net-profile"], h.Settings["net-delay"] = setting("weak", "weak"), setting("0s", "200ms")
		},
		"model": func(h *ledger.Header) { h.Settings["model"], h.Model = setting("tiny", "tiny"), "tiny" },
		"server; dialect: follows server; endpoint-silence: follows server; loopback: follows server": func(h *ledger.Header) {
			h.Server, h.Loopback = "far", false
			h.Settings["server"], h.Settings["dialect"] = setting("far", "far"), setting("vosk", "vosk")
			h.Settings["endpoint-silence"] = ledger.Setting{Requested: "500ms"}
		},
		"input; device: follows input": func(h *ledger.Header) {
			h.Input, h.Settings["device"] = ledger.Input{Kind: "microphone", Name: "USB"}, setting("", "USB")
		},
		"device; input: follows device": func(h *ledger.Header) {
			h.Input, h.Settings["device"] = ledger.Input{Kind: "microphone", Name: "USB"}, setting("usb", "USB")
		},
		"build; host; input": func(h *ledger.Header) { h.Build.Version, h.Host.CPUs, h.Input.FixtureHash = "v2", 8, "bbbb" },
		"chunk: the same in effect; columns: does not affect timing; input: the same audio": func(h *ledger.Header) {
			h.Settings["chunk"], h.Settings["columns"], h.Input.Fixture = setting("20ms", "20ms"), setting("30", "30"), "copy.wav"
		},
	} {
		other := header()
		change(other)
		if got := differences(header(), other); got != want {
			t.Errorf("differences = %q, want %q", got, want)
		}
	}
}

func TestGateOnSingleRuns(t *testing.T) {
	const silent = 0
	side := func(decode int) compare.Side {
		if decode == silent {
			return compare.OfRun(ledgertest.Run{}.Analysed())
		}
		return compare.OfRun(ledgertest.Run{Texts: []string{"word"}, Decode: []time.Duration{time.Duration(decode) * time.Millisecond}}.Analysed())
	}
	for _, c := range []struct {
		before, after int // ms of decoding
		want          string
	}{
		{100, 175, "<nil>"},
		{100, 176, "rose by 76.0 ms"},
		{1500, 1670, "<nil>"}, // under 10% of either wait
		{1500, 1720, "over the tolerance of 200 ms"},
		{100, silent, "no longer observed"},
		{silent, 100, "no timed wait"},
	} {
		if got := fmt.Sprint(compare.Sides(side(c.before), side(c.after), nil).Gate()); !strings.Contains(got, c.want) {
			t.Errorf("%d ms to %d: %s, want %s", c.before, c.after, got, c.want)
		}
	}
}

func TestWhatAViewerFeltIsComparedAndGated(t *testing.T) {
	for want, change := range map[string]func(*ledger.Run){
		"<nil>":                                func(*ledger.Run) {},
		"erasure rose by 0.50":                 func(run *ledger.Run) { run.Summary.Erasure = new(0.5) },
		"longest_stall rose by":                func(run *ledger.Run) { run.Summary.LongestStall = new(ledger.Millis(6000)) },
		"uncaptioned_speech rose by 1500.0 ms": func(run *ledger.Run) { run.Summary.UncaptionedSpeech = 1500 },
		"word_to_stable rose by 200.0 ms":      func(run *ledger.Run) { run.Utterances[0].Words[0].Stable.Total += 200 },
	} {
		timed := ledgertest.Run{Texts: []string{"word"}, WordTimes: true}
		after := timed.Analysed()
		change(after)
		result := compare.Sides(compare.OfRun(timed.Analysed()), compare.OfRun(after), nil)
		if got := fmt.Sprint(result.Gate()); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
		for _, details := range []bool{false, true} {
			var out strings.Builder
			err := result.Write(&out, details)
			order := regexp.MustCompile(`(?s)word_to_shown .*erasure .*uncaptioned_speech .*speech_end_to_final `)
			if err != nil || !order.MatchString(out.String()) || strings.Contains(out.String(), ".decoding") != details {
				t.Fatalf("error %v, with details %v:\n%s", err, details, &out)
			}
		}
	}
}

func TestWordsTimedByOtherMeansAreNoRegression(t *testing.T) {
	side := func(times bool) compare.Side {
		return compare.OfRun(ledgertest.Run{Texts: []string{"word"}, WordTimes: times}.Analysed())
	}
	result := compare.Sides(side(true), side(false), nil)
	if err := result.Gate(); err != nil || !strings.Contains(strings.Join(result.Warnings, " "), "captions align") {
		t.Errorf("gate %v, warnings %q", err, result.Warnings)
	}
}
