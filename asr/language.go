package asr

import (
	"cmp"
	"slices"
	"strings"

	"captions/internal/realtimeapi"
)

// Languages returns the bare ISO 639 codes that the speech may be in, such as zh for zh-Hant. None means any.
func (o Options) Languages() (codes []string) {
	for tag := range strings.SplitSeq(strings.ToLower(o.Language), ",") {
		code, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimSpace(tag), "_", "-"), "-")
		if code != "" && code != "auto" && !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	return codes
}

// soleLanguage is for a server that takes one bare code or else detects, as Whisper does.
func (o Options) soleLanguage() string {
	if codes := o.Languages(); len(codes) == 1 {
		return codes[0]
	}
	return ""
}

// setLanguage records the codes that the server was given.
func (i *Info) setLanguage(codes ...string) {
	i.Effective["language"] = cmp.Or(strings.Join(codes, ","), "auto")
}

// steer puts the language and the prompt in the form that one of OpenAI's models takes, and records what is left
// of them. An imitation takes the older form, whatever model it is told.
func (o Options) steer(model string, imitation bool, info *Info) realtimeapi.Transcription {
	t := realtimeapi.Steer(model, imitation, o.Languages(), o.Prompt, o.HotWords())
	info.setLanguage(cmp.Or(t.Language, strings.Join(t.Languages, ",")))
	if o.Prompt == "" || t.Prompt != "" || len(t.Keywords) > 0 {
		info.Effective["prompt"] = o.Prompt
	}
	return t
}
