package assets

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// newIndex serves one wheel from a private index, whose page links to it by href.
func newIndex(t *testing.T, href string) wheel {
	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	err := files.AddFS(fstest.MapFS{"pkg/data/vad.onnx": {Data: []byte("model")}, "pkg/LICENSE": {Data: []byte("free")}})
	if err != nil || files.Close() != nil {
		t.Fatal(err)
	}
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != "secret":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/simple/a-b/":
			fmt.Fprintf(w, `<a href="/a_b-0.9-py3-none-any.whl">old</a><A HREF='%s#sha256=0'>new</A>`,
				strings.Replace(href, "HOST", r.Host, 1))
		case r.URL.Path == "/files/a_b-1.0-py3-none-any.whl":
			_, _ = w.Write(archive.Bytes())
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(index.Close)
	t.Setenv("PIP_INDEX_URL", strings.Replace(index.URL, "//", "//user:secret@", 1)+"/simple/")
	t.Setenv("PATH", "")
	return wheel{
		project: "a-b", version: "1.0", tags: "py3-none-any", sha256: fmt.Sprintf("%x", sha256.Sum256(archive.Bytes())),
		member: "pkg/data/vad.onnx", licences: []string{"pkg/LICENSE"},
	}
}

func TestAWheelComesFromTheIndex(t *testing.T) {
	for _, folder := range []string{"../../files/", "/files/", "http://HOST/files/"} {
		w := newIndex(t, folder+"a_b-1.0-py3-none-any.whl")
		file, err := Store{Dir: t.TempDir()}.unpacked(t.Context(), w)
		got, _ := os.ReadFile(file)
		left, _ := filepath.Glob(filepath.Join(filepath.Dir(file), "*.part"))
		if err != nil || string(got) != "model" || !exists(filepath.Join(filepath.Dir(file), "LICENSE")) || len(left) > 0 {
			t.Errorf("%s: unpacked %q and left %q, %v", folder, got, left, err)
		}
	}
}

func TestAWrongWheelIsRefusedWithoutShowingThePassword(t *testing.T) {
	for want, change := range map[string]func(*wheel){
		"arrived damaged":       func(w *wheel) { w.sha256 = strings.Repeat("0", 64) },
		"does not list a_b-2.0": func(w *wheel) { w.version = "2.0" },
		"404 Not Found":         func(w *wheel) { w.project = "other" },
	} {
		w := newIndex(t, "/files/a_b-1.0-py3-none-any.whl")
		change(&w)
		_, err := Store{Dir: t.TempDir()}.unpacked(t.Context(), w)
		said := fmt.Sprint(err)
		if !strings.Contains(said, want) || !strings.Contains(said, "PIP_INDEX_URL") || strings.Contains(said, "secret") {
			t.Errorf("got %q, want %q", said, want)
		}
	}
}
