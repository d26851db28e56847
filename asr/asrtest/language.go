package asrtest

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// isoCode is the only form of a language that OpenAI and Whisper's ports take. None is fine too.
var isoCode = regexp.MustCompile(`^([a-z]{2,3})?$`).MatchString

// hears reports whether a server that listens for those languages, or for any if none is given, follows the speaker.
func (s *Server) hears(languages ...string) bool {
	languages = slices.DeleteFunc(languages, func(tag string) bool { return tag == "" })
	return s.options.Speaks == "" || len(languages) == 0 || slices.ContainsFunc(languages, func(tag string) bool {
		code, _, _ := strings.Cut(tag, "-")
		return code == s.options.Speaks
	})
}

// hints are the fields that steer OpenAI's models.
type hints struct {
	Model, Language, Prompt string
	Languages, Keywords     []string
}

// broken returns the rule of OpenAI's that the hints break, if any.
func (h hints) broken(s *Server) string {
	listed := h.Model == "gpt-transcribe" || h.Model == "gpt-live-transcribe"
	all := append([]string{h.Language}, h.Languages...)
	switch {
	case listed && h.Language != "", !listed && len(h.Languages)+len(h.Keywords) > 0:
		return "languages and keywords are for the newer models, and language for the older"
	case h.Prompt != "" && (h.Model == "gpt-realtime-whisper" || h.Model == "gpt-4o-transcribe-diarize"):
		return "the model takes no prompt"
	case slices.ContainsFunc(all, func(code string) bool { return !isoCode(code) }):
		return "a language is a bare ISO 639-1 code"
	case !s.hears(all...):
		return "the language is the speaker's"
	}
	return ""
}

// checkingLanguage refuses as Deepgram does, with the reason in a header.
func checkingLanguage(handle handler) handler {
	return func(s *Server, w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		general := slices.Contains([]string{"nova-2", "nova-3"}, strings.TrimSuffix(query.Get("model"), "-general"))
		if query.Get("language") == "xx" || query.Get("language") == "multi" && !general {
			w.Header().Set("dg-error", "No such model/language/tier combination found.")
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		handle(s, w, r)
	}
}
