package servers

import (
	"slices"
	"testing"
	"time"

	"captions/asr"
	"captions/capture"
	"captions/settings"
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

func TestChunksFitEveryServer(t *testing.T) {
	const ms = time.Millisecond
	limited := &Recognizer{}
	limited.Dialect = asr.Dialect{MinChunk: 50 * ms, MaxChunk: 250 * ms}
	for _, test := range []struct {
		frames          int
		requested, want time.Duration
	}{{320, 0, 60 * ms}, {1600, 0, 0}, {8000, 0, 250 * ms}, {0, 0, 50 * ms}, {320, time.Second, 250 * ms}, {320, 100 * ms, 100 * ms}} {
		source := capture.Info{Format: capture.Format{Rate: 16000}, Blocksize: test.frames}
		if got := ChunkLength(test.requested, source, &Recognizer{}, limited); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestEachKeyGoesOnlyToItsOwnServer(t *testing.T) {
	t.Setenv("CAPTIONS_KEY", "")
	t.Setenv("OPENAI_API_KEY", "vendor")
	keyFor := func(variable, address string) string {
		server, err := configure(with(t, "server", address), variable) // it connects to nothing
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
