package sweep

import (
	"slices"
	"strings"
	"time"

	"captions/experiments"
	"captions/internal/input"
	"captions/internal/score"
)

// addReference gives f what is said in the part that is played. The recording lasts whole.
func (p *Plan) addReference(f *experiments.Fixture, source *input.Fixture, whole time.Duration) error {
	ref, err := source.Recording(input.FileConfig(p.Base), whole).Reference()
	if err != nil {
		return err
	}
	for _, warning := range ref.Warnings {
		p.Archive.Log.Warn().Msg(warning)
	}
	cut := f.Length < whole
	if !cut || len(ref.Transcript) == 0 {
		f.Transcript = ref.Transcript
	} else if len(ref.Words) == 0 {
		p.Archive.Log.Info().Msgf("the transcript is of all of %s, so this part of it is not scored; "+
			"`captions align %[1]s` places its words", source.Path)
	}
	if len(ref.Words) == 0 {
		return nil
	}
	// A word that the cut goes through belongs to the side that has most of it.
	from := p.Record.Playback.From
	var tokens []string
	first, end := 0, 0
	for _, w := range ref.Words {
		tokens = append(tokens, tokensOf(w.Text)...)
		switch middle := (w.Start+w.End)/2 - from; {
		case middle < 0:
			first, end = len(tokens), len(tokens)
		case middle < f.Length || !cut:
			end = len(tokens)
			start, stop := min(max(w.Start-from, 0), f.Length), min(w.End-from, f.Length)
			f.Words = append(f.Words, experiments.Word{Start: start, End: stop, Text: w.Text})
		}
	}
	if f.Transcript != nil {
		return nil
	}
	lines := ref.Transcript
	if !slices.Equal(tokensOf(lines...), tokens) {
		lines, f.NoLines = []string{strings.Join(tokens, " ")}, true
	}
	f.Transcript = excerpt(lines, first, end)
	return nil
}

func tokensOf(texts ...string) (tokens []string) {
	for _, text := range texts {
		tokens = append(tokens, strings.Fields(score.Normalize(text))...)
	}
	return tokens
}

// excerpt returns the tokens from first up to end, on the lines that they stand on.
func excerpt(lines []string, first, end int) []string {
	kept := []string{}
	for _, line := range lines {
		tokens := tokensOf(line)
		if from, to := max(first, 0), min(end, len(tokens)); from < to {
			kept = append(kept, strings.Join(tokens[from:to], " "))
		}
		first, end = first-len(tokens), end-len(tokens)
	}
	return kept
}
