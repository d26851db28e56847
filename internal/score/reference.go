package score

import (
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// noSpeech as a whole transcript says that nothing is said, whatever it sounds like.
	noSpeech = "[no speech]"
	// leastSpeech is the most that a knock or a cough may pass for.
	leastSpeech = 300 * time.Millisecond
	// overhang is how far past the audio's end an aligner may put the last word.
	overhang = time.Second
	// These are above the fastest speech, the second even in Thai letters.
	mostWordsASecond, mostCharactersASecond = 10.0, 30.0
)

// The endings that are looked for, in order of preference.
var (
	transcriptEndings = []string{".txt", ".srt", ".vtt"}
	wordsEndings      = []string{WordsEnding, ".words.csv"}
)

// A Recording is an audio file, whose references lie beside it.
type Recording struct {
	Folder fs.FS  // the folder that holds it
	Path   string // as the user knows it
	Length time.Duration
	// Speech measures how much of it is speech. It is called only for an empty reference.
	Speech func() (time.Duration, error)
}

// A Reference is what was said in a recording. Transcript and Words are each
// nil when unknown, and empty when nothing was said.
type Reference struct {
	Transcript []string // an utterance each
	Words      []Word
	// Warnings are for the user: what was passed over or assumed, and the remedy.
	Warnings []string
}

// Reference reads the transcript and the word table beside the recording,
// in any letter case. One that cannot belong to the audio is an error.
func (r Recording) Reference() (Reference, error) {
	ref, err := r.Transcript()
	if err != nil {
		return ref, err
	}
	path, words, err := readBeside(r, wordsEndings, ReadWords)
	switch {
	case path == "" || err != nil:
		return ref, err
	case len(words) == 0 && (ref.Transcript == nil || len(ref.Transcript) > 0):
		ref.warn("%s has no words, so it is not used; `captions align --force %s` fills it", path, r.Path)
	default:
		ref.Words = words
	}
	return ref, r.checkTimes(path, words)
}

// Transcript is Reference without the word table.
func (r Recording) Transcript() (ref Reference, err error) {
	path, lines, err := readBeside(r, transcriptEndings, ReadTranscript)
	if path == "" || err != nil {
		return ref, err
	}
	if len(lines) == 1 && strings.EqualFold(lines[0], noSpeech) {
		return Reference{Transcript: []string{}}, nil
	}
	tokens := tokenize(strings.Join(lines, " "))
	fastest := mostWordsASecond
	if unitOf(tokens) == unitCharacter {
		fastest = mostCharactersASecond
	}
	if float64(len(tokens)) > fastest*(r.Length+overhang).Seconds() {
		return ref, fmt.Errorf(
			"%s has %d %ss, more than can be said in the %v of %s; give the transcript of this audio",
			path, len(tokens), unitOf(tokens), r.Length.Round(time.Millisecond), r.Path)
	}
	if len(tokens) == 0 {
		speech, err := r.Speech()
		if err != nil {
			return ref, err
		}
		if speech > leastSpeech {
			ref.warn("%s is empty, but %s has %.1f s of speech, so errors are not counted; "+
				"write in it what is said, or %s",
				path, r.Path, speech.Seconds(), noSpeech)
			return ref, nil
		}
	}
	ref.Transcript = lines
	if !strings.EqualFold(filepath.Ext(path), ".txt") {
		ref.warn("the subtitles in %s are taken as what was said; if a recognizer wrote them, correct them first", path)
	}
	return ref, nil
}

func (ref *Reference) warn(format string, args ...any) {
	ref.Warnings = append(ref.Warnings, fmt.Sprintf(format, args...))
}

func (r Recording) checkTimes(path string, words []Word) error {
	var last Word
	for _, word := range words {
		if word.End > last.End {
			last = word
		}
	}
	limit := r.Length + overhang
	if last.End <= limit {
		return nil
	}
	remedy := "give the table of this audio, or make one with `captions align --force " + r.Path + "`"
	// No word lasts ten seconds, and nearly every word lasts ten milliseconds.
	if last.End/1000 <= limit && last.End-last.Start >= 10*time.Second {
		remedy = "the times look like milliseconds, so divide them by 1000 to give seconds"
	}
	return fmt.Errorf("%s: %.40q ends at %.2f s, but %s lasts only %.2f s; %s",
		path, last.Text, last.End.Seconds(), r.Path, r.Length.Seconds(), remedy)
}

// readBeside reads the first file that has one of the endings. The path is "" if there is none.
func readBeside[T any](r Recording, endings []string, read func(io.Reader) ([]T, error)) (string, []T, error) {
	name, err := r.find(endings)
	if name == "" || err != nil {
		return "", nil, err
	}
	path := filepath.Join(filepath.Dir(r.Path), name)
	file, err := r.Folder.Open(name)
	if err != nil {
		return path, nil, fmt.Errorf("%s: %w", path, err)
	}
	defer file.Close()
	items, err := read(file)
	if err != nil {
		return path, nil, fmt.Errorf("%s: %w", path, err)
	}
	return path, append([]T{}, items...), nil
}

func (r Recording) find(endings []string) (string, error) {
	entries, err := fs.ReadDir(r.Folder, ".")
	if err != nil {
		return "", fmt.Errorf("looking for a transcript beside %s: %w", r.Path, err)
	}
	stem := strings.TrimSuffix(filepath.Base(r.Path), filepath.Ext(r.Path))
	for _, ending := range endings {
		var found []string
		for _, entry := range entries {
			if strings.EqualFold(entry.Name(), stem+ending) && !entry.IsDir() {
				found = append(found, entry.Name())
			}
		}
		if slices.Contains(found, stem+ending) {
			return stem + ending, nil
		}
		if i := slices.IndexFunc(found, func(name string) bool { return strings.HasPrefix(name, stem) }); i >= 0 {
			return found[i], nil
		}
		if len(found) > 0 {
			return found[0], nil
		}
	}
	return "", nil
}
