package engine

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"captions/asr"
	"captions/internal/engine/model"
	"captions/internal/spacing"
)

// resumeWithin is how soon speech must come to be the rest of what Resume was given.
const resumeWithin = time.Second

// Resume gives a stream the end of a phrase that another stream closed in mid-speech. Without it, Whisper
// often leaves out the next word. It does nothing once audio was fed, or with words that it cannot use.
func (s *Stream) Resume(earlier asr.Earlier) {
	s.feeding.Lock()
	defer s.feeding.Unlock()
	pcm := earlier.PCM[len(earlier.PCM)%model.Step:]
	audio, text := duration(int64(len(pcm))), strings.TrimSpace(earlier.Text)
	const mostLetters = 1000
	if s.audio.position > 0 || s.audio.resumed || s.ctx.Err() != nil || audio == 0 || audio > longHistory+longestWord ||
		text == "" || len(text) > mostLetters || !s.mayWrite(earlier.Language) {
		return
	}
	if first, _ := utf8.DecodeRuneInString(text); !spacing.Unspaced(first) {
		text = " " + text
	}
	for frame := range slices.Chunk(pcm[len(pcm)%frameSize:], frameSize) {
		_, _ = s.detector.Speech(frame) // it only warms up; a failure will come again with the stream's own audio
	}
	if s.gate.enter(s.ctx, phrasePass) != nil {
		return
	}
	clips := []model.Clip{{Start: -int64(len(pcm)), PCM: pcm}}
	words, err := s.decoder.Align(s.ctx, clips, earlier.Language, splitWords(text))
	s.gate.leave()
	if err != nil || len(words) == 0 {
		s.log.Debug().Err(err).Msg("the stream begins without what came before it")
		return
	}
	for i := range words {
		words[i].Probability = sureWord
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.audio.resumed = true
	s.history = history{
		clips: clips, words: words, text: words, language: earlier.Language,
		finished: endsSentence(words[len(words)-1]),
	}
}

// mayWrite reports whether the stream itself could have chosen a language.
func (s *Stream) mayWrite(code string) bool {
	if s.choice.code != "" {
		return code == s.choice.code
	}
	known, err := parseLanguage(code)
	return err == nil && code != "" && known.code == code &&
		(s.choice.among == nil || slices.Contains(s.choice.among, code))
}
