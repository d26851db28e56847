package subtitle

import (
	"errors"
	"strings"

	"captions/ledger"
)

// Current keeps the lines that are on screen in a file, which it replaces
// atomically: a reader such as OBS never sees half a change.
type Current struct {
	path, track string
	warn        func(string)
	// release is nil until the path is taken.
	release func()
	// text is nil before the first write.
	text *string
}

// NewCurrent checks that path can be replaced. A file too large to be left from
// an earlier run is renamed when the run starts, and one that another run is
// writing is left to that run; warn is told of either.
func NewCurrent(path, track string, warn func(string)) (*Current, error) {
	path, special, err := checkPath(path)
	if special {
		err = errors.New("it is a device or a pipe, which cannot be replaced")
	}
	if err != nil {
		return nil, err
	}
	return &Current{path: path, track: track, warn: warn}, nil
}

// Show implements Output.
func (c *Current) Show(u *Update) error {
	if c.release == nil {
		const bytesPerColumn = 3
		name, release, err := takePath(c.path, u.Layout.Lines*((u.Layout.Columns+1)*bytesPerColumn+1), c.warn)
		if err != nil {
			return err
		}
		c.path, c.release = name, release
	}
	if u.Event.Type == ledger.TypeEnd {
		defer c.release()
	}
	var lines []string
	all := u.LinesOf(c.track)
	for _, line := range all[max(0, len(all)-u.Layout.Lines):] {
		if line.Text != "" {
			lines = append(lines, directed(line.Text, line.RTL))
		}
	}
	text := strings.Join(lines, "\n")
	if c.text != nil && text == *c.text {
		return nil
	}
	if err := replaceFile(c.path, []byte(text), false); err != nil {
		return err
	}
	c.text = &text
	return nil
}
