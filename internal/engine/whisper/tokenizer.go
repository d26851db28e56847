package whisper

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/pkoukk/tiktoken-go"

	"captions/internal/engine/model"
)

// wordPattern is how GPT-2, and so Whisper, splits text before merging bytes.
const wordPattern = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

type tokenizer struct {
	pieces  []string // each text token's bytes, which may be part of a character
	stops   []int    // the tokens that end a sentence
	numbers []int    // the tokens of several digits
	period  int      // the commonest of them
	chinese []int    // chineseStyle
	// otherScripts has the tokens with letters that are not Latin, or with part of a character.
	otherScripts []int
	encoder      func() (*tiktoken.Tiktoken, error)
}

func readTokenizer(dir string, textTokens int) (*tokenizer, error) {
	var file struct {
		Model struct {
			Vocab map[string]int `json:"vocab"`
		} `json:"model"`
	}
	err := readJSON(dir, "vocab.json", &file.Model.Vocab)
	if errors.Is(err, fs.ErrNotExist) {
		err = readJSON(dir, "tokenizer.json", &file)
	}
	if err != nil {
		return nil, err
	}

	// The vocabulary spells unprintable bytes as the characters from U+0100 on.
	var unprintable []byte
	for b := range 256 {
		if b <= ' ' || (b >= 0x7f && b <= 0xa0) || b == 0xad {
			unprintable = append(unprintable, byte(b))
		}
	}
	t := &tokenizer{pieces: make([]string, textTokens)}
	for spelling, id := range file.Model.Vocab {
		if id < 0 || id >= textTokens {
			continue
		}
		var piece []byte
		for _, r := range spelling {
			if i := int(r) - 0x100; i >= 0 && i < len(unprintable) {
				r = rune(unprintable[i])
			}
			piece = append(piece, byte(r))
		}
		t.pieces[id] = string(piece)
		if digits := strings.TrimSpace(string(piece)); len(digits) > 1 && strings.Trim(digits, "0123456789") == "" {
			t.numbers = append(t.numbers, id)
		}
		if !utf8.Valid(piece) || strings.ContainsFunc(t.pieces[id], notLatin) {
			t.otherScripts = append(t.otherScripts, id)
		}
		if endsSentence(t.pieces[id]) {
			t.stops = append(t.stops, id)
		}
	}
	slices.Sort(t.stops) // sums must not depend on a map's order
	t.period = max(0, slices.Index(t.pieces, "."))
	t.chinese = t.spell(chineseStyle)
	t.encoder = sync.OnceValues(t.newEncoder) // only prompts and alignment need it
	return t, nil
}

func notLatin(r rune) bool { return unicode.IsLetter(r) && !unicode.Is(unicode.Latin, r) }

// chineseStyle goes before Chinese, which Whisper otherwise writes without marks, and in either script.
const chineseStyle = "以下是普通话的句子，请写下来。"

// digitStyle goes before a number that is to be written digit by digit.
const digitStyle = " 6, 1, 1, 1, 8, 5, 5."

// spell takes the longest token at each place, which does not need the encoder that is slow to build.
func (t *tokenizer) spell(text string) (tokens []int) {
	for text != "" {
		best, longest := 0, 0
		for id, piece := range t.pieces {
			if len(piece) > longest && strings.HasPrefix(text, piece) {
				best, longest = id, len(piece)
			}
		}
		tokens, text = append(tokens, best), text[max(1, longest):]
	}
	return tokens
}

// endsSentence is true of one closing mark, with any quote or bracket. An
// ellipsis is how Whisper writes speech that breaks off.
func endsSentence(piece string) bool {
	return slices.Contains([]string{".", "?", "!", "。", "？", "！", "؟", "।"}, strings.Trim(piece, ` "')”」`))
}

// silent is true of marks and special tokens. Part of a character is not.
func (t *tokenizer) silent(token int) bool {
	if token >= len(t.pieces) {
		return true
	}
	return utf8.ValidString(t.pieces[token]) && !strings.ContainsFunc(t.pieces[token], model.Spoken)
}

func (t *tokenizer) newEncoder() (*tiktoken.Tiktoken, error) {
	ranks := make(map[string]int, len(t.pieces))
	for id, piece := range t.pieces {
		ranks[piece] = id
	}
	bpe, err := tiktoken.NewCoreBPE(ranks, nil, wordPattern)
	if err != nil {
		return nil, err
	}
	return tiktoken.NewTiktoken(bpe, nil, nil), nil
}

func (m *Model) tokens(text string) ([]int, error) {
	encoder, err := m.tokenizer.encoder()
	if err != nil {
		return nil, err
	}
	return encoder.EncodeOrdinary(text), nil
}
