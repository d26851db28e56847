package subtitle

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFileThatAPlayerHoldsOpenIsReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "talk.srt")
	if err := replaceFile(path, []byte("the old text"), true); err != nil {
		t.Fatal(err)
	}
	player, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer player.Close()
	if err := replaceFile(path, []byte("new"), true); err != nil {
		t.Fatal(err)
	}
	files, _ := os.ReadDir(filepath.Dir(path))
	if got, err := os.ReadFile(path); string(got) != "new" || len(files) != 1 {
		t.Errorf("%q, %v, among %v", got, err, files)
	}
}
