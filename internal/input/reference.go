package input

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	fixtures "captions/audio-fixtures"
	"captions/capture"
	"captions/internal/score"
)

// Recording gives the fixture, which lasts length, to package score, to read the references beside it.
func (f *Fixture) Recording(raw capture.FileConfig, length time.Duration) score.Recording {
	var folder fs.FS = fixtures.FS
	if !f.Embedded {
		folder = os.DirFS(filepath.Dir(f.Path))
	}
	speech := func() (time.Duration, error) { return f.speech(raw) }
	return score.Recording{Folder: folder, Path: f.Path, Length: length, Speech: speech}
}

// speech returns how much of the fixture the speech detector takes for speech.
func (f *Fixture) speech(raw capture.FileConfig) (time.Duration, error) {
	file, err := f.Open(raw)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	format := file.Format()
	resampler, detector := capture.NewResampler(format.Rate, capture.Rate), capture.NewDetector()
	buffer := make([]float32, 4096*format.Channels)
	var edges []capture.Edge
	var pos time.Duration
	for err == nil {
		var n int
		n, err = file.Read(buffer)
		mono := make([]float32, n/format.Channels)
		for i, sample := range buffer[:len(mono)*format.Channels] {
			mono[i/format.Channels] += sample / float32(format.Channels)
		}
		pcm := resampler.Process(mono)
		edges = append(edges, detector.Push(pos, pcm)...)
		pos += time.Duration(len(pcm)) * time.Second / capture.Rate
	}
	if !errors.Is(err, io.EOF) {
		return 0, err
	}
	// Edges alternate, and the audio's end closes a span that is still open.
	edges = append(append(edges, detector.Flush()...), capture.Edge{Pos: pos})
	var total time.Duration
	for i := 1; i < len(edges); i += 2 {
		total += edges[i].Pos - edges[i-1].Pos
	}
	return total, nil
}
