package assets

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"captions/internal/engine/model"
)

// serveShards is a hub with two shards, of which the second is named second and arrives as sent.
func serveShards(t *testing.T, second, sent string) *httptest.Server {
	files := map[string]string{
		"config.json": "{}", "generation_config.json": "{}", vocabFile: "{}",
		"1.safetensors": "one", "2.safetensors": sent,
		model.ShardIndex: fmt.Sprintf(`{"weight_map": {"a": "1.safetensors", "b": %q, "c": "1.safetensors"}}`, second),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Base(r.URL.Path)
		content, found := files[name]
		if !found {
			http.NotFound(w, r)
			return
		}
		w.Header().Set(commitHeader, strings.Repeat("a", 40))
		if name == "2.safetensors" {
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte("two"))))
		}
		fmt.Fprint(w, content)
	}))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL)
	return server
}

func TestShardsAreFetchedAndServeAsAFolder(t *testing.T) {
	hub, s := serveShards(t, "2.safetensors", "two"), Store{Dir: t.TempDir()}
	c, err := s.Checkpoint(t.Context(), repository)
	if got, _ := os.ReadFile(filepath.Join(c.Dir, "2.safetensors")); err != nil || string(got) != "two" {
		t.Fatalf("got %q, %v", got, err)
	}
	hub.Close()
	for _, name := range []string{repository, c.Dir} {
		if _, err := s.Checkpoint(t.Context(), name); err != nil {
			t.Error(err)
		}
	}
	if err := os.Remove(filepath.Join(c.Dir, "1.safetensors")); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Checkpoint(t.Context(), c.Dir); err == nil || !strings.Contains(err.Error(), "1.safetensors") {
		t.Errorf("a folder that lacks a shard gave %v", err)
	}
}

func TestBadShardsAreRefused(t *testing.T) {
	for _, c := range []struct{ second, sent, want string }{
		{"2.safetensors", "tw", "arrived damaged"},
		{"../2.safetensors", "two", "files beside it"},
	} {
		serveShards(t, c.second, c.sent)
		_, err := Store{Dir: t.TempDir()}.Checkpoint(t.Context(), repository)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
