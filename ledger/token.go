package ledger

import (
	"strings"
	"unicode"

	"captions/internal/spacing"
)

// A token is a word of a text, or one character of Chinese or Japanese.
type token struct {
	// text has the word's punctuation; key has none, and is in lower case.
	text, key string
	// joined means that no space stands before it.
	joined bool
}

// tokenize splits a text. Punctuation that stands alone goes with the word before it.
func tokenize(text string) []token {
	var tokens []token
	opening := ""
	for field := range strings.FieldsSeq(text) {
		for rest := field; rest != ""; {
			word := rest[:wordLength(rest)]
			key := strings.Map(keyRune, word)
			switch {
			case key != "":
				tokens = append(tokens, token{text: opening + word, key: key, joined: rest != field})
				opening = ""
			case len(tokens) > 0:
				tokens[len(tokens)-1].text += " " + word
			default:
				opening += word + " "
			}
			rest = rest[len(word):]
		}
	}
	return tokens
}

// wordLength returns the bytes of the first word of a text without spaces.
func wordLength(text string) int {
	begun, ended := false, false
	for i, r := range text {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsNumber(r):
			ended = ended || begun && strings.ContainsRune("—–…，。、；：？！", r)
		case ended, begun && countsAlone(r):
			return i
		default:
			begun, ended = true, countsAlone(r)
		}
	}
	return len(text)
}

func countsAlone(r rune) bool {
	return r > unicode.MaxLatin1 && (r == 'ー' || spacing.IsCharacter(r))
}

func keyRune(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) {
		return unicode.ToLower(r)
	}
	return -1
}

func keysOf(tokens []token) []string {
	keys := make([]string, len(tokens))
	for i, t := range tokens {
		keys[i] = t.key
	}
	return keys
}

// longestSaid is the most that a slow speaker takes over a word.
func longestSaid(key string) Micros {
	length := Micros(500_000)
	for _, r := range key {
		if unicode.IsNumber(r) {
			length += 400_000
		} else {
			length += 100_000
		}
	}
	return length
}
