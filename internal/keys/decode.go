package keys

import (
	"bytes"
	"unicode/utf8"
)

// A key is a character, or one of those below.
type key rune

const (
	unknown key = -1 - iota
	up
	down
	left
	right
	wordLeft
	wordRight

	home      key = 'A' - '@'
	del       key = 'D' - '@'
	end       key = 'E' - '@'
	cutRest   key = 'K' - '@'
	cutStart  key = 'U' - '@'
	cutWord   key = 'W' - '@'
	enter     key = '\n'
	escape    key = 0x1b
	backspace key = 0x7f
)

// sequences holds what terminals send for a key, where that is not the key itself.
var sequences = map[string]key{
	"\r": enter, "\r\n": enter, "\b": backspace, "\x1b\x7f": cutWord, "\x1b[3~": del,
	"\x1b[A": up, "\x1b[B": down, "\x1b[C": right, "\x1b[D": left, "\x1b[H": home, "\x1b[F": end,
	"\x1bOA": up, "\x1bOB": down, "\x1bOC": right, "\x1bOD": left, "\x1bOH": home, "\x1bOF": end,
	"\x1b[1~": home, "\x1b[7~": home, "\x1b[4~": end, "\x1b[8~": end,
	"\x1b[1;5D": wordLeft, "\x1b[1;3D": wordLeft, "\x1bb": wordLeft,
	"\x1b[1;5C": wordRight, "\x1b[1;3C": wordRight, "\x1bf": wordRight,
}

// decode returns the first key of what was read, and its length. That is 0 if the rest of it is yet to come.
func decode(input []byte) (key, int) {
	for _, n := range []int{2, 1} {
		if k, ok := sequences[string(input[:min(n, len(input))])]; ok {
			return k, min(n, len(input))
		}
	}
	if bytes.HasPrefix(input, []byte("\x1b[")) || bytes.HasPrefix(input, []byte("\x1bO")) {
		last := bytes.IndexFunc(input[2:], func(r rune) bool { return r < ' ' || r >= '@' })
		if last < 0 {
			return unknown, 0
		}
		if k, ok := sequences[string(input[:last+3])]; ok {
			return k, last + 3
		}
		return unknown, last + 3
	}
	if !utf8.FullRune(input) {
		return unknown, 0
	}
	r, n := utf8.DecodeRune(input)
	if r == utf8.RuneError {
		return unknown, n
	}
	return key(r), n
}
