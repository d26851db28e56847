package input

import (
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
	return capture.OpenMicrophone(capture.MicConfig{
		Device: set.Device, Rate: set.Samplerate, Blocksize: capture.Blocksize(set.Blocksize),
		HighLatency: set.HostLatency == "high", HostLog: HostLog(log), Channel: channel,
	})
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
