package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"captions/asr/asrtest"
	"captions/asr/wire"
	"captions/internal/cli"
	"captions/internal/testmic"
	"captions/internal/voice/turnlog"
)

// converseOnce runs one turn of a command against a chat model and a synthesizer that each insist on their own key.
func converseOnce(t *testing.T, stderr io.Writer, args ...string) (stdout []byte) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs the real recognizer")
	}
	serve := func(name, answer string) string {
		t.Setenv("CAPTIONS_"+strings.ToUpper(name)+"_KEY", "secret-"+name)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get("Authorization"); got != "Bearer secret-"+name {
				t.Errorf("the %s server was given %q", name, got)
			}
			w.Header().Set("Content-Type", "application/octet-stream")
			fmt.Fprint(w, answer)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	archive := t.TempDir()
	t.Setenv("CAPTIONS_ARCHIVE", archive)
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	var out bytes.Buffer
	if code := cli.Main(slices.Concat([]string{"turns"}, args, []string{
		"--turns", "1", "--output", "null", "--format", "json", "--archive", archive, "--language", "en", "--max-lag", "60s",
		"--chat-server", serve("chat", "data: {\"choices\":[{\"delta\":{\"content\":\"Fine.\"}}]}\n\ndata: [DONE]\n"),
		"--tts-server", serve("tts", string(wire.AppendS16(nil, asrtest.Speak(24000, 1)))),
	}), nil, &out, stderr); code != 0 {
		t.Fatalf("exit code %d", code)
	}
	ledgers, _ := filepath.Glob(filepath.Join(archive, "*.jsonl")) // the pattern is valid
	if len(ledgers) == 0 {
		t.Error("no run was archived")
	}
	for _, path := range ledgers {
		if text, err := os.ReadFile(path); err != nil || bytes.Contains(text, []byte("secret-")) || !bytes.Contains(text, []byte(`"said":"Fine."`)) {
			t.Errorf("the ledger has a key, or lacks the reply: %v\n%s", err, text)
		}
	}
	return out.Bytes()
}

func TestTurnsReplayVariesASetting(t *testing.T) {
	var got struct{ Sweeps []turnlog.Sweep }
	printed := converseOnce(t, t.Output(), "replay", "--fixture", "words.wav", "--vary", "prebuffer=narration,0s", "--runs", "1")
	if err := json.Unmarshal(printed, &got); err != nil || len(got.Sweeps) != 1 {
		t.Fatalf("%v in %s", err, printed)
	}
	for i, want := range []string{"1s", "0s"} {
		if v := got.Sweeps[0].Values[i]; v.Value != want || v.Valid() != 1 {
			t.Errorf("value %d is %+v", i, v)
		}
	}
	var html strings.Builder
	if cli.Main([]string{"report", "last-experiment", "-o", "-"}, nil, &html, t.Output()); !strings.Contains(html.String(), "change in first audible") {
		t.Errorf("the report lacks the comparison:\n%s", &html)
	}
	// It is an experiment like any other, so it resumes and takes budgets.
	var out, log strings.Builder
	args := []string{"turns", "replay", "--resume", "--runs", "2", "--budget", "turn.first_audible.p50<1ms"}
	code := cli.Main(args, nil, &out, &log)
	if code != 3 || !strings.Contains(log.String(), "2 runs to go") || !strings.Contains(log.String(), "broken at prebuffer=0s") ||
		!regexp.MustCompile(`(?s)first audible.*│ 1s +│ 2 │.*│ 0s +│ 2 │`).MatchString(out.String()) {
		t.Errorf("exit %d, with\n%s%s", code, &log, &out)
	}
}

type onListening func()

func (f onListening) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("listening on")) {
		f()
	}
	return len(p), nil
}

func TestTurnsLiveAnswersTheMicrophone(t *testing.T) {
	mic := testmic.Start(t)
	mic.Setenv()
	var speaking sync.WaitGroup
	defer speaking.Wait()
	speak := onListening(func() { speaking.Go(func() { mic.Play("../../audio-fixtures/words.wav") }) })
	var got turnlog.Summary
	printed := converseOnce(t, io.MultiWriter(speak, t.Output()), "live", "--barge-in=false")
	// On a loaded machine the next word may begin as the reply does.
	if err := json.Unmarshal(printed, &got); err != nil || got.Valid()+got.Paths["cascade"].Reasons["interrupted"] != 1 {
		t.Errorf("%v in %s", err, printed)
	}
}
