package input

import (
	"errors"
	"io"
	"strings"

	"github.com/rs/zerolog"

	"captions/capture"
	"captions/settings"
)

// OpenMicrophone opens the input device that the settings name.
func OpenMicrophone(set settings.Set, log zerolog.Logger) (capture.Source, error) {
	return openMicrophone(set, set.Channel, log)
}

func openMicrophone(set settings.Set, channel int, log zerolog.Logger) (capture.Source, error) {
	devices := set.Devices()
	if len(devices) > 1 {
		return nil, settings.Error{Err: errors.New("only `captions live` hears several inputs; give --device once")}
	}
	return capture.OpenMicrophone(micConfig(set, devices[0].Device, channel, log))
}

// OpenMicrophones opens each device that the settings name; see capture.OpenMicrophones.
func OpenMicrophones(set settings.Set, log zerolog.Logger) ([]capture.Source, error) {
	var configs []capture.MicConfig
	for _, d := range set.Devices() {
		configs = append(configs, micConfig(set, d.Device, set.Channel, log))
	}
	sources, err := capture.OpenMicrophones(configs...)
	if errors.Is(err, capture.ErrSameDevice) {
		err = settings.Error{Err: err}
	}
	return sources, err
}

func micConfig(set settings.Set, device string, channel int, log zerolog.Logger) capture.MicConfig {
	return capture.MicConfig{
		Device: device, Rate: set.Samplerate, Blocksize: capture.Blocksize(set.Blocksize),
		HighLatency: set.HostLatency == "high", HostLog: HostLog(log), Channel: channel,
	}
}

// HostLog passes the audio system's own chatter to the debug log.
func HostLog(log zerolog.Logger) io.Writer { return hostLog{log} }

type hostLog struct{ log zerolog.Logger }

func (h hostLog) Write(p []byte) (int, error) {
	for line := range strings.Lines(string(p)) {
		h.log.Debug().Str("from", "portaudio").Msg(strings.TrimSpace(line))
	}
	return len(p), nil
}
