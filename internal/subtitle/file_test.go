package subtitle

import (
	"errors"
	"math/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"captions/ledger"
)

var (
	begin = &Update{Update: ledger.Update{Event: ledger.Event{Type: ledger.TypeHeader}}, Layout: standard}
	end   = &Update{Update: ledger.Update{Event: ledger.Event{Type: ledger.TypeEnd}}, Layout: standard}
)

func timed(u ledger.Utterance) *Update {
	return &Update{Update: ledger.Update{Timed: []ledger.Utterance{u}}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// disk is a file that cannot grow past its room.
type disk struct {
	data []byte
	room int
	// written counts bytes, and replaced the times that they were the whole file.
	written, replaced int
}

func (d *disk) WriteAt(p []byte, at int64) (int, error) {
	d.written += len(p)
	d.data = append(d.data, make([]byte, max(0, min(d.room, int(at)+len(p))-len(d.data)))...)
	if n := copy(d.data[at:], p); n < len(p) {
		return n, syscall.ENOSPC
	}
	return len(p), nil
}

func (d *disk) Truncate(size int64) error {
	d.data = d.data[:size]
	return nil
}

func (d *disk) replace(content []byte) error {
	if len(d.data)+len(content) > d.room {
		return syscall.ENOSPC
	}
	d.data, d.written, d.replaced = content, d.written+len(content), d.replaced+1
	return nil
}

func TestLiveOutputMatchesTheExportAfterEveryUtterance(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) bool {
		format := []string{SRT, VTT, Text}[r.Intn(3)]
		d, streamed := &disk{room: 1 << 20}, &strings.Builder{}
		show := func(outputs []*File, u *Update) { must(t, errors.Join(outputs[0].Show(u), outputs[1].Show(u))) }
		outputs := []*File{{format: format, file: d}, NewStream(streamed, format, "")}
		show(outputs, begin)
		talk, _ := randomTalk(r)
		talk = talk[:min(4, len(talk))]
		for i, u := range talk {
			if r.Intn(3) == 0 { // u reopens this one
				show(outputs, timed(said(u.Number, randomText(r, 30), u.Audio.Start, u.Audio.Start+300)))
			}
			if show(outputs, timed(u)); string(d.data) != export(t, format, talk[:i+1]...) {
				return false
			}
		}
		show(outputs, end)
		return streamed.String() == string(d.data)
	})
}

func TestFullDiskLeavesAValidFileAndLosesNothing(t *testing.T) {
	talk := []ledger.Utterance{said(0, "One.", 0, 300), said(1, "Two.", 500, 900), said(2, "Three.", 5000, 6000)}
	d := &disk{room: 60}
	f := &File{format: SRT, file: d}
	must(t, errors.Join(f.Show(begin), f.Show(timed(talk[0]))))
	if err := f.Show(timed(talk[1])); !errors.Is(err, syscall.ENOSPC) || f.Err() == nil || string(d.data) != export(t, SRT, talk[0]) {
		t.Errorf("on a full disk: %v, and the file is %q", err, d.data)
	}
	d.room = 1000
	if err := f.Show(timed(talk[2])); err != nil || f.Err() != nil || string(d.data) != export(t, SRT, talk...) {
		t.Errorf("with room again: %v, and the file is %q", err, d.data)
	}
}

func TestFFmpegReadsMarkupAsText(t *testing.T) {
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		t.Skip("ffmpeg is not on PATH")
	}
	for _, format := range []string{SRT, VTT} {
		path := filepath.Join(t.TempDir(), "talk."+format)
		f, err := NewFile(path, format, "", nil)
		must(t, err)
		must(t, f.Show(begin))
		for i, text := range []string{"<i>slanted</i> {\\an8}top", "00:00:01,000 --> 00:00:02,000", "42", "last"} {
			must(t, f.Show(timed(said(i, text, ledger.Millis(i*2000), ledger.Millis(i*2000+1000)))))
		}
		out, err := exec.Command("ffmpeg", "-v", "error", "-i", path, "-f", "ass", "-").CombinedOutput() // before the end, as after a kill
		must(t, errors.Join(err, f.Show(end)))
		if ass := string(out); strings.Count(ass, "Dialogue:") != 4 || !strings.Contains(ass, ",42") || strings.Contains(ass, `{\i1}`) || strings.Contains(ass, `,{\an8}`) || !strings.Contains(ass, "an8") {
			t.Errorf("%s reads as:\n%s", format, ass)
		}
	}
}

func TestCurrentIsReplacedAndSparesAnotherFile(t *testing.T) {
	path, notes := filepath.Join(t.TempDir(), "now.txt"), strings.Repeat("my notes\n", 100)
	must(t, os.WriteFile(path, []byte(notes), 0o644))
	var kept string
	c, err := NewCurrent(path, "", func(text string) { _, kept, _ = strings.Cut(text, "kept as ") })
	must(t, err)
	must(t, c.Show(&Update{Layout: standard, Lines: []Line{{Text: "one"}, {Text: "two"}, {Text: "three"}}}))
	if read(t, path) != "two\nthree" || read(t, kept) != notes {
		t.Errorf("the file holds %q, and the earlier one is at %q", read(t, path), kept)
	}
	must(t, os.Link(path, path+".held"))
	must(t, c.Show(end))
	if read(t, path) != "" || read(t, path+".held") != "two\nthree" {
		t.Errorf("the file holds %q, and an earlier reader sees %q", read(t, path), read(t, path+".held"))
	}
}

func TestTwoRunsWithOneNameWriteTwoFiles(t *testing.T) {
	for _, format := range []string{SRT, VTT, Text, "current"} {
		dir := t.TempDir()
		var warnings []string
		warn := func(text string) { warnings = append(warnings, text) }
		start := func() (o Output) {
			var err error
			if format == "current" {
				o, err = NewCurrent(filepath.Join(dir, "talk.x"), "", warn)
			} else {
				o, err = NewFile(filepath.Join(dir, "talk.x"), format, "", warn)
			}
			must(t, err)
			must(t, o.Show(begin))
			return o
		}
		first, second := start(), start()
		for text, o := range map[string]Output{"First.": first, "Second.": second} {
			last := *end
			last.Lines, last.Timed = []Line{{Text: text}}, []ledger.Utterance{said(0, text, 0, 300)}
			must(t, o.Show(&last))
		}
		one, two := read(t, filepath.Join(dir, "talk.x")), read(t, filepath.Join(dir, "talk.1.x"))
		if !strings.Contains(one, "First.") || !strings.Contains(two, "Second.") {
			t.Errorf("%s: the files hold %q and %q", format, one, two)
		}
		if len(warnings) != 1 || !strings.Contains(warnings[0], "another run is writing") {
			t.Errorf("%s: warnings %q", format, warnings)
		}
		if left, _ := os.ReadDir(dir); len(left) != 2 {
			t.Errorf("%s: the runs left %v", format, left)
		}
	}
}
