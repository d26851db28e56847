package live_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"captions/asr"
	"captions/asr/asrtest"
	"captions/ledger"
	"captions/live"
	"captions/transport"
)

// measure says some sentences to a stand-in, over the link that the settings emulate.
func measure(t *testing.T, standIn asrtest.StandIn, given map[string]string) (summary ledger.Summary) {
	synctest.Test(t, func(t *testing.T) {
		o := saying(t, slices.Repeat([][]int{{1, 9, 3, 12}}, 9)...)
		server := standIn.Start(t, asrtest.Options{})
		o.Dialects[0] = standIn.Dialect
		o.Dialects[0].Name = "own"
		o.Dialects[0].Open = func(ctx context.Context, asked transport.Target, opts asr.Options) (asr.Session, error) {
			target := server.Target()
			target.Link = asked.Link
			return standIn.Dialect.Open(ctx, target, opts)
		}
		maps.Copy(o.Settings, given)
		run, err := live.Run(t.Context(), o)
		if err != nil {
			t.Fatal(err)
		}
		summary = run.Summary
		time.Sleep(time.Minute) // for the timers of the emulated link
	})
	return summary
}

func TestFollowingAdviceOnTheDialectOrTheLinkShortensTheWait(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	type given = map[string]string
	for _, test := range []struct {
		advice        string
		server        asrtest.StandIn
		before, after given
	}{
		{"a --dialect that streams", asrtest.OpenAIHTTP, given{"model": "whisper-1"}, nil},
		{"a lower --net-delay", asrtest.AssemblyAI, given{"net-delay": "400ms"}, given{"net-delay": "40ms"}},
		{"a higher --net-rate", asrtest.AssemblyAI, given{"net-rate": "250kbit"}, given{"net-rate": "1mbit"}},
	} {
		t.Run(test.advice, func(t *testing.T) {
			before := measure(t, test.server, test.before)
			if v := before.Verdict; v == nil || !strings.Contains(v.Sentence, test.advice) {
				t.Fatalf("the verdict is %+v", v)
			}
			after := measure(t, asrtest.AssemblyAI, test.after)
			was, _ := before.Median(ledger.WordToShown)
			if is, timed := after.Median(ledger.WordToShown); !timed || is > was-100 {
				t.Errorf("words waited %v ms, and then %v, after: %s", was, is, before.Verdict.Sentence)
			}
			t.Log(was, before.Verdict.Sentence)
		})
	}
}
