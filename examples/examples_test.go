package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"captions/internal/engine/assets"
	"captions/internal/testcache"
)

func command(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v", args, err)
	}
	return string(out)
}

// writeModule makes dir a module that uses root's, with the same requirements so that nothing is fetched.
func writeModule(t *testing.T, dir, root string) {
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(root, name))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), content, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	command(t, dir, nil, "go", "mod", "edit", "-module=outside", "-require=captions@v0.0.0", "-replace=captions="+root)
}

// Outside the module, nothing internal can be imported.
func TestExamplesRunFromAnotherModule(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the real recognizer")
	}
	t.Setenv("CAPTIONS_TIMING", os.DevNull) // so that --preset auto is balanced on every machine
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	testcache.Watch(t, root)
	cache, err := assets.DefaultDir()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"embed", "dialect"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(name)); err != nil {
				t.Fatal(err)
			}
			writeModule(t, dir, root)
			command(t, dir, nil, "go", "build", "-o", "example")

			env := []string{"CAPTIONS_CACHE=" + cache, "HOME=" + dir, "XDG_DATA_HOME=" + dir}
			out := command(t, dir, env, filepath.Join(dir, "example"), filepath.Join(root, "audio-fixtures", "a.wav"))
			for _, phrase := range []string{"morning train", "open the window", "after lunch"} {
				if strings.Count(strings.ToLower(out), phrase) != 1 {
					t.Errorf("want %q once in:\n%s", phrase, out)
				}
			}
		})
	}
}
