package assets

import (
	"bytes"
	"crypto/tls"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestHowLongARequestIsTriedAgain(t *testing.T) {
	down := &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	for name, c := range map[string]struct {
		err error
		// Data arrives on the tries before flowsUntil, and all is well from back on.
		flowsUntil, back time.Duration
		succeeds         bool
		least, most      time.Duration
	}{
		"no network":      {down, 0, time.Hour, false, 5 * time.Second, 10 * time.Second},
		"late network":    {down, 0, 5 * time.Second, true, 5 * time.Second, 10 * time.Second},
		"outage":          {down, time.Second, 100 * time.Second, true, 100 * time.Second, 105 * time.Second},
		"gone for good":   {down, time.Second, time.Hour, false, 115 * time.Second, 122 * time.Second},
		"breaks for ever": {errBrokeOff, time.Hour, 10 * time.Minute, true, 10 * time.Minute, 11 * time.Minute},
		"busy":            {&statusError{code: 503}, 0, time.Minute, true, time.Minute, 65 * time.Second},
		"told to wait":    {&statusError{code: 429, retryAfter: time.Minute}, 0, time.Second, true, time.Minute, time.Minute},
		"refused":         {&statusError{code: 404}, 0, time.Second, false, 0, 0},
		"bad certificate": {&tls.CertificateVerificationError{Err: os.ErrInvalid}, 0, time.Second, false, 0, 0},
		"full disk":       {&os.PathError{Err: syscall.ENOSPC}, time.Hour, time.Second, false, 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			err := Store{}.retry(t.Context(), func() (bool, error) {
				if time.Since(start) >= c.back {
					return true, nil
				}
				return time.Since(start) < c.flowsUntil, c.err
			})
			if took := time.Since(start); (err == nil) != c.succeeds || took < c.least || took > c.most {
				t.Errorf("%s: %v after %v", name, err, took)
			}
		})
	}
}

func TestADownloadOutlivesTriesThatBringNothing(t *testing.T) {
	tries := 0
	h := newHub(t, func(w http.ResponseWriter, r *http.Request) {
		tries++
		switch tries {
		case 1:
			w.Header().Set("Content-Length", "2097152")
			_, _ = w.Write(weights[:1000])
		case 2:
			w.WriteHeader(http.StatusBadGateway)
		case 3:
			panic(http.ErrAbortHandler)
		default:
			serveWeights(w, r)
		}
	})
	var said bytes.Buffer
	wantWeights(t, Store{Dir: t.TempDir(), Progress: &said})
	if h.ranges[len(h.ranges)-1] != "bytes=1000-" || strings.Count(said.String(), "\nthe download of") != 1 {
		t.Errorf("asked for %q, and said %q", h.ranges, said.String())
	}
}
