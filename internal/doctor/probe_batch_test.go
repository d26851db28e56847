package doctor

import (
	"strings"
	"testing"
	"testing/synctest"

	"captions/asr"
	"captions/asr/asrtest"
	"captions/internal/servers"
)

func TestAProbeOfAFileServerFindsAWrongKeyOrPath(t *testing.T) {
	for _, c := range []struct{ key, path, want string }{
		{"right", "", ""}, {"wrong", "", "HTTP 401"}, {"right", "/v1/audio", "HTTP 404"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var s servers.Recognizer
			s.Dialect, s.Options.Key = asr.OpenAIHTTP, c.key
			s.Target = asrtest.OpenAIHTTP.Start(t, asrtest.Options{Key: "right"}).Target()
			s.Target.URL.Path = c.path
			if got := ProbeServer(t.Context(), &s, 1).Error; !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
				t.Errorf("%+v gave %q", c, got)
			}
		})
	}
}
