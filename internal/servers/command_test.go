package servers

import (
	"slices"
	"testing"
)

func TestSplitCommand(t *testing.T) {
	for _, c := range []struct {
		goos, line string
		want       []string
	}{
		{"linux", `my\ server 'a\b'`, []string{"my server", `a\b`}},
		{"windows", `C:\tools\captions.exe serve \\nas\models\`, []string{`C:\tools\captions.exe`, "serve", `\\nas\models\`}},
		{"windows", `"C:\Program Files (x86)\a\" 'b\ c'`, []string{`C:\Program Files (x86)\a\`, `b\ c`}},
	} {
		if got, err := splitCommand(c.line, c.goos); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s on %s: %q, %v", c.line, c.goos, got, err)
		}
	}
}
