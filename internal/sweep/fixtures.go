package sweep

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"captions/capture"
	"captions/experiments"
	"captions/internal/input"
	"captions/ledger"
)

// audioEndings pick the fixtures out of a folder.
var audioEndings = []string{
	".wav", ".flac", ".mp3", ".m4a", ".ogg", ".opus", ".aac", ".aif", ".aiff", ".mp4", ".mkv", ".webm", ".raw", ".pcm",
}

// Source returns the audio of a fixture.
func Source(f experiments.Fixture) *input.Fixture {
	return &input.Fixture{Path: f.Path, Embedded: f.Embedded}
}

// LoadFixtures gives the record a file, a folder's files, or a run's recording.
func (p *Plan) LoadFixtures(ref string) error {
	found, err := p.findFixtures(ref)
	if err != nil {
		return err
	}
	for _, source := range found {
		f, err := p.describeFixture(source)
		if err != nil {
			return err
		}
		p.Record.Fixtures = append(p.Record.Fixtures, f)
	}
	return nil
}

func (p *Plan) findFixtures(ref string) ([]*input.Fixture, error) {
	if info, err := os.Stat(ref); err == nil && info.IsDir() {
		return fixturesIn(ref)
	}
	fixture, notFound := input.FindFixture(ref)
	if notFound == nil && filepath.Ext(ref) != ".jsonl" {
		if fixture.Embedded {
			p.Archive.Log.Info().Msgf("there is no file %s here; using the built-in fixture of that name", ref)
		}
		return []*input.Fixture{fixture}, nil
	}
	path, err := p.findLiveRun(ref)
	if err != nil {
		if filepath.Ext(ref) != "" && notFound != nil {
			err = notFound
		}
		return nil, err
	}
	id := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	recording := ledger.Archive{Dir: filepath.Dir(path)}.Recording(id)
	if _, err := os.Stat(recording); err != nil {
		return nil, fmt.Errorf("run %s was not recorded, so it has no audio to replay; "+
			"`captions live --record` keeps it", id)
	}
	return []*input.Fixture{{Path: recording}}, nil
}

// findLiveRun is Archive.Find, but for it "last" passes over replays, so that the same command can be given twice.
func (p *Plan) findLiveRun(ref string) (string, error) {
	if strings.EqualFold(ref, "last") {
		entries, _, err := p.Archive.List()
		if err != nil {
			return "", err
		}
		for _, entry := range slices.Backward(entries) {
			if entry.Header.Experiment == "" {
				return entry.Path, nil
			}
		}
	}
	return p.Archive.Find(ref)
}

func fixturesIn(dir string) (found []*input.Fixture, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && !strings.HasPrefix(name, ".") &&
			slices.Contains(audioEndings, strings.ToLower(filepath.Ext(name))) {
			found = append(found, &input.Fixture{Path: filepath.Join(dir, name)})
		}
	}
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%s holds no audio; give a file, or a folder with files ending in %s", dir,
			strings.Join(audioEndings, " "))
	}
	return found, err
}

func (p *Plan) describeFixture(source *input.Fixture) (f experiments.Fixture, err error) {
	playback := p.Record.Playback
	f = experiments.Fixture{Path: source.Path, Embedded: source.Embedded}
	if f.Hash, err = source.Hash(); err != nil {
		return f, err
	}
	if f.Hash == "" {
		return f, usagef("%s can be read only once, and a replay needs it many times; save it to a file", f.Path)
	}
	whole, err := audioLength(source, input.FileConfig(p.Base))
	if err != nil {
		return f, err
	}
	f.Length = whole - playback.From
	if playback.To > 0 {
		f.Length = min(whole, playback.To) - playback.From
	}
	switch {
	case whole == 0:
		return f, fmt.Errorf("%s holds no audio; give a recording of speech", f.Path)
	case f.Length <= 0:
		return f, usagef("--from %v is past the end of %s, which lasts %v", playback.From, f.Path,
			whole.Round(time.Millisecond))
	case !f.Embedded:
		// So that --resume works from any folder.
		if f.Path, err = filepath.Abs(f.Path); err != nil {
			return f, err
		}
	}
	if p.Record.Command == experiments.TurnsCommand {
		return f, nil // turns are not scored
	}
	err = p.addReference(&f, source, whole)
	return f, err
}

func audioLength(source *input.Fixture, raw capture.FileConfig) (time.Duration, error) {
	file, err := source.Open(raw)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if file.Length() > 0 {
		return file.Length(), nil
	}
	format := file.Format()
	buffer, frames := make([]float32, 4096*format.Channels), 0
	for err == nil {
		var n int
		n, err = file.Read(buffer)
		frames += n / format.Channels
	}
	if !errors.Is(err, io.EOF) {
		return 0, err
	}
	return time.Duration(frames) * time.Second / time.Duration(format.Rate), nil
}
