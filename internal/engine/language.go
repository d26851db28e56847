package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"captions/internal/engine/hanzi"
	"captions/internal/engine/model"
)

// modelCodes has the standard codes that the models spell otherwise.
var modelCodes = map[string]string{"nb": "no", "jv": "jw", "fil": "tl", "cmn": "zh"}

// A languageChoice is what the user asked for.
type languageChoice struct {
	code        string   // "" is auto
	among       []string // what auto may choose; nil is any
	traditional bool     // the script for Chinese
}

// CheckLanguage accepts, in any letter case, auto, auto-Hant (Traditional
// characters if it is Chinese), the models' codes, and tags such as en-US,
// zh-Hant and zh-TW. Several with commas between limit what auto may choose.
func CheckLanguage(code string) error {
	_, err := parseLanguage(code)
	return err
}

func parseLanguage(tags string) (languageChoice, error) {
	if !strings.Contains(tags, ",") {
		return parseTag(tags)
	}
	var all languageChoice
	for tag := range strings.SplitSeq(tags, ",") {
		one, err := parseTag(strings.TrimSpace(tag))
		if err != nil {
			return all, err
		}
		if one.code == "" {
			return all, fmt.Errorf("--language %q must list only codes, such as zh,en", tags)
		}
		all.traditional = all.traditional || one.traditional
		if !slices.Contains(all.among, one.code) {
			all.among = append(all.among, one.code)
		}
	}
	if len(all.among) == 1 {
		all.code, all.among = all.among[0], nil
	}
	return all, nil
}

func parseTag(tag string) (languageChoice, error) {
	subtags := strings.Split(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(tag)), "_", "-"), "-")
	has := func(subtag string) bool { return slices.Contains(subtags[1:], subtag) }
	choice := languageChoice{traditional: has("hant") || (!has("hans") && (has("tw") || has("hk") || has("mo")))}
	if subtags[0] == "auto" || tag == "" {
		return choice, nil
	}
	choice.code = cmp.Or(modelCodes[subtags[0]], subtags[0])
	var known []string
	for _, kind := range kinds {
		known = append(known, kind.Languages...)
	}
	if slices.Contains(known, choice.code) {
		return choice, nil
	}
	for _, code := range known {
		if strings.EqualFold(LanguageName(code), choice.code) {
			return choice, fmt.Errorf("--language takes a code, not the name %q; try --language %s", tag, code)
		}
	}
	return choice, fmt.Errorf("--language %q is not one that Whisper knows; "+
		"use auto, or a code such as en, de, ja, zh or zh-Hant", tag)
}

// LanguageName returns the English name of a code.
func LanguageName(code string) string {
	return cmp.Or(display.English.Languages().Name(language.Make(code)), code)
}

// write spells words for the reader: Whisper picks a Chinese script at random.
func (c languageChoice) write(words []model.Word, code string) string {
	text := model.Text(words)
	switch {
	case code == "ja" || !hanzi.IsChinese(text): // it may be one sentence among another language's
		return text
	case c.traditional:
		return hanzi.Traditional(hanzi.Punctuate(text))
	default:
		return hanzi.Simplified(hanzi.Punctuate(text))
	}
}

// leastForeign is the least speech whose language is told, unless the model is all but sure.
const leastForeign = 600 * time.Millisecond

// soundsForeign reports whether speech was clearly in another language than it was written in.
func soundsForeign(t model.Transcript, speech time.Duration) bool {
	const clear, sure = 0.7, 0.95
	return t.Heard != t.Language && (t.Certainty >= clear && speech >= leastForeign ||
		t.Certainty >= sure && speech >= leastForeign/2)
}

// A belief is what a stream takes the language to be, from its finals so far.
type belief struct {
	code     string        // "" until there is evidence
	evidence time.Duration // speech that clearly sounded like it
	rival    string        // what the last final sounded like instead
}

// Whisper is often sure and wrong about a word or two, so length counts too.
const (
	fairCertainty, fairSpeech     = 0.6, time.Second
	strongCertainty, strongSpeech = 0.85, 2 * time.Second
)

// firm beliefs yield only to one strong utterance, or two fair ones in a row.
func (b belief) firm() bool { return b.evidence >= fairSpeech }

// choose returns the language to write an utterance in. For a word or two that
// could be anything, English is the best guess.
func (b belief) choose(t model.Transcript, speech time.Duration, c languageChoice) string {
	if speech < fairSpeech && c.among == nil {
		return cmp.Or(b.code, "en")
	}
	return cmp.Or(b.code, t.Heard)
}

// after returns the belief once an utterance of some length has been heard.
func (b belief) after(t model.Transcript, speech time.Duration) belief {
	fair, strong := speech >= fairSpeech, t.Certainty >= strongCertainty && speech >= strongSpeech
	switch {
	case b.code == "" && speech >= strongSpeech: // close relatives never give certainty
		b = belief{code: t.Heard, evidence: speech}
	case t.Certainty < fairCertainty:
	case t.Heard == b.code:
		b.evidence, b.rival = b.evidence+speech, ""
	case !b.firm() || strong || (fair && t.Heard == b.rival):
		b = belief{code: t.Heard, evidence: speech}
	case fair:
		b.rival = t.Heard
	}
	return b
}
