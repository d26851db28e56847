package cli

import (
	"github.com/spf13/cobra"

	"captions/internal/engine/compat"
	"captions/internal/engine/server"
)

// hostedRoutes are those in OpenAI's and Deepgram's formats.
type hostedRoutes struct {
	compat.Service
	translateModel string
}

// addHostedRoutes gives a server those routes, and its command their flags.
func addHostedRoutes(cmd *cobra.Command, s *server.Server) *hostedRoutes {
	h := &hostedRoutes{Service: compat.Service{Server: s, MaxAudio: compat.DefaultMaxAudio}}
	s.Routes = h.Routes()
	flags := cmd.Flags()
	flags.IntVar(&h.MaxUpload, "max-upload", compat.DefaultMaxUpload, "largest upload of a file, in bytes")
	durationFlag(cmd, &h.MaxAudio, "max-audio", "longest audio in an uploaded file")
	flags.IntVar(&s.MaxFiles, "max-files", server.DefaultMaxFiles, "most uploaded files at once")
	flags.StringVar(&h.translateModel, "translate-model", "",
		"model for /v1/audio/translations, such as small (default: --model)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if h.MaxUpload < 1 || h.MaxAudio <= 0 || s.MaxFiles < 1 {
			return usagef("give a --max-upload, --max-audio and --max-files above 0")
		}
		return nil
	}
	return h
}
