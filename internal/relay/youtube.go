package relay

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// YouTube takes the captions of a live stream.
var YouTube = Service{
	Name: "YouTube", Source: "it is the captions ingestion URL in the stream's settings", timed: true,
	connect: func(e *endpoint) protocol {
		// YouTube does not tell its count. One that starts from the clock is past that of any earlier run.
		return &youTube{endpoint: e, seq: time.Now().Unix() % 1e9}
	},
}

const (
	stampLayout = "2006-01-02T15:04:05.000"
	// oldestStamp keeps a time stamp within the minute that YouTube accepts, retries included.
	oldestStamp = 50 * time.Second
	// slowAnswer is a round trip that says too little about the service's clock.
	slowAnswer = 500 * time.Millisecond
)

// YouTube has no escapes, and obeys <br>.
var youTubeText = strings.NewReplacer("<", "‹", ">", "›", "\n", "<br>")

type youTube struct {
	*endpoint
	// seq and stamp are those of the last caption.
	seq   int64
	stamp time.Time
	// ahead is how far YouTube's clock is ahead of ours, once measured.
	ahead    time.Duration
	measured bool
}

func (y *youTube) heartbeat() time.Duration { return 10 * time.Second }

// greet sends an empty body, which is no new caption and so takes no new number.
func (y *youTube) greet(ctx context.Context) error {
	err := y.send(ctx, y.seq, "")
	if err == nil && !y.measured {
		return errors.New("its answer is no time stamp, so this may not be YouTube's caption address")
	}
	return err
}

func (y *youTube) request(c caption) func(context.Context) error {
	stamp := time.Now().Add(y.ahead - min(time.Since(c.said), oldestStamp)).UTC()
	if !stamp.After(y.stamp) {
		stamp = y.stamp.Add(time.Millisecond)
	}
	y.seq, y.stamp = y.seq+1, stamp.Truncate(time.Millisecond)
	body := y.stamp.Format(stampLayout) + "\n" + youTubeText.Replace(c.text) + "\n"
	return func(ctx context.Context) error { return y.send(ctx, y.seq, body) }
}

// send posts a body, and reads YouTube's clock from the answer.
func (y *youTube) send(ctx context.Context, seq int64, body string) error {
	sent := time.Now()
	answer, err := y.post(ctx, fmt.Sprintf("seq=%d", seq), "text/plain", body)
	trip := time.Since(sent)
	theirs, parseErr := time.Parse(stampLayout, answer[:min(len(answer), len(stampLayout))])
	if parseErr == nil && (!y.measured || trip < slowAnswer) {
		ahead := theirs.Sub(sent.Add(trip / 2))
		if !y.measured {
			y.stamp = time.Time{} // any so far were by another clock
		}
		y.ahead, y.measured = ahead, true
	}
	return err
}
