package glossary

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An Entry is a name, or a pair.
type Entry struct {
	// Heard is empty for a name, which stands for its own other spellings.
	Heard, Written string
}

const arrow = "=>"

// arrows takes what a Chinese keyboard or a word processor makes of the arrow.
var arrows = strings.NewReplacer("＝＞", arrow, "=》", arrow, "＝》", arrow, "⇒", arrow, "→", arrow)

// ParseLine returns the pair or the names on a line. A blank line or a comment has none.
func ParseLine(line string) ([]Entry, error) {
	line = strings.Trim(strings.TrimSpace(line), "\ufeff")
	tabbed := strings.Contains(line, "\t")
	heard, written, paired := strings.Cut(strings.Join(strings.Fields(arrows.Replace(line)), " "), arrow)
	heard, written = strings.TrimSpace(heard), strings.TrimSpace(written)
	switch {
	case line == "" || line[0] == '#':
		return nil, nil
	case !utf8.ValidString(line):
		return nil, errors.New("it is not text in UTF-8; save the file in that encoding")
	case strings.ContainsFunc(heard+written, unicode.IsControl):
		return nil, errors.New("it has a control character; remove that, or save the file as plain text in UTF-8")
	case !paired && (tabbed || strings.Contains(heard, "->") || strings.Contains(heard, "=")):
		return nil, errors.New(`it looks like a pair, but has no arrow; write "heard => written"`)
	case strings.Contains(written, arrow):
		return nil, errors.New("it has two arrows; give each pair a line of its own")
	case !strings.ContainsFunc(heard, isLetter):
		return nil, errors.New(`it has no word to listen for; write a name, or "heard => written"`)
	case paired && written == "":
		return nil, errors.New("nothing follows the arrow; put what to write there, or *** to mask it")
	case paired:
		return []Entry{{heard, written}}, nil
	}
	var names []Entry
	for name := range strings.FieldsFuncSeq(heard, func(r rune) bool { return strings.ContainsRune(",，、", r) }) {
		if strings.ContainsFunc(name, isLetter) {
			names = append(names, Entry{Written: strings.TrimSpace(name)})
		}
	}
	return names, nil
}

// Parse reads the text of a glossary. An error names the line.
func Parse(text string) (*Glossary, error) {
	g := &Glossary{}
	for i, line := range linesOf(text) {
		entries, err := ParseLine(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		for _, e := range entries {
			g.Add(e)
		}
	}
	return g, nil
}

func linesOf(text string) []string {
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
}
