package cli

import (
	"bytes"
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"captions/internal/engine"
	"captions/internal/input"
	"captions/internal/score"
	"captions/settings"
)

func (a *app) alignCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "align FILE", Short: "Time each word of the transcript beside a recording", Args: cobra.ExactArgs(1),
		Long: "Force the transcript beside FILE (NAME.txt, .srt or .vtt) through the built-in model, and write\n" +
			"NAME.words.tsv. With that file, a replay times every server against the same word ends.",
		Example: "  captions align talk.wav && captions replay --fixture talk.wav",
	}
	force := cmd.Flags().Bool("force", false, "replace a word table that is already there")
	a.addSettings(cmd, settings.GroupModel, settings.GroupSpeech)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path := args[0]
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return usagef("%s is not a file; give a recording that has its transcript beside it", path)
		}
		name := strings.TrimSuffix(path, filepath.Ext(path))
		table := name + score.WordsEnding
		if _, err := os.Lstat(table); err == nil && !*force {
			return usagef("%s is already there; give --force to replace it", table)
		}
		words, err := a.align(cmd.Context(), &input.Fixture{Path: path}, name)
		if err != nil {
			return err
		}
		var text bytes.Buffer
		if err := score.WriteWords(&text, words); err != nil {
			return err
		}
		if err := os.WriteFile(table, text.Bytes(), 0o600); err != nil {
			return err
		}
		a.log.Info().Msgf("wrote the times of %d words to %s", len(words), table)
		return nil
	}
	return cmd
}

func (a *app) align(ctx context.Context, fixture *input.Fixture, name string) ([]score.Word, error) {
	set := a.settings
	if err := engine.CheckLanguage(set.Language); err != nil {
		return nil, usageError{err}
	}
	// The length only bounds the transcript, which aligning checks more closely.
	ref, err := fixture.Recording(input.FileConfig(set), math.MaxInt64/2).Transcript()
	if err != nil {
		return nil, err
	}
	if len(ref.Transcript) == 0 {
		return nil, usagef("%s has no transcript with words in it; write what is said in %s.txt", fixture.Path, name)
	}
	file, err := fixture.Open(input.FileConfig(set))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	cfg := a.host().EngineConfig(set)
	cfg.PartialModel = ""
	recognizer, err := engine.Load(ctx, cfg)
	if err != nil {
		return nil, err
	}
	defer recognizer.Close()

	timed, err := recognizer.Align(ctx, engine.StreamConfigOf(set),
		strings.Join(ref.Transcript, " "), input.MonoReader(ctx, file))
	for _, warning := range append(ref.Warnings, file.Warnings()...) {
		a.log.Warn().Msg(warning)
	}
	words := make([]score.Word, len(timed))
	for i, w := range timed {
		words[i] = score.Word{Text: strings.TrimSpace(w.Text), Start: w.Start.Duration(), End: w.End.Duration()}
	}
	return words, err
}
