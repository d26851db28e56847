package record

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/rs/zerolog"

	"captions/capture"
	"captions/internal/oserror"
	"captions/ledger"
	"captions/settings"
)

// audioBacklog is the chunks that a recording may fall behind before it gets a gap.
const audioBacklog = 2048

// Archive returns the archive that the settings name.
func Archive(set settings.Set) ledger.Archive {
	if set.Archive != "" {
		return ledger.Archive{Dir: set.Archive}
	}
	home, _ := os.UserHomeDir() // without one, the folder is relative
	data := filepath.Join(home, ".local", "share")
	switch runtime.GOOS {
	case "darwin":
		data = filepath.Join(home, "Library", "Application Support")
	case "windows":
		data = os.Getenv("LocalAppData")
	}
	return ledger.Archive{Dir: filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), data), "captions", "runs")}
}

// Files are one run's ledger and recording. When a write fails they warn once
// and let the run go on. Until they are created they keep nothing.
type Files struct {
	Log     zerolog.Logger
	Archive ledger.Archive

	file      *os.File
	audio     chan capture.Chunk
	recording sync.WaitGroup
}

// Create makes a run's ledger, and with record also its recording.
func (f *Files) Create(id string, record bool) (err error) {
	f.file, err = f.Archive.Create(id)
	if oserror.DiskFull(err) {
		f.warn("ledger", err)
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot write to the archive: %w; --archive names another folder", err)
	}
	if !record {
		return nil
	}
	wav, err := capture.CreateWAV(f.Archive.Recording(id))
	if err != nil {
		f.file.Close()
		f.file = nil
		// If they stay, they are only empty files.
		_, _ = os.Remove(f.Archive.Path(id)), os.Remove(f.Archive.Recording(id))
		return fmt.Errorf("cannot record: %w; free some space, or use --archive", err)
	}
	f.audio = make(chan capture.Chunk, audioBacklog)
	f.recording.Go(func() {
		var err error
		for c := range f.audio {
			if err == nil {
				err = wav.Write(c.Pos, c.PCM)
				f.warn("recording", err)
			}
		}
		if closeErr := wav.Close(); err == nil {
			f.warn("recording", closeErr)
		}
	})
	return nil
}

// Add writes an event to the ledger.
func (f *Files) Add(e ledger.Event) {
	if f.file == nil {
		return
	}
	// Writing on after a failure would leave a broken line in mid-file.
	if err := ledger.Write(f.file, e); err != nil {
		f.warn("ledger", err)
		f.file.Close()
		f.file = nil
	}
}

// AddAudio records a chunk. It never blocks.
func (f *Files) AddAudio(c capture.Chunk) {
	select {
	case f.audio <- c:
	default:
	}
}

func (f *Files) warn(what string, err error) {
	if err != nil {
		f.Log.Warn().Msgf("the %s stops here: %v; captions go on. Free some space, or use --archive next time", what, err)
	}
}

// Close finishes the files.
func (f *Files) Close() {
	if f.audio != nil {
		close(f.audio)
		f.recording.Wait()
	}
	if f.file != nil {
		f.warn("ledger", f.file.Close())
	}
}
