package assets

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func wantDamaged(t *testing.T, err error, path string) {
	t.Helper()
	if !Damaged(err) || !strings.HasPrefix(err.Error(), path+" is damaged") ||
		!strings.Contains(err.Error(), "captions setup") {
		t.Errorf("got %v, want %s named", err, path)
	}
}

func zero(path string) error {
	return os.WriteFile(path, append(make([]byte, 100), weights[100:]...), 0o644)
}

func TestDamagedWeightsAreNamedAndReplaced(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"zeroed": func(path string) error {
			return errors.Join(zero(path), os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
		},
		"cut":                  func(path string) error { return os.Truncate(path, 100) },
		"zeroed, with no sums": func(path string) error { return errors.Join(zero(path), os.Remove(path+".sums")) },
	} {
		t.Run(name, func(t *testing.T) {
			h, s := newHub(t, serveWeights), Store{Dir: t.TempDir()}
			c, err := s.Checkpoint(t.Context(), repository)
			path := filepath.Join(c.Dir, weightsFile)
			if err = errors.Join(err, damage(path)); err != nil {
				t.Fatal(err)
			}
			_, err = s.Checkpoint(t.Context(), repository)
			wantDamaged(t, err, path)
			var said bytes.Buffer
			wantWeights(t, Store{Dir: s.Dir, Repair: true, Progress: &said})
			wantWeights(t, s)
			if len(h.ranges) != 2 || !strings.Contains(said.String(), path) {
				t.Errorf("%d downloads, saying %q", len(h.ranges), &said)
			}
		})
	}
}

func TestAQuickCheckTrustsWeightsUntilAThoroughOneFails(t *testing.T) {
	newHub(t, serveWeights)
	s := Store{Dir: t.TempDir()}
	c, _ := s.Checkpoint(t.Context(), repository)
	path, copied := filepath.Join(c.Dir, weightsFile), time.Unix(1, 0)
	if err := os.Chtimes(path, copied, copied); err != nil {
		t.Fatal(err)
	}
	wantWeights(t, s) // a new time alone is no damage

	if err := errors.Join(zero(path), os.Chtimes(path, copied, copied)); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Checkpoint(t.Context(), repository); err != nil {
		t.Errorf("a quick check read the weights: %v", err)
	}
	for _, scrutiny := range []Scrutiny{Thorough, Quick} {
		_, err := Store{Dir: s.Dir, Scrutiny: scrutiny}.Checkpoint(t.Context(), repository)
		wantDamaged(t, err, path)
	}
}

func TestAFolderIsCheckedFileByFile(t *testing.T) {
	s, made := Store{Dir: t.TempDir()}, 0
	dir := filepath.Join(s.Dir, "graphs")
	graph := filepath.Join(dir, "encoder.onnx")
	create := func(partial string) error {
		made++
		return errors.Join(os.MkdirAll(partial, 0o755),
			os.WriteFile(filepath.Join(partial, "encoder.onnx"), weights, 0o644))
	}
	// Nothing vouches for a folder that has no sums, so it is made again, once.
	err := errors.Join(create(dir), s.Ensure(t.Context(), dir, create), s.Ensure(t.Context(), dir, create))
	if err != nil || made != 2 {
		t.Fatalf("made %d times, %v", made, err)
	}
	for _, damage := range []func(string) error{zero, os.Remove} {
		if err := damage(graph); err != nil {
			t.Fatal(err)
		}
		wantDamaged(t, s.Ensure(t.Context(), dir, create), graph)
		err := Store{Dir: s.Dir, Repair: true}.Ensure(t.Context(), dir, create)
		if got, _ := os.ReadFile(graph); err != nil || !bytes.Equal(got, weights) {
			t.Errorf("after a repair: %d bytes, %v", len(got), err)
		}
	}
}
