package assets

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fillHubCache lays the repository out as Hugging Face's client does, with stored as its weights.
func fillHubCache(t *testing.T, stored []byte) hubCache {
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	cache, revision := hubCacheOf(repository), strings.Repeat("a", 40)
	write := func(path string, data []byte) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	write(filepath.Join(string(cache), "refs", "main"), []byte(revision))
	for _, file := range []string{"config.json", "generation_config.json", tokenizerFile} {
		write(cache.path(revision, file), []byte("{}"))
	}
	blob := filepath.Join(string(cache), "blobs", fmt.Sprintf("%x", sha256.Sum256(weights)))
	write(blob, stored)
	if os.Symlink(blob, cache.path(revision, weightsFile)) != nil || cache.hash(revision, weightsFile) == "" {
		t.Skip("this system makes no links")
	}
	return cache
}

func TestTheHubsCacheNeedsNoNetwork(t *testing.T) {
	newHub(t, serveWeights).api.Close()
	fillHubCache(t, weights)
	wantWeights(t, Store{Dir: t.TempDir()})
}

func TestDamagedWeightsInTheHubsCacheAreDownloadedAndLeftAlone(t *testing.T) {
	h, cache := newHub(t, serveWeights), fillHubCache(t, weights[:10])
	wantWeights(t, Store{Dir: t.TempDir()})
	theirs, _ := os.ReadFile(cache.path(strings.Repeat("a", 40), weightsFile))
	if len(h.ranges) != 1 || !bytes.Equal(theirs, weights[:10]) {
		t.Errorf("%d downloads, and the hub's copy has %d bytes", len(h.ranges), len(theirs))
	}
}

func TestAPinnedFileMayComeFromAnotherRevision(t *testing.T) {
	cache, target := fillHubCache(t, weights), filepath.Join(t.TempDir(), "copy")
	other := strings.Repeat("b", 40)
	if cache.copy(other, weightsFile, "", target) || cache.copy(other, weightsFile, strings.Repeat("0", 64), target) {
		t.Error("a file was taken without its hash")
	}
	if !cache.copy(other, weightsFile, fmt.Sprintf("%x", sha256.Sum256(weights)), target) || !exists(target) {
		t.Error("the right file was not taken")
	}
}

func TestOfflineMeansNoRequest(t *testing.T) {
	newHub(t, serveWeights)
	t.Setenv("HF_HUB_OFFLINE", "True")
	wantFailure(t, Store{Dir: t.TempDir()}, "HF_HUB_OFFLINE is set")
	fillHubCache(t, weights[:10])
	wantFailure(t, Store{Dir: t.TempDir()}, "HF_HUB_OFFLINE is set")
}

func TestALoginsTokenServesAllButThePublicModels(t *testing.T) {
	newHub(t, serveWeights)
	t.Setenv("HF_TOKEN", "")
	t.Setenv("HF_HOME", t.TempDir())
	if err := os.WriteFile(filepath.Join(hubHome(), "token"), []byte(token+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantWeights(t, Store{Dir: t.TempDir()})
	if got := hubToken("openai/whisper-base"); got != "" {
		t.Errorf("a public model is asked for with %q", got)
	}
}
