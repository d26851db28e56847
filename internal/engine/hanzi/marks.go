package hanzi

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	han, kana = regexp.MustCompile(`\p{Han}`), regexp.MustCompile(`[\p{Hiragana}\p{Katakana}\p{Hangul}]`)
	// A mark after a character, or one before it that follows a digit or a letter.
	narrowMark = regexp.MustCompile(`\p{Han}[”」》)]? *[,.?!:;]+ *|[,?!;] *\p{Han}`)
	bareSpace  = regexp.MustCompile(`(\p{Han}) +(\p{Han})`)
	wideSpace  = regexp.MustCompile(`([，。？！：；、]) +`)
	widen      = strings.NewReplacer("...", "……",
		",", "，", ".", "。", "?", "？", "!", "！", ":", "：", ";", "；", " ", "")
)

// IsChinese reports whether text has Chinese characters that are not part of Japanese or Korean.
func IsChinese(text string) bool { return han.MatchString(text) && !kana.MatchString(text) }

// Punctuate makes the marks beside Chinese characters full-width. A space between two stands for a comma.
func Punctuate(text string) string {
	for range 2 { // neighbouring matches share a character
		text = narrowMark.ReplaceAllStringFunc(text, widen.Replace)
		text = bareSpace.ReplaceAllString(text, "$1，$2")
	}
	return wideSpace.ReplaceAllString(text, "$1")
}

// Close gives a full stop to text that ends with a bare Chinese character.
func Close(text string) string {
	if last, _ := utf8.DecodeLastRuneInString(text); unicode.Is(unicode.Han, last) {
		return text + "。"
	}
	return text
}
