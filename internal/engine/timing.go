package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	fixtures "captions/audio-fixtures"
	"captions/capture"
	"captions/internal/cputime"
	"captions/internal/engine/model"
	"captions/internal/finetime"
)

// A Timing is how fast a machine runs the base model.
type Timing struct {
	// Cost is the processor time of one pass on one thread, for each second of
	// speech. Other programs lengthen it far less than they do the clock's time.
	Cost float64 `json:"cost"`
	// Busy means that other programs took turns on the core meanwhile.
	Busy    bool    `json:"busy"`
	Machine Machine `json:"machine"`
}

// A Machine is what a Timing holds for.
type Machine struct {
	Graphs string `json:"graphs"` // differs with the processor's instructions
	Cores  int    `json:"cores"`
	GiB    int    `json:"memory_gib"` // rounded; 0 if unknown
}

// ThisMachine describes what this process may use.
func ThisMachine() Machine {
	_, weights, _ := strings.Cut(kinds[0].Format, "-")
	return Machine{Graphs: runtime.GOARCH + "-" + weights, Cores: runtime.GOMAXPROCS(0), GiB: memoryGiB()}
}

// memoryGiB reads Linux's figures for the machine and the container.
func memoryGiB() int {
	var kib float64
	info, _ := os.ReadFile("/proc/meminfo")
	if _, err := fmt.Sscanf(string(info), "MemTotal: %f kB", &kib); err != nil {
		return 0
	}
	limit, _ := os.ReadFile("/sys/fs/cgroup/memory.max")
	if bytes, err := strconv.ParseFloat(strings.TrimSpace(string(limit)), 64); err == nil {
		kib = min(kib, bytes/1024)
	}
	return max(1, int(math.Round(kib/(1<<20))))
}

// timingPath is $CAPTIONS_TIMING, or else a file in the cache.
func (cfg Config) timingPath() (string, error) {
	store, err := cfg.store(true)
	return cmp.Or(os.Getenv("CAPTIONS_TIMING"), filepath.Join(store.Dir, "timing.json")), err
}

// SavedTiming returns the timing that was last saved, if it is of this machine.
func SavedTiming(cfg Config) (t Timing, found bool) {
	path, err := cfg.timingPath()
	if err != nil {
		return t, false
	}
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &t) != nil {
		return t, false
	}
	return t, t.Cost > 0 && t.Machine == ThisMachine()
}

// Save keeps the timing for SavedTiming.
func (t Timing) Save(cfg Config) error {
	path, err := cfg.timingPath()
	if err != nil {
		return err
	}
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

// Time takes the best of a few passes of the base model over a built-in recording.
func Time(ctx context.Context, cfg Config) (t Timing, err error) {
	cfg = cfg.with("base")
	cfg.Threads = 1
	e, err := Load(ctx, cfg)
	if err != nil {
		return t, err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	cost, busy, err := e.timePasses(ctx, 4)
	return Timing{Cost: cost, Busy: busy, Machine: ThisMachine()}, err
}

// timePasses returns the least processor time that a pass took for each second of speech, and Timing.Busy.
func (e *Engine) timePasses(ctx context.Context, passes int) (cost float64, busy bool, err error) {
	const seconds = 6
	speech, err := builtinSpeech(seconds)
	if err != nil {
		return 0, false, err
	}
	var least, used time.Duration = math.MaxInt64, 0
	began := finetime.Now()
	for range passes {
		decoder, err := e.model.NewDecoder("") // a new one remembers nothing of the audio
		if err != nil {
			return 0, false, err
		}
		request := model.Request{Clips: []model.Clip{{PCM: speech}}, Language: "en"}
		before := cputime.Process()
		if _, err := decoder.Transcribe(ctx, request); err != nil {
			return 0, false, err
		}
		pass := cputime.Process() - before
		least, used = min(least, pass), used+pass
	}
	return least.Seconds() / seconds, finetime.Since(began) > used*5/4, nil
}

func builtinSpeech(seconds int) ([]float32, error) {
	wav, err := fixtures.FS.Open("a.wav")
	if err != nil {
		return nil, err
	}
	file, err := capture.Decode(wav, "a.wav", capture.Raw{})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	pcm := make([]float32, seconds*model.SampleRate)
	for filled := 0; filled < len(pcm); {
		n, err := file.Read(pcm[filled:])
		if err != nil {
			return nil, err
		}
		filled += n
	}
	return pcm, nil
}
