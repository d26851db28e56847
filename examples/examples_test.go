package examples_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"captions/internal/engine/assets"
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

// Outside the module, nothing internal can be imported.
func TestExamplesRunFromAnotherModule(t *testing.T) {
	if testing.Short() {
		t.Skip("needs the real recognizer")
	}
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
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
			sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
			if err != nil {
				t.Fatal(err)
			}
			module := fmt.Appendf(nil, "module outside\nrequire captions v0.0.0\nreplace captions => %q\n", root)
			for file, content := range map[string][]byte{"go.mod": module, "go.sum": sums} {
				if err := os.WriteFile(filepath.Join(dir, file), content, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			command(t, dir, nil, "go", "build", "-mod=mod", "-o", "example")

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
