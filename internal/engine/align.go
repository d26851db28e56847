package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"captions/asr"
	"captions/internal/engine/hanzi"
	"captions/internal/engine/model"
	"captions/ledger"
)

const (
	// A transcript is forced through windows of about this length, and never longer ones than the model hears.
	alignWindow, longestWindow = 8 * time.Second, 28 * time.Second
	// A final comes before this much more audio has been fed.
	keptAudio = time.Minute
	// No one says this many words in this time.
	crowdedWords, crowdedTime = 8, 500 * time.Millisecond
)

// Align returns the words of a transcript with their times in the audio, which read gives as 16 kHz mono
// until io.EOF. The audio is first recognized, to find which words belong in each window.
func (e *Engine) Align(
	ctx context.Context, cfg StreamConfig, transcript string, read func() ([]float32, error),
) (ledger.Words, error) {
	decoder, err := e.model.NewDecoder("")
	if err != nil {
		return nil, err
	}
	a := &aligner{decoder: decoder, words: splitWords(strings.Join(strings.Fields(transcript), " "))}
	cfg.Wait, cfg.FinalsOnly, cfg.MaxLag = true, true, 0
	s, err := e.NewStream(cfg, a.hear, nil)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	for err == nil {
		var pcm []float32
		pcm, err = read()
		a.record(pcm)
		s.Feed(pcm)
		if err := errors.Join(ctx.Err(), a.advance(ctx)); err != nil {
			return nil, err
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if err := s.Flush(); err != nil {
		return nil, err
	}
	if err := a.finish(ctx); err != nil {
		return nil, err
	}
	return a.timed, nil
}

// An aligner works through a transcript, from one pair of words that the recognizer heard too to the next.
type aligner struct {
	decoder model.Decoder
	words   []string // not yet timed
	timed   ledger.Words
	recent  model.Clip

	mu     sync.Mutex
	finals []asr.Result // not yet taken in

	clips    []model.Clip // the speech after the timed words
	heard    ledger.Words // in it
	language string
}

func (a *aligner) hear(r asr.Result) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.finals = append(a.finals, r)
}

func (a *aligner) record(pcm []float32) {
	if old := int64(len(a.recent.PCM)) - samples(keptAudio); old > 0 {
		a.recent = model.Clip{Start: a.recent.Start + old, PCM: a.recent.PCM[old:]}
	}
	a.recent.PCM = append(a.recent.PCM, pcm...)
}

// advance takes in the new finals, and times the windows that they complete.
func (a *aligner) advance(ctx context.Context) error {
	a.mu.Lock()
	finals := a.finals
	a.finals = nil
	a.mu.Unlock()
	for _, r := range finals {
		_, clips := splitClips([]model.Clip{a.recent}, samples(*r.Start))
		clips, _ = splitClips(clips, samples(*r.End))
		for _, clip := range clips {
			a.clips = append(a.clips, model.Clip{Start: clip.Start, PCM: slices.Clone(clip.PCM)})
		}
		a.heard, a.language = append(a.heard, r.Words.All()...), r.Language
		if length(a.clips) < alignWindow {
			continue
		}
		if heard, said := a.anchor(); heard > 0 {
			if err := a.force(ctx, heard, said); err != nil {
				return err
			}
		}
		if length(a.clips) > longestWindow {
			return a.misfit()
		}
	}
	return nil
}

func (a *aligner) finish(ctx context.Context) error {
	if err := a.advance(ctx); err != nil {
		return err
	}
	const slack = 8 // words at the end that either side may have to itself
	heard, said := len(a.heard), len(a.words)
	if said > 2*heard+slack || heard > 2*said+slack || (said > 0 && len(a.clips) == 0) {
		return a.misfit()
	}
	if (said > slack || len(a.timed) == 0) && 4*len(matches(a.heard, a.words)) < said {
		return a.misfit()
	}
	return a.force(ctx, heard, said)
}

// anchor finds the last place in a window where both have the same two words, with enough
// agreement before it. It returns how many of each come before the second of them.
func (a *aligner) anchor() (heard, said int) {
	pairs := matches(a.heard, a.words[:min(len(a.words), 2*len(a.heard)+30)])
	for i := len(pairs) - 1; i > 0; i-- {
		p := pairs[i]
		window, _ := splitClips(a.clips, samples(a.heard[p.heard].Start.Duration()))
		inARow := pairs[i-1] == pair{p.heard - 1, p.said - 1}
		if inARow && 3*i >= max(p.heard, p.said) && length(window) <= longestWindow {
			return p.heard, p.said
		}
	}
	return 0, 0
}

// force times the transcript's next words in the audio of the first heard ones.
func (a *aligner) force(ctx context.Context, heard, said int) error {
	if said == 0 {
		return nil
	}
	window, rest := a.clips, []model.Clip(nil)
	if heard < len(a.heard) {
		window, rest = splitClips(a.clips, samples(a.heard[heard-1].End.Duration()))
	}
	if len(window) == 0 {
		return a.misfit()
	}
	placed, err := a.decoder.Align(ctx, window, a.language, a.words[:said])
	if err != nil {
		return err
	}
	for i := crowdedWords; i < len(placed); i++ {
		if duration(placed[i].End-placed[i-crowdedWords].End) < crowdedTime {
			return a.misfit()
		}
	}
	end := window[len(window)-1].End()
	a.timed = append(a.timed, timeWords(strings.Join(a.words[:said], ""), placed, window[0].Start, end).All()...)
	a.clips, a.heard, a.words = rest, a.heard[heard:], a.words[said:]
	return nil
}

func (a *aligner) misfit() error {
	var at time.Duration
	if len(a.timed) > 0 {
		at = a.timed[len(a.timed)-1].End.Duration()
	}
	const quoted = 25
	var heard string
	for _, w := range a.heard[:min(len(a.heard), quoted)] {
		heard += " " + strings.TrimSpace(w.Text)
	}
	return fmt.Errorf("the transcript does not fit the audio after %v: it goes on %q, but the recognizer hears %q; "+
		"check that it is the whole transcript of this recording, or try --language or a larger --model",
		at.Round(time.Second), strings.TrimSpace(strings.Join(a.words[:min(len(a.words), quoted)], "")),
		strings.TrimSpace(heard))
}

// splitClips divides clips at about a position.
func splitClips(clips []model.Clip, position int64) (before, after []model.Clip) {
	for _, clip := range clips {
		at := min(max(0, alignDown(position)-clip.Start), int64(len(clip.PCM)))
		if at > 0 {
			before = append(before, model.Clip{Start: clip.Start, PCM: clip.PCM[:at]})
		}
		if at < int64(len(clip.PCM)) {
			after = append(after, model.Clip{Start: clip.Start + at, PCM: clip.PCM[at:]})
		}
	}
	return before, after
}

// A pair is the number of the same word among those heard and those said.
type pair struct{ heard, said int }

// matches pairs the words heard with the start of those said. A match scores 2, and any edit costs 1.
func matches(heard ledger.Words, said []string) []pair {
	a, b := make([]string, len(heard)), make([]string, len(said))
	for i, w := range heard {
		a[i] = hanzi.Simplified(bare(w.Text))
	}
	for j, w := range said {
		b[j] = hanzi.Simplified(bare(w))
	}
	same := func(i, j int) bool { return a[i-1] == b[j-1] }
	scores := make([][]int, len(heard)+1)
	for i := range scores {
		scores[i] = make([]int, len(said)+1)
		for j := range scores[i] {
			switch {
			case i == 0 || j == 0:
				scores[i][j] = -i - j
			case same(i, j):
				scores[i][j] = scores[i-1][j-1] + 2
			default:
				scores[i][j] = max(scores[i-1][j-1], scores[i-1][j], scores[i][j-1]) - 1
			}
		}
	}
	var pairs []pair
	i := len(heard)
	for j := slices.Index(scores[i], slices.Max(scores[i])); i > 0 && j > 0; {
		switch {
		case same(i, j):
			i, j = i-1, j-1
			pairs = append(pairs, pair{i, j})
		case scores[i][j] == scores[i-1][j-1]-1:
			i, j = i-1, j-1
		case scores[i][j] == scores[i-1][j]-1:
			i--
		default:
			j--
		}
	}
	slices.Reverse(pairs)
	return pairs
}
