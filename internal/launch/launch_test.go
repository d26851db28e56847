package launch

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"captions/asr"
	"captions/capture"
	"captions/internal/settings"
	"captions/ledger"
)

func with(t *testing.T, pairs ...string) settings.Set {
	t.Helper()
	set := settings.Default()
	for pair := range slices.Chunk(pairs, 2) {
		var err error
		if set, err = set.With(pair[0], pair[1]); err != nil {
			t.Fatal(err)
		}
	}
	return set
}

func TestHeaderShowsWhatAServerChangesOrLacks(t *testing.T) {
	var log bytes.Buffer
	l := &Launcher{Log: zerolog.New(&log)}
	set := with(t, "server", "ws://127.0.0.1:1/?token=hunter2", "dialect", "assemblyai", "speech-pad", "96ms", "chunk", "10ms")
	server, err := l.Server(t.Context(), set, 0)
	if err != nil {
		t.Fatal(err)
	}
	source := capture.Info{Kind: "file", Format: capture.Format{Rate: 16000, Channels: 1}, Blocksize: 320}
	h := l.Describe(&Job{Settings: set}, Conditions{Source: source, Server: server, Chunk: ChunkLength(set.Chunk, source, server)})
	if h.Settings["chunk"].Requested != "10ms" || h.Effective("chunk") != "50ms" || h.Settings["speech-pad"].Effective != nil {
		t.Errorf("%+v", h.Settings)
	}
	for _, warning := range []string{"--chunk 10ms is 50ms with this server", "--speech-pad has no effect with this server"} {
		if !strings.Contains(log.String(), warning) {
			t.Errorf("no %q in %s", warning, &log)
		}
	}
	if err := ledger.Write(&log, ledger.Event{Header: &h}); err != nil || strings.Contains(log.String(), "hunter2") {
		t.Errorf("%v: %s", err, &log)
	}
}

func TestChunksFitEveryServer(t *testing.T) {
	const ms = time.Millisecond
	limited := &Server{}
	limited.Dialect = asr.Dialect{MinChunk: 50 * ms, MaxChunk: 250 * ms}
	for _, test := range []struct {
		frames          int
		requested, want time.Duration
	}{{320, 0, 60 * ms}, {1600, 0, 0}, {8000, 0, 250 * ms}, {0, 0, 50 * ms}, {320, time.Second, 250 * ms}, {320, 100 * ms, 100 * ms}} {
		source := capture.Info{Format: capture.Format{Rate: 16000}, Blocksize: test.frames}
		if got := ChunkLength(test.requested, source, &Server{}, limited); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestEachKeyGoesOnlyToItsOwnServer(t *testing.T) {
	t.Setenv("CAPTIONS_KEY", "")
	t.Setenv("OPENAI_API_KEY", "vendor")
	keyFor := func(variable, address string) string {
		server, err := new(Launcher).configure(with(t, "server", address), 0, variable) // it connects to nothing
		if err != nil {
			t.Fatal(err)
		}
		return server.Options.Key
	}
	if own, other := keyFor("CAPTIONS_KEY", "wss://api.openai.com"), keyFor("CAPTIONS_KEY", "ws://127.0.0.1:1"); own != "vendor" || other != "" {
		t.Errorf("the vendor's host got %q, another %q", own, other)
	}
	t.Setenv("CAPTIONS_KEY", "primary\n")
	if primary, fallback := keyFor("CAPTIONS_KEY", "ws://127.0.0.1:1"), keyFor("", "ws://127.0.0.1:2"); primary != "primary" || fallback != "" {
		t.Errorf("the primary got %q, the fallback %q", primary, fallback)
	}
}

func TestLocaleChoosesTheChineseScript(t *testing.T) {
	for _, test := range [][3]string{
		{"zh_TW.UTF-8", "auto", "auto-Hant"}, {"zh_HK", "zh", "zh-Hant"}, {"zh_TW.UTF-8", "zh-Hans", "zh-Hans"}, {"zh_CN.UTF-8", "zh", "zh"}, {"C", "auto", "auto"},
	} {
		t.Setenv("LC_ALL", test[0])
		if got := withScript(test[1]); got != test[2] {
			t.Errorf("%v: got %s", test, got)
		}
	}
}

func TestFullDiskWarnsOnce(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no /dev/full")
	}
	var log bytes.Buffer
	k := &Keeper{log: zerolog.New(&log), file: full}
	for range 3 {
		k.Add(ledger.Event{Type: ledger.TypeEnd})
	}
	if k.Close(); strings.Count(log.String(), "\n") != 1 || !strings.Contains(log.String(), "no space left") {
		t.Error(&log)
	}
}
