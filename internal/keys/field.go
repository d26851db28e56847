package keys

import (
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// A field is a line being typed, on either side of its cursor.
type field struct{ before, after string }

func (f *field) text() string { return f.before + f.after }

func (f *field) press(k key) {
	switch k {
	case left:
		f.moveTo(len(f.before) - len(lastCharacter(f.before)))
	case right:
		f.moveTo(len(f.before) + len(firstCharacter(f.after)))
	case wordLeft:
		f.moveTo(f.wordStart())
	case wordRight:
		_, rest, _ := strings.Cut(strings.TrimLeft(f.after, " "), " ")
		f.moveTo(len(f.text()) - len(rest))
	case home:
		f.moveTo(0)
	case end:
		f.moveTo(len(f.text()))
	case backspace:
		f.before = strings.TrimSuffix(f.before, lastCharacter(f.before))
	case del:
		f.after = strings.TrimPrefix(f.after, firstCharacter(f.after))
	case cutWord:
		f.before = f.before[:f.wordStart()]
	case cutStart:
		f.before = ""
	case cutRest:
		f.after = ""
	default:
		if k > 0 && !unicode.IsControl(rune(k)) {
			f.before += string(rune(k))
		}
	}
}

func (f *field) moveTo(at int) {
	text := f.text()
	f.before, f.after = text[:at], text[at:]
}

func (f *field) wordStart() int {
	return strings.LastIndexByte(strings.TrimRight(f.before, " "), ' ') + 1
}

// view returns the part around the cursor that fits some columns, and the cursor's column in it.
func (f *field) view(columns int) (text string, cursor int) {
	before, mark := f.before, ""
	room := columns - min(uniseg.StringWidth(f.after), columns/3) - 2
	for over := uniseg.StringWidth(before) - room; over > 0 && before != ""; {
		first := firstCharacter(before)
		before, mark, over = before[len(first):], "…", over-uniseg.StringWidth(first)
	}
	text = mark + before
	cursor = uniseg.StringWidth(text)
	rest := uniseg.NewGraphemes(f.after)
	for used := cursor; rest.Next(); text += rest.Str() {
		if used += rest.Width(); used >= columns {
			return text + "…", cursor
		}
	}
	return text, cursor
}

func firstCharacter(text string) string {
	first, _, _, _ := uniseg.FirstGraphemeClusterInString(text, -1)
	return first
}

func lastCharacter(text string) (last string) {
	for all := uniseg.NewGraphemes(text); all.Next(); {
		last = all.Str()
	}
	return last
}
