package pipeline_test

import (
	"context"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"captions/internal/report"
	"captions/ledger"
)

func TestAMoveIsAtOnceAndNoFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hosts [2]*host
		for i, name := range []string{"first", "second"} {
			h := newHost(t, fake{decode: 40 * ms})
			h.stop()
			h.server.Name, h.server.Drain, hosts[i] = name, 10*time.Second, h
			h.start()
		}
		var current atomic.Int32
		r := newRig(talk(3, 6), hosts[0].as("balancer"))
		r.Primary.Target.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			return hosts[current.Load()].dial(ctx, network, address)
		}
		time.AfterFunc(1500*ms, func() {
			current.Store(1)
			hosts[0].stop()
		})
		run := r.runWhole(t)

		s, final := run.Summary, r.eventsOf(ledger.TypeFinal)[0]
		if s.Moves != 1 || s.Disconnects != 0 || len(s.Outages) != 0 || len(s.Instances) != 2 {
			t.Fatalf("%d moves, %d disconnects, outages %v, instances %v",
				s.Moves, s.Disconnects, s.Outages, s.Instances)
		}
		if after := (s.Instances[1].From - final.T.Millis()).Duration(); after < 0 || after > 20*ms {
			t.Errorf("moved %v after the phrase's final", after)
		}
		remarks := strings.Join(report.Remarks(run), " ")
		if !strings.Contains(remarks, "changed: first, then second from") {
			t.Error(remarks)
		}
	})
}
