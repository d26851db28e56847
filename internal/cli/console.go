package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"
	"golang.org/x/term"

	"captions/internal/plain"
)

// consoleBacklog is the bytes that may wait for a console that nobody reads.
const consoleBacklog = 1 << 20

// A console is stderr, shared between the log and whatever is being redrawn.
type console struct {
	out io.Writer
	// above, if set, moves a live view out of the way of a write.
	above   atomic.Pointer[func(print func())]
	writing sync.Mutex

	mu       sync.Mutex
	detached bool
	waiting  []byte
	dropped  int // lines that came after waiting
	// drained is closed when nothing waits any more, and is then nil.
	drained chan struct{}
}

func (c *console) Write(p []byte) (int, error) {
	if c.enqueue(p) {
		return len(p), nil
	}
	return c.print(p)
}

func (c *console) print(p []byte) (n int, err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if above := c.above.Load(); above != nil && *above != nil {
		(*above)(func() { n, err = c.out.Write(p) })
		return n, err
	}
	return c.out.Write(p)
}

func (c *console) share(above func(print func())) { c.above.Store(&above) }

// detach makes writes return at once, so that a blocked stderr holds up no one who logs.
func (c *console) detach() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.detached = true
}

// attach undoes detach, and waits until all is written.
func (c *console) attach() {
	c.mu.Lock()
	drained := c.drained
	c.detached = false
	c.mu.Unlock()
	if drained != nil {
		<-drained
	}
}

func (c *console) enqueue(p []byte) (taken bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !c.detached && c.drained == nil:
		return false
	case len(c.waiting) >= consoleBacklog:
		c.dropped += bytes.Count(p, []byte("\n"))
	default:
		c.waiting = append(c.waiting, p...)
	}
	if c.drained == nil {
		c.drained = make(chan struct{})
		go func() {
			for text := c.dequeue(); len(text) > 0; text = c.dequeue() {
				_, _ = c.print(text) // there is nowhere left to complain
			}
		}()
	}
	return true
}

func (c *console) dequeue() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := c.waiting
	if c.dropped > 0 {
		text = fmt.Appendf(text, "captions: %d lines of the log were dropped, because stderr was not being read\n", c.dropped)
	}
	c.waiting, c.dropped = nil, 0
	if len(text) == 0 {
		close(c.drained)
		c.drained = nil
	}
	return text
}

func newLogger(c *console, levelName string) zerolog.Logger {
	level, _ := zerolog.ParseLevel(levelName) // the settings allow only real levels
	writer := zerolog.ConsoleWriter{
		Out: c, TimeFormat: "15:04:05", NoColor: !isTerminal(c.out) || os.Getenv("NO_COLOR") != "",
		// A message may quote a server.
		FormatMessage: func(message any) string { return plain.Line(fmt.Sprint(message)) },
	}
	return zerolog.New(writer).Level(level).With().Timestamp().Logger()
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" && acceptEscapes(f)
}

// columns returns the width of a terminal.
func columns(w io.Writer) int {
	if f, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return 80
}

// printJSON writes one indented document to stdout.
func printJSON[T any](w io.Writer, document T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}
