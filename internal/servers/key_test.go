package servers

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAKeyFileHoldsOnlyTheKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	for text, want := range map[string]string{
		"\ufeffsesame==\r\n": "", `"sesame"`: "quotes", "'sesame'\n": "quotes", "“sesame”": "quotes",
		"API_KEY=sesame": "NAME=", `export KEY="sesame"`: "NAME=", "key = sesame": "NAME=", "Bearer sesame": "nothing else",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		key, err := ReadKey(path)
		if want == "" && key != "sesame==" {
			t.Errorf("%q gives %q, %v", text, key, err)
		}
		if want != "" && (err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame")) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestAKeyInPlaceOfItsFileIsNeitherEchoedNorStored(t *testing.T) {
	for _, key := range []string{"sk-sesame", "a/b+sesame==", "eyJ.sesame.Xy9", strings.Repeat("sesame", 99)} {
		if _, err := ReadKey(key); err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s gives %v", key, err)
		}
		for _, name := range []string{"key-file", "realtime-key-file", "chat-key-file", "tts-key-file"} {
			if got := with(t, name, key).Public(name); got != "(hidden)" {
				t.Errorf("--%s is stored as %s", name, got)
			}
		}
	}
	if _, err := ReadKey("misspelt.key"); err == nil || !strings.Contains(err.Error(), "misspelt.key") {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestServersThatDifferOnlyInAHiddenValueAreTwo(t *testing.T) {
	chosen, err := Choose(with(t, "server", "ws://localhost/?room=a", "fallback", "ws://localhost/?room=b"))
	if err != nil || chosen[1].Name != chosen[0].Name+" (fallback)" {
		t.Errorf("got %v, %v", chosen, err)
	}
	if _, err := Choose(with(t, "server", "ws://localhost/?room=a", "fallback", "ws://localhost/?room=a")); err == nil {
		t.Error("a server is its own fallback")
	}
}
