package realtimeapi

import "strings"

// Transcriber is OpenAI's recognizer for files and for turns that the server ends.
const Transcriber = "gpt-transcribe"

// Steer returns the hints that a model takes. An imitation takes those of the older models.
func Steer(model string, imitation bool, languages []string, prompt string, keywords []string) Transcription {
	t := Transcription{Model: model}
	if !imitation && (strings.HasPrefix(model, Transcriber) || strings.HasPrefix(model, "gpt-live-transcribe")) {
		t.Languages, t.Keywords = languages, keywords
		return t
	}
	if len(languages) == 1 {
		t.Language = languages[0]
	}
	if !strings.HasPrefix(model, "gpt-realtime-whisper") && !strings.Contains(model, "-diarize") {
		t.Prompt = prompt
	}
	return t
}

// NeedsCommits reports whether a model refuses the server's turn detection, as those that stream do.
func NeedsCommits(model string) bool {
	return strings.HasPrefix(model, "gpt-live-transcribe") || strings.HasPrefix(model, "gpt-realtime-whisper")
}

// Imitated reports whether a greeting's session is another server's than OpenAI's, which has a model of its own.
func (s *Session) Imitated() bool { return !strings.HasPrefix(s.ID, "sess_") }
