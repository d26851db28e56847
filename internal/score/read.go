package score

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes holds a day of timed words, and refuses a recording named by mistake.
const maxBytes = 8 << 20

// A Word is a spoken word and its place in a recording.
type Word struct {
	Start, End time.Duration
	Text       string
}

// ReadTranscript returns a transcript's utterances: its non-blank lines, or
// the sentences of SRT or WebVTT subtitles. The text is at most 8 MiB of
// UTF-8, or of UTF-16 after a byte order mark.
func ReadTranscript(r io.Reader) ([]string, error) {
	lines, err := readLines(r)
	if isSubtitles(lines) {
		return readSubtitles(lines)
	}
	var utterances []string
	for _, l := range lines {
		utterances = append(utterances, strings.TrimSpace(l.text))
	}
	return utterances, err
}

type line struct {
	number int
	text   string
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readLines returns the lines that are not blank.
func readLines(r io.Reader) ([]line, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("larger than %d MiB; check that it is a transcript, or split the recording", maxBytes>>20)
	}
	var lines []line
	for i, text := range strings.Split(lineEnds.Replace(string(data)), "\n") {
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return nil, fmt.Errorf("line %d: not UTF-8 text; save the file as UTF-8", i+1)
		}
		if strings.TrimSpace(text) != "" {
			lines = append(lines, line{i + 1, text})
		}
	}
	return lines, nil
}
