package score

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"captions/internal/spacing"
)

// utterancePause between two cues ends an utterance that has no full stop.
const utterancePause = time.Second

const cueTime = `((?:\d+:)?\d+:\d+(?:[.,]\d+)?)`

var (
	cueTiming = regexp.MustCompile(`^\s*` + cueTime + `\s*-->\s*` + cueTime)
	vttBlock  = regexp.MustCompile(`^(NOTE|STYLE|REGION)(\s|$)`)
	// unspoken is ruby text, tags, style codes, sounds in brackets, and the mark of a new speaker.
	unspoken    = regexp.MustCompile(`<rt>.*?</rt>|</?[a-zA-Z0-9][^<>]*>|\{\\[^}]*\}|\[[^\]]*\]|♪|^\s*(- |>>)`)
	sentenceEnd = regexp.MustCompile(`[.?!。？！]["'”’」』)]*$`)
)

type cue struct {
	start, end time.Duration
	text       string
}

func isSubtitles(lines []line) bool {
	opening := lines[:min(len(lines), 2)]
	return len(lines) > 0 && strings.HasPrefix(lines[0].text, "WEBVTT") ||
		slices.ContainsFunc(opening, func(l line) bool { return cueTiming.MatchString(l.text) })
}

// readSubtitles joins cues into sentences, since a cue ends wherever the screen was full.
func readSubtitles(lines []line) ([]string, error) {
	cues, err := readCues(lines)
	var utterances, parts []string
	for i, c := range cues {
		parts = append(parts, c.text)
		if i+1 == len(cues) || sentenceEnd.MatchString(c.text) || cues[i+1].start-c.end >= utterancePause {
			utterances, parts = append(utterances, joinLines(parts)), nil
		}
	}
	return slices.DeleteFunc(utterances, func(text string) bool { return text == "" }), err
}

func readCues(lines []line) ([]cue, error) {
	var timings []int
	for i, l := range lines {
		if strings.Contains(l.text, "-->") && (cueTiming.MatchString(l.text) || unicode.IsDigit(firstRune(l.text))) {
			timings = append(timings, i)
		}
	}
	isVTT := strings.HasPrefix(lines[0].text, "WEBVTT")
	cues := make([]cue, len(timings))
	for n, i := range timings {
		times := cueTiming.FindStringSubmatch(lines[i].text)
		if times == nil {
			return nil, fmt.Errorf("line %d: %.60q is no cue's timing; write it like 00:00:01,000 --> 00:00:02,500",
				lines[i].number, lines[i].text)
		}
		end := len(lines)
		if n+1 < len(timings) {
			end = timings[n+1]
			if end-1 > i && namesCue(lines[end-2], lines[end-1], lines[end]) {
				end--
			}
		}
		var texts []string
		for j := i + 1; j < end; j++ {
			if isVTT && gapAbove(lines[j-1], lines[j]) > 0 && vttBlock.MatchString(lines[j].text) {
				break
			}
			texts = append(texts, html.UnescapeString(unspoken.ReplaceAllString(lines[j].text, "")))
		}
		cues[n] = cue{parseCueTime(times[1]), parseCueTime(times[2]), joinLines(texts)}
	}
	return cues, nil
}

// namesCue reports whether l is the number or name of the cue below it, and not the last text of the cue above.
func namesCue(above, l, timing line) bool {
	if before, after := gapAbove(above, l), gapAbove(l, timing); before != after {
		return before > after
	}
	_, err := strconv.Atoi(strings.TrimSpace(l.text))
	return err == nil
}

func gapAbove(above, l line) int { return l.number - above.number - 1 }

// parseCueTime takes a match of cueTime.
func parseCueTime(text string) time.Duration {
	var seconds float64
	for part := range strings.SplitSeq(strings.Replace(text, ",", ".", 1), ":") {
		n, _ := strconv.ParseFloat(part, 64)
		seconds = 60*seconds + n
	}
	return time.Duration(seconds * float64(time.Second))
}

// joinLines puts a space between lines, except before a script that has none.
func joinLines(lines []string) string {
	var joined strings.Builder
	for _, text := range lines {
		text = strings.Join(strings.Fields(text), " ")
		if text != "" && joined.Len() > 0 && !spacing.IsCharacter(firstRune(text)) {
			joined.WriteByte(' ')
		}
		joined.WriteString(text)
	}
	return joined.String()
}

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(strings.TrimSpace(text))
	return r
}
