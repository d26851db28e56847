package asr

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"captions/transport"
)

const maxDumpLine = 4 << 10

var (
	// dumping keeps whole the lines of sessions that overlap.
	dumping   sync.Mutex
	base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{120,}=*`)
)

// A quoter quotes a session's traffic without its keys.
type quoter struct {
	out   io.Writer
	scrub func(string) string
}

// excerpt returns the start of text, fit for a terminal. Keys go before the
// text is cut, so that no half of one is left.
func (q quoter) excerpt(text string, limit int) string {
	var safe strings.Builder
	for _, r := range clip(q.scrub(text), limit) {
		if strconv.IsPrint(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

func (q quoter) quote(m transport.Message) string {
	if m.Binary {
		return fmt.Sprintf("[%d bytes]", len(m.Data))
	}
	return q.excerpt(string(m.Data), maxRemark)
}

// frame dumps a message. direction is ">" for sent and "<" for received.
func (q quoter) frame(at time.Time, direction string, m transport.Message) {
	switch {
	case q.out == nil:
	case m.Binary:
		q.line(at, direction, q.quote(m))
	default:
		q.line(at, direction, base64Run.ReplaceAllStringFunc(q.scrub(string(m.Data)), func(run string) string {
			return fmt.Sprintf("[%d base64 characters]", len(run))
		}))
	}
}

func (q quoter) line(at time.Time, direction, text string) {
	if q.out == nil {
		return
	}
	dumping.Lock()
	defer dumping.Unlock()
	fmt.Fprintf(q.out, "%s %s %s\n", at.Format("15:04:05.000"), direction, q.excerpt(text, maxDumpLine))
}

// clean returns err without keys in its text.
func (q quoter) clean(err error) error {
	if err == nil {
		return nil
	}
	return scrubbed{q.excerpt(err.Error(), 2*maxRemark), err}
}
