package assets

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	repository = "someone/whisper"
	token      = "hf_secret"
)

var weights = bytes.Repeat([]byte("weights!"), 1<<18)

// A hub serves one repository, and its weights from a second host.
type hub struct {
	api *httptest.Server

	mu      sync.Mutex
	ranges  []string // of each request for the weights
	leaked  bool
	deliver func(w http.ResponseWriter, r *http.Request)
}

func serveWeights(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(weights))
}

func newHub(t *testing.T, deliver http.HandlerFunc) *hub {
	h := &hub{deliver: deliver}
	cdn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.ranges = append(h.ranges, r.Header.Get("Range"))
		h.leaked = h.leaked || r.Header.Get("Authorization") != ""
		h.deliver(w, r)
	}))
	h.api = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(commitHeader, strings.Repeat("a", 40))
		switch file := path.Base(r.URL.Path); {
		case r.Header.Get("Authorization") != "Bearer "+token:
			w.WriteHeader(http.StatusUnauthorized)
		case file == weightsFile:
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(weights)))
			http.Redirect(w, r, cdn.URL, http.StatusFound)
		case file == vocabFile:
			http.NotFound(w, r)
		default:
			fmt.Fprint(w, "{}")
		}
	}))
	t.Cleanup(cdn.Close)
	t.Cleanup(h.api.Close)
	t.Setenv("HF_ENDPOINT", h.api.URL+"/")
	t.Setenv("HF_TOKEN", token)
	return h
}

func wantWeights(t *testing.T, s Store) {
	t.Helper()
	c, err := s.Checkpoint(t.Context(), repository)
	if err != nil {
		t.Error(err)
	} else if got, err := os.ReadFile(filepath.Join(c.Dir, weightsFile)); !bytes.Equal(got, weights) {
		t.Errorf("the weights have %d bytes, %v", len(got), err)
	}
}

func wantFailure(t *testing.T, s Store, text string) {
	t.Helper()
	if _, err := s.Checkpoint(t.Context(), repository); err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), token) {
		t.Errorf("err = %v, want %q in it and no token", err, text)
	}
	if _, err := (Store{Dir: s.Dir, LookOnly: true}).Checkpoint(t.Context(), repository); !errors.Is(err, ErrMissing) {
		t.Errorf("after a failure, a look gives %v", err)
	}
}

func TestFetchesOnceAndThenWorksOffline(t *testing.T) {
	h, s := newHub(t, serveWeights), Store{Dir: t.TempDir()}
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() { wantWeights(t, s) })
	}
	wg.Wait()
	h.api.Close()
	wantWeights(t, s)
	if len(h.ranges) != 1 || h.leaked {
		t.Errorf("%d downloads; token sent to the second host: %v", len(h.ranges), h.leaked)
	}
}

func TestABrokenDownloadResumes(t *testing.T) {
	for name, second := range map[string]http.HandlerFunc{
		"ranges":    serveWeights,
		"no ranges": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(weights) },
	} {
		h := newHub(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Range") != "" {
				second(w, r)
				return
			}
			w.Header().Set("Content-Length", fmt.Sprint(len(weights)))
			_, _ = w.Write(weights[:100000])
		})
		var progress bytes.Buffer
		wantWeights(t, Store{Dir: t.TempDir(), Progress: &progress})
		if !slices.Equal(h.ranges, []string{"", "bytes=100000-"}) || !strings.Contains(progress.String(), "whisper/model.safetensors") {
			t.Errorf("%s: asked for %q, showing %q", name, h.ranges, progress.String())
		}
	}
}

func TestADamagedDownloadIsDiscarded(t *testing.T) {
	damaged := true
	newHub(t, func(w http.ResponseWriter, r *http.Request) {
		if damaged {
			damaged = false
			fmt.Fprint(w, "<html>Sign in to this network</html>")
			return
		}
		serveWeights(w, r)
	})
	s := Store{Dir: t.TempDir()}
	wantFailure(t, s, "arrived damaged")
	wantWeights(t, s)
}

func TestRefusalsAndBeingOfflineNameARemedy(t *testing.T) {
	h := newHub(t, serveWeights)
	t.Setenv("HF_TOKEN", token+"_expired")
	wantFailure(t, Store{Dir: t.TempDir()}, "401 Unauthorized; check the name")
	if testing.Short() {
		return // an absent server is waited for
	}
	h.api.Close()
	wantFailure(t, Store{Dir: t.TempDir()}, "when online")
}

func TestAFileBesideTheExecutableComesFirst(t *testing.T) {
	executable, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	beside := filepath.Join(filepath.Dir(executable), path.Base(vadWheel.member))
	if err := os.WriteFile(beside, []byte("bundled"), 0o644); err != nil {
		t.Fatal(err)
	}
	defer os.Remove(beside)
	file, err := Store{Executable: executable, Dir: t.TempDir(), LookOnly: true}.VAD(t.Context())
	if got, _ := os.ReadFile(file); string(got) != "bundled" {
		t.Errorf("VAD = %q, %v", file, err)
	}
}
