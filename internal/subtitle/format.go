package subtitle

import (
	"fmt"
	"io"
	"slices"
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

// render appends cues that follow the settled ones, and returns the count with them.
// Those that end before a video would start are left out.
func (d *document) render(out []byte, cues []cue) (_ []byte, count int) {
	count = d.state.count
	offset := d.layout.Offset.Round(time.Millisecond)
	for _, c := range cues {
		start, end, text := max(0, c.start+offset), c.end+offset, d.lines(&c)
		switch {
		case d.format == Text:
			out = fmt.Appendln(out, text)
		case end <= 0:
		case d.format == SRT:
			count++
			out = fmt.Appendf(out, "%d\n%s --> %s\n%s\n\n",
				count, timestamp(start, ','), timestamp(end, ','), srtEscaper.Replace(text))
		default:
			voice := ""
			if name := SpeakerName(d.names, c.said[0].speaker); name != "" {
				voice = "<v " + vttEscaper.Replace(name) + ">"
			}
			out = fmt.Appendf(out, "%s --> %s\n%s%s\n\n",
				timestamp(start, '.'), timestamp(end, '.'), voice, vttEscaper.Replace(text))
		}
	}
	return out, count
}

// lines returns the text of a cue, each line with its direction.
func (d *document) lines(c *cue) string {
	var lines []string
	rtl := RightToLeft(c.said[0].utterance.Language, c.text())
	for _, line := range c.lines {
		if rtl && d.format == SRT {
			lines = append(lines, embedded(line))
		} else {
			lines = append(lines, directed(line, rtl))
		}
	}
	for i := range c.under {
		lines = append(lines, d.lines(&c.under[i]))
	}
	return strings.Join(lines, "\n")
}

func timestamp(d time.Duration, point rune) string {
	ms := d.Milliseconds()
	return fmt.Sprintf("%02d:%02d:%02d%c%03d", ms/3_600_000, ms/60_000%60, ms/1000%60, point, ms%1000)
}

// Write writes a track, or Both, as SRT, VTT or Text.
func (t *Talk) Write(w io.Writer, format, track string, layout Layout) error {
	if format != SRT && format != VTT && format != Text {
		return fmt.Errorf("%q is no subtitle format; use srt, vtt or txt", format)
	}
	if tracks := t.Tracks(); track != "" && track != Both && !slices.Contains(tracks, track) {
		return noSuchTrack(track, tracks)
	}
	var out []byte
	if d := newDocument(t, format, track, layout); track == Both {
		out = d.bilingual()
	} else {
		d.update()
		out = d.tail(d.settled)
	}
	_, err := w.Write(out)
	return err
}

// Export writes a run's subtitles as SRT, VTT or Text. With the run's own layout they are just as the run wrote them.
func Export(w io.Writer, format string, run *ledger.Run, layout Layout) error {
	return TalkOf(run).Write(w, format, "", layout)
}
