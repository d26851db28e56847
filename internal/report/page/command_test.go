package page_test

import (
	"html"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"captions/experiments"
	"captions/internal/ledgertest"
	"captions/ledger"
)

// arguments returns what a shell makes of a page's command.
func arguments(t *testing.T, page string) []string {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("sh is not on PATH")
	}
	line := regexp.MustCompile(`class="command"><code>(.*)</code>`).FindStringSubmatch(page)[1]
	line = html.UnescapeString(tags.ReplaceAllString(line, ""))
	out, err := exec.Command("sh", "-c", `captions() { printf '%s\n' "$@"; }; `+line).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}

func TestCommandRepeatsARun(t *testing.T) {
	const prompt, file = `it's "$(echo 北京)"; <b>`, "my talk *.wav"
	h := ledger.Header{
		Input: ledger.Input{Kind: "file", Name: file, Fixture: file},
		Settings: ledgertest.Settings(
			"blocksize",
			"20ms",
			"preset",
			"fast",
			"model",
			"tiny",
			"prompt",
			prompt,
			"tls",
			"true",
			"server",
			"wss://speech.example/?key=REDACTED",
			"header",
			"(hidden)",
			"offset",
			"-2s",
		),
	}
	h.Settings["preset"] = ledger.Setting{Requested: "auto", Effective: new("fast")}
	h.Settings["device"] = ledger.Setting{Requested: "USB"} // it had no effect
	page := runPage(t, ledgertest.Run{Header: h})
	want := []string{
		"live", "--input", file, "--preset", "fast", "--prompt", prompt,
		"--server", "wss://speech.example/?key=REDACTED", "--tls=true", "--offset", "-2s",
	}
	if got := arguments(t, page); !slices.Equal(got, want) {
		t.Errorf(" got %q\nwant %q", got, want)
	}
	mustHave(t, textOf(page), "Add --header", "Complete the value of server")
}

func TestCommandRepeatsAnExperiment(t *testing.T) {
	archive, record := sweep(t, 0, 50*time.Millisecond)
	record.Seed, record.Playback.To, record.Sweeps[0].Values[1].Text = 7, time.Minute, `a, "b"`
	record.AutoPreset = "accurate"
	record.Settings = []experiments.Assignment{{Name: "net-delay", Value: "0s"}, {Name: "language", Value: "en"}}
	want := []string{
		"replay", "--fixture", "a.wav", "--to", "1m0s", "--vary", `net-delay=0s,"a, ""b"""`,
		"--runs", "6", "--seed", "7", "--language", "en", "--preset", "accurate",
	}
	if got := arguments(t, experimentPage(t, archive, record)); !slices.Equal(got, want) {
		t.Errorf(" got %q\nwant %q", got, want)
	}
}
