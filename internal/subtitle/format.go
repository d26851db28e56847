package subtitle

import (
	"fmt"
	"io"
	"strings"
	"time"

	"captions/ledger"
)

// The formats of a subtitle file. Text is the bare transcript, an utterance a line.
const (
	SRT  = "srt"
	VTT  = "vtt"
	Text = "txt"
)

var (
	vttEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// SRT has no escapes, and players obey HTML tags and ASS codes in it. These look alike, at the same width.
	srtEscaper = strings.NewReplacer("<", "‹", ">", "›", "{", "❴", "}", "❵", `\`, "⧵")
)

// A document renders utterances in one format, piece by piece.
type document struct {
	format string
	track  track
	// count is the number of settled cues.
	count int
}

func newDocument(format string, layout Layout) *document {
	return &document{format: format, track: track{layout: layout, whole: format == Text}}
}

func (d *document) header() []byte {
	if d.format == VTT {
		return []byte("WEBVTT\n\n")
	}
	return nil
}

// add appends to out what the next utterance settles.
func (d *document) add(out []byte, u *ledger.Utterance) []byte {
	settled := d.shifted(d.track.add(u))
	out = d.render(out, settled)
	d.count += len(settled)
	return out
}

// tail appends to out the rest of the document, which later utterances may change.
func (d *document) tail(out []byte) []byte { return d.render(out, d.shifted(d.track.pending())) }

// shifted moves cues by the layout's offset, and leaves out those that end before a video would start.
func (d *document) shifted(cues []cue) []cue {
	if d.format == Text {
		return cues
	}
	var kept []cue
	for _, c := range cues {
		offset := d.track.layout.Offset.Round(time.Millisecond)
		c.span = span{max(0, c.start+offset), c.end + offset}
		if c.end > 0 {
			kept = append(kept, c)
		}
	}
	return kept
}

func (d *document) render(out []byte, cues []cue) []byte {
	for i, c := range cues {
		text := strings.Join(c.lines, "\n")
		switch d.format {
		case SRT:
			out = fmt.Appendf(
				out,
				"%d\n%s --> %s\n%s\n\n",
				d.count+i+1,
				timestamp(c.start, ','),
				timestamp(c.end, ','),
				srtEscaper.Replace(text),
			)
		case VTT:
			out = fmt.Appendf(
				out,
				"%s --> %s\n%s\n\n",
				timestamp(c.start, '.'),
				timestamp(c.end, '.'),
				vttEscaper.Replace(text),
			)
		default:
			out = fmt.Appendln(out, text)
		}
	}
	return out
}

func timestamp(d time.Duration, point rune) string {
	ms := d.Milliseconds()
	return fmt.Sprintf("%02d:%02d:%02d%c%03d", ms/3_600_000, ms/60_000%60, ms/1000%60, point, ms%1000)
}

// Export writes a run's subtitles as SRT, VTT or Text. With the run's own layout they are just as the run wrote them.
func Export(w io.Writer, format string, run *ledger.Run, layout Layout) error {
	if format != SRT && format != VTT && format != Text {
		return fmt.Errorf("%q is no subtitle format; use srt, vtt or txt", format)
	}
	d := newDocument(format, layout)
	out := d.header()
	for i := range run.Utterances {
		out = d.add(out, &run.Utterances[i])
	}
	_, err := w.Write(d.tail(out))
	return err
}
