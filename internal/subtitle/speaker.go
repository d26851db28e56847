package subtitle

import "regexp"

// bareLabel matches a label that is not yet a name.
var bareLabel = regexp.MustCompile(`^(\d+|[A-Za-z])$`)

// givenLabel matches one that is, such as an input's. Those that are made up end in a number.
var givenLabel = regexp.MustCompile(`.\D$|^[^\x00-\x7f]$`)

// SpeakerName returns what to call the voice with a label.
func SpeakerName(names map[string]string, label string) string {
	switch name := clean(names[label]); {
	case name != "":
		return name
	case bareLabel.MatchString(label):
		return "Speaker " + label
	}
	return clean(label)
}

// changesVoice reports whether a speaker takes over from the one before. Text without a label is the same voice's.
func changesVoice(before, speaker string) bool { return speaker != "" && speaker != before }

// transcriptMark returns what starts a speaker's text where there is room to say who it is.
func transcriptMark(names map[string]string, before, speaker string) string {
	if !changesVoice(before, speaker) {
		return ""
	}
	return SpeakerName(names, speaker) + ": "
}

// subtitleMark is the same for a subtitle, where a voice without a name gets the customary dash.
func subtitleMark(names map[string]string, before, speaker string) string {
	switch {
	case names[speaker] != "" || givenLabel.MatchString(speaker):
		return transcriptMark(names, before, speaker)
	case before != "" && changesVoice(before, speaker):
		return "- "
	}
	return ""
}
