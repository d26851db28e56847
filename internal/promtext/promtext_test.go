package promtext

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestPage(t *testing.T) {
	var page Page
	var h Histogram
	h.Observe(time.Second)
	h.Observe(time.Minute)
	page.Gauge("up", "Whether it is.").Flag(true, "name", "a\"b\\\n会\xff", "kind", "c")
	page.Histogram("wait_seconds", "Waits.").Buckets(&h)
	answer := httptest.NewRecorder()
	page.Send(answer)
	for _, want := range []string{
		"# HELP up Whether it is.\n# TYPE up gauge\n" + `up{name="a\"b\\\n会?",kind="c"} 1` + "\n",
		`wait_seconds_bucket{le="0.75"} 0` + "\n" + `wait_seconds_bucket{le="1"} 1` + "\n",
		`wait_seconds_bucket{le="+Inf"} 2` + "\nwait_seconds_sum 61\nwait_seconds_count 2\n",
	} {
		if !strings.Contains(answer.Body.String(), want) {
			t.Errorf("no %q in\n%s", want, answer.Body)
		}
	}
}
