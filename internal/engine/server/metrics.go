package server

import (
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"captions/asr"
	"captions/internal/promtext"
)

var (
	unreadyReasons = []string{RefusedFull, RefusedLoad, RefusedBehind, RefusedDraining}
	refusalReasons = slices.Concat([]string{RefusedOrigin, RefusedToken, RefusedFiles}, unreadyReasons)
	resultKinds    = [2]string{"partial", "final"}
)

// metrics holds what has happened since the server began.
type metrics struct {
	// audio and dropped are durations.
	audio, dropped atomic.Int64

	mu                   sync.Mutex
	refusals, departures map[string]int
	queue, decode        [len(resultKinds)]promtext.Histogram
	lag                  promtext.Histogram
}

func (m *metrics) countRefusal(reason string)   { m.count(&m.refusals, reason) }
func (m *metrics) countDeparture(reason string) { m.count(&m.departures, reason) }

func (m *metrics) count(counts *map[string]int, reason string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if *counts == nil {
		*counts = map[string]int{}
	}
	(*counts)[reason]++
}

func (m *metrics) observeLag(lag time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lag.Observe(lag)
}

func (m *metrics) observeResult(r asr.Result) {
	if r.Queue == nil || r.Compute == nil || *r.Compute == 0 { // a dropped utterance was never decoded
		return
	}
	kind := 0
	if r.Final {
		kind = 1
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queue[kind].Observe(*r.Queue)
	m.decode[kind].Observe(*r.Compute)
}

func (s *Server) serveMetrics(c *Client, w http.ResponseWriter, _ *http.Request) error {
	page := new(promtext.Page)
	page.Gauge("captions_server_info", "1, with the server's name and model.").
		Value(1, "name", s.Name, "model", s.Recognizer.Info().Model)
	s.writePresent(page, c.drain)
	s.metrics.write(page)
	page.Send(w)
	return nil
}

// writePresent writes the gauges.
func (s *Server) writePresent(page *promtext.Page, d *drain) {
	s.places.mu.Lock()
	clients, refused := slices.Collect(maps.Keys(s.places.clients)), s.obstacle(d, Live)
	s.places.mu.Unlock()

	counts := map[Use]map[string]int{Live: {ownProtocol: 0}, File: {}, Query: {}}
	for _, route := range s.Routes {
		counts[route.Use][route.Protocol] = 0
	}
	var worst time.Duration
	for _, c := range clients {
		counts[c.route.Use][c.route.Protocol]++
		if stream := c.stream.Load(); stream != nil && stream.paced() {
			worst = max(worst, stream.Lag())
		}
	}
	byProtocol := func(f promtext.Family, use Use) {
		for _, protocol := range slices.Sorted(maps.Keys(counts[use])) {
			f.Value(float64(counts[use][protocol]), "protocol", protocol)
		}
	}
	byProtocol(page.Gauge("captions_server_streams", "Live streams now."), Live)
	byProtocol(page.Gauge("captions_server_files", "Uploads being received or transcribed now."), File)
	page.Gauge("captions_server_capacity_streams", "The most live streams that would be admitted.").
		Value(float64(s.Capacity()))
	if s.Meter != nil {
		load := s.Meter.Load()
		page.Gauge("captions_server_stream_cost_ratio", "The share of the decoder that one stream of speech needs.").
			Value(load.Cost / float64(load.Slots))
	}
	f := page.Gauge("captions_server_unready", "1 for the reason that /readyz fails.")
	for _, reason := range unreadyReasons {
		f.Flag(refused != nil && refused.Reason == reason, "reason", reason)
	}
	page.Gauge("captions_server_worst_lag_seconds", "How long the oldest final of any live stream has been due.").
		Value(worst.Seconds())
}

func (m *metrics) write(page *promtext.Page) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Each reason is there from the start, or rate() would miss its first.
	f := page.Counter("captions_server_refusals_total", "Requests turned away.")
	for _, reason := range refusalReasons {
		f.Value(float64(m.refusals[reason]), "reason", reason)
	}
	f = page.Counter("captions_server_departures_total", "Clients that have left.")
	for _, reason := range []string{leftDone, leftClosed, leftMoved, leftError} {
		f.Value(float64(m.departures[reason]), "reason", reason)
	}
	f = page.Histogram("captions_server_queue_seconds", "A live result's wait for the decoder.")
	for i, kind := range resultKinds {
		f.Buckets(&m.queue[i], "result", kind)
	}
	f = page.Histogram("captions_server_decode_seconds", "A live result's time in the decoder.")
	for i, kind := range resultKinds {
		f.Buckets(&m.decode[i], "result", kind)
	}
	page.Histogram("captions_server_lag_seconds", "Each live stream's lag, twice a second.").Buckets(&m.lag)
	page.Counter("captions_server_audio_seconds_total", "Audio given to the recognizer.").
		Value(time.Duration(m.audio.Load()).Seconds())
	page.Counter("captions_server_dropped_audio_seconds_total", "Speech that was dropped, or could not be decoded.").
		Value(time.Duration(m.dropped.Load()).Seconds())
}
