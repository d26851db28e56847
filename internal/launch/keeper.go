package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"github.com/rs/zerolog"

	"captions/capture"
	"captions/internal/settings"
	"captions/ledger"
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

// A Keeper writes one run's files. When a write fails it warns once and lets the run go on.
type Keeper struct {
	log     zerolog.Logger
	archive ledger.Archive

	file      *os.File
	audio     chan capture.Chunk
	recording sync.WaitGroup
}

// Keeper returns a keeper for the archive that the settings name. It keeps nothing until it is opened.
func (l *Launcher) Keeper(set settings.Set) *Keeper {
	return &Keeper{log: l.Log, archive: Archive(set)}
}

// Open creates a run's ledger, and with record also its recording.
func (k *Keeper) Open(id string, record bool) (err error) {
	k.file, err = k.archive.Create(id)
	if errors.Is(err, syscall.ENOSPC) {
		k.warn("ledger", err)
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot write to the archive: %w; --archive names another folder", err)
	}
	if !record {
		return nil
	}
	wav, err := capture.CreateWAV(k.archive.Recording(id))
	if err != nil {
		return fmt.Errorf("cannot record: %w", err)
	}
	k.audio = make(chan capture.Chunk, audioBacklog)
	k.recording.Go(func() {
		var err error
		for c := range k.audio {
			if err == nil {
				err = wav.Write(c.Pos, c.PCM)
				k.warn("recording", err)
			}
		}
		if closeErr := wav.Close(); err == nil {
			k.warn("recording", closeErr)
		}
	})
	return nil
}

// Add writes an event to the ledger.
func (k *Keeper) Add(e ledger.Event) {
	if k.file == nil {
		return
	}
	// Writing on after a failure would leave a broken line in mid-file.
	if err := ledger.Write(k.file, e); err != nil {
		k.warn("ledger", err)
		k.file.Close()
		k.file = nil
	}
}

func (k *Keeper) addAudio(c capture.Chunk) {
	select {
	case k.audio <- c:
	default:
	}
}

func (k *Keeper) warn(what string, err error) {
	if err != nil {
		k.log.Warn().Msgf("the %s stops here: %v; captions go on. Free some space, or use --archive next time", what, err)
	}
}

// Close finishes the files.
func (k *Keeper) Close() {
	if k.audio != nil {
		close(k.audio)
		k.recording.Wait()
	}
	if k.file != nil {
		k.warn("ledger", k.file.Close())
	}
}
