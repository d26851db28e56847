package sweep

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	fixtures "captions/audio-fixtures"
	"captions/experiments"
)

func TestACutKeepsTheWordsThatItPlays(t *testing.T) {
	wav, err := fixtures.FS.ReadFile("a.wav")
	if err != nil {
		t.Fatal(err)
	}
	const table = "start_s\tend_s\tword\n0.5\t1.1\tgood\n1.1\t1.6\tmorning\n3\t3.5\t你好\n3.8\t4.4\tsit\n5\t6\tdown\n"
	const words = "[{100ms 600ms morning} {2s 2.5s 你好}]"
	for _, c := range []struct{ transcript, table, want string }{
		{"Good morning!\n你好。Sit down.", table, `["morning" "你 好"] false ` + words},
		{"Hello all.\nSit down.", table, `["morning 你 好"] true ` + words},
		{"", table, `["morning 你 好"] true ` + words},
		{"Good morning!", "", `[] false []`},
	} {
		dir := t.TempDir()
		for name, content := range map[string]string{"s.wav": string(wav), "s.txt": c.transcript, "s.words.tsv": c.table} {
			if content == "" {
				continue
			}
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		p := planOf(t, "")
		p.Record.Playback = experiments.Playback{From: time.Second, To: 4 * time.Second}
		if err := p.LoadFixtures(dir); err != nil {
			t.Fatal(err)
		}
		f := p.Record.Fixtures[0]
		if got := fmt.Sprintf("%q %v %v", f.Transcript, f.NoLines, f.Words); got != c.want || (f.Transcript == nil) != (c.table == "") {
			t.Errorf("%q:\ngot  %s\nwant %s", c.transcript, got, c.want)
		}
	}
}
