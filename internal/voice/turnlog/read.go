// Package turnlog reads turns, from our ledgers or other programs' logs, and
// computes their figures. Every figure is a pure function of the turns.
package turnlog

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"captions/internal/fallback"
	"captions/ledger"
)

const (
	maxLine = 16 << 20
	// maxEpoch is in the year 5138, and long past in milliseconds.
	maxEpoch = 1e11
)

// A Log is the turns of one file or run, in order.
type Log struct {
	Turns    []ledger.Turn
	Switches []ledger.Switch
	// History is what the fallback rules would have been told.
	History fallback.History
	Bad     []BadLine
}

// A BadLine is one that is no turn.
type BadLine struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Add takes the next event of a ledger.
func (l *Log) Add(e ledger.Event) {
	switch {
	case e.Type == ledger.TypeTurn:
		l.Turns, l.History = append(l.Turns, *e.Turn), append(l.History, fallback.TurnSteps(e.Turn)...)
	case e.Type == ledger.TypeSwitch:
		l.Switches = append(l.Switches, *e.Switch)
	case e.Type == ledger.TypeDisconnect && e.Note.Kind == ledger.NoteRetryable:
		l.History = append(l.History, fallback.Step{Failed: true})
	}
}

// Read reads a ledger, or a log with one turn a line. The name appears in bad lines and errors.
func Read(r io.Reader, name string) (*Log, error) {
	log, text := &Log{}, bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	var err error
	if start, _ := text.Peek(64); ledgerStart.Match(start) {
		err = ledger.Read(text, func(e ledger.Event) bool {
			log.Add(e)
			return true
		})
	} else {
		err = log.readLines(text, name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return log, nil
}

var ledgerStart = regexp.MustCompile(`^\s*\{\s*"type"\s*:\s*"header"`)

func (l *Log) readLines(r io.Reader, name string) error {
	lines, number := bufio.NewScanner(r), 0
	lines.Buffer(nil, maxLine)
	lines.Split(scanAnyLines)
	for lines.Scan() {
		number++
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		if turn, err := parseLine(line); err != nil {
			l.Bad = append(l.Bad, BadLine{name, number, err.Error()})
		} else {
			l.Add(ledger.Event{Type: ledger.TypeTurn, Turn: turn})
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d is over 16 MiB; write one JSON object a line", number+1)
	}
	return lines.Err()
}

// scanAnyLines is bufio.ScanLines that also ends a line at a lone carriage return.
func scanAnyLines(data []byte, atEOF bool) (int, []byte, error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

var (
	// overloadStatus finds a status in an error's text, but not the 500 of "after 500 ms".
	overloadStatus = regexp.MustCompile(`(?:^|[^\d.])(429|500|503)(?:$|[^\dm ]| [^m])`)
	// notANumber is how Python writes a stamp that is missing.
	notANumber = regexp.MustCompile(`(_ts"\s*:\s*)NaN`)
)

func parseLine(line []byte) (*ledger.Turn, error) {
	var written map[string]json.RawMessage
	if err := json.Unmarshal(notANumber.ReplaceAll(line, []byte("${1}null")), &written); err != nil {
		return nil, errors.New("not a JSON object; write one object a line")
	}
	fields := map[string]string{}
	for name, raw := range written {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		fields[strings.ToLower(strings.TrimSpace(name))] = strings.Join(strings.Fields(text), " ")
	}
	t := &ledger.Turn{Path: strings.ToLower(fields["path"])}
	if t.Path == "" {
		return nil, errors.New(`no "path"; give realtime, tts_fallback or a name of your own`)
	}
	if failure := fields["err"]; failure != "false" && failure != "0" {
		t.Error = failure
	}
	if match := overloadStatus.FindStringSubmatch(t.Error); match != nil {
		t.Status, _ = strconv.Atoi(match[1]) // three digits
	}
	var err error
	stamp := func(name string) *ledger.Micros {
		value, bad := parseStamp(name, fields[name])
		err = cmp.Or(err, bad)
		return value
	}
	t.InputEnd, t.UpstreamFirst = stamp("input_end_ts"), stamp("upstream_first_ts")
	t.TextDone = stamp("text_done_ts")
	t.TTSRequest, t.TTSFirstPacket = stamp("tts_req_ts"), stamp("tts_first_packet_ts")
	t.FirstAudible, t.PlayEnd = stamp("first_audible_ts"), stamp("play_end_ts")
	return t, err
}

// parseStamp takes 0 for a stamp that was never set.
func parseStamp(name, text string) (*ledger.Micros, error) {
	seconds, err := strconv.ParseFloat(cmp.Or(text, "0"), 64)
	switch {
	case err != nil || !(seconds >= 0):
		return nil, fmt.Errorf("%s is %.40q; give epoch seconds, such as 1700000000.25", name, text)
	case seconds > maxEpoch:
		return nil, fmt.Errorf("%s is %.40s, which looks like milliseconds or finer; give epoch seconds", name, text)
	case seconds == 0:
		return nil, nil
	}
	return new(ledger.Micros(math.Round(seconds * 1e6))), nil
}
