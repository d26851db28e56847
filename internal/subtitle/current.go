package subtitle

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"captions/ledger"
)

// Current keeps the lines that are on screen in a file, which it replaces
// atomically: a reader such as OBS never sees half a change.
type Current struct {
	path string
	warn func(string)
	// release is nil until the path is taken.
	release func()
	// text is nil before the first write.
	text *string
}

// NewCurrent checks that path can be replaced. A file too large to be left from
// an earlier run is renamed when the run starts, and one that another run is
// writing is left to that run; warn is told of either.
func NewCurrent(path string, warn func(string)) (*Current, error) {
	path, special, err := checkPath(path)
	if special {
		err = errors.New("it is a device or a pipe, which cannot be replaced")
	}
	if err != nil {
		return nil, err
	}
	return &Current{path: path, warn: warn}, nil
}

// Show implements Output.
func (c *Current) Show(u *Update) error {
	if c.release == nil {
		const bytesPerColumn = 3
		name, release, err := takePath(c.path, u.Layout.Lines*(u.Layout.Columns*bytesPerColumn+1), c.warn)
		if err != nil {
			return err
		}
		c.path, c.release = name, release
	}
	if u.Event.Type == ledger.TypeEnd {
		defer c.release()
	}
	var lines []string
	for _, line := range u.Lines[max(0, len(u.Lines)-u.Layout.Lines):] {
		if line.Text != "" {
			lines = append(lines, line.Text)
		}
	}
	text := strings.Join(lines, "\n")
	if c.text != nil && text == *c.text {
		return nil
	}
	draft := filepath.Join(filepath.Dir(c.path), fmt.Sprintf(".%s.%d", filepath.Base(c.path), os.Getpid()))
	err := os.WriteFile(draft, []byte(text), 0o666)
	if err == nil {
		err = os.Rename(draft, c.path)
	}
	if err != nil {
		os.Remove(draft)
		return err
	}
	c.text = &text
	return nil
}
