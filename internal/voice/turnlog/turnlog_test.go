package turnlog

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"captions/experiments"
	"captions/experiments/stats"
	"captions/internal/fallback"
	"captions/internal/ledgertest"
	"captions/ledger"
	"captions/settings"
)

func read(t *testing.T, text string) *Log {
	t.Helper()
	log, err := Read(strings.NewReader(text), "log")
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func mixed(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("testdata/mixed.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// The values are numpy.percentile's, over the calls with no error and every stamp.
func TestPercentilesAreNumPys(t *testing.T) {
	s := Summarize(nil, read(t, mixed(t)))
	for name, want := range map[string][8]ledger.Millis{
		"realtime":     {23, 7, 555.4, 929.06, 1138.37, 3093.4, 4878.94, 5128.29},
		"tts_fallback": {22, 8, 1113.1, 2096.97, 2747.095, 3361.4, 6243.62, 6543.35},
	} {
		p := s.Paths[name]
		first, total := p.FirstAudible, p.Total
		if got := [8]ledger.Millis{ledger.Millis(p.N), ledger.Millis(p.Invalid), *first.P50, *first.P90, *first.P95, *total.P50, *total.P90, *total.P95}; got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := mixed(t)
	want := Summarize(nil, read(t, clean))
	for name, text := range map[string]string{
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		"CR":           strings.ReplaceAll(clean, "\n", "\r"),
		"capitals":     strings.NewReplacer("realtime", " Realtime", "path", "PATH").Replace(clean),
		"NaN":          strings.ReplaceAll(clean, `_ts": null`, `_ts": NaN`),
		"zero values":  strings.NewReplacer(`_ts": null`, `_ts": 0`, `"err": null`, `"err": ""`).Replace(clean),
	} {
		if got := Summarize(nil, read(t, text)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives other figures", name)
		}
	}
}

func cascadeLine(textDone, request, packet, audible float64) string {
	return fmt.Sprintf(`{"path":"tts_fallback","input_end_ts":1,"upstream_first_ts":1.1,"text_done_ts":%v,"tts_req_ts":%v,`+
		`"tts_first_packet_ts":%v,"first_audible_ts":%v,"play_end_ts":9}`, textDone, request, packet, audible)
}

func TestVerdict(t *testing.T) {
	for line, want := range map[string]string{
		cascadeLine(2, 2, 2.2, 2.3):     "text",
		cascadeLine(1.2, 1.9, 2.2, 2.3): "synthesis",
		cascadeLine(1.2, 1.2, 1.3, 2.3): "buffering",
		cascadeLine(3, 1.2, 1.3, 2.3):   "", // the stages overlap
	} {
		if p := Summarize(nil, read(t, line)).Paths["tts_fallback"]; p.Verdict != want || p.N != 1 || !p.TooFew || p.LongTail {
			t.Errorf("%s: got %+v, want %q", line, p, want)
		}
	}
}

func TestOnlyOverloadsInARowFire(t *testing.T) {
	for errs, want := range map[string]int{
		`429,"HTTP 500","503 Service Unavailable"`: 1,
		`429,500,null,503`:                         0,
		`429,404,"timed out after 500 ms",15030`:   0,
	} {
		var text string
		for err := range strings.SplitSeq(errs, ",") {
			text += `{"path":"realtime","input_end_ts":1,"upstream_first_ts":2,"first_audible_ts":2,"play_end_ts":3,"err":` + err + "}\n"
		}
		if got := Summarize(&settings.Policy{Errors: 3}, read(t, text)).Firings[fallback.TriggerErrors]; got != want {
			t.Errorf("%s fired %d times", errs, got)
		}
	}
}

// turnAt is a realtime turn with one chunk of a second.
func turnAt(audible, wait, took time.Duration) ledger.Turn {
	at := new(ledger.ToMicros(audible))
	return ledger.Turn{
		Path: ledger.PathRealtime, InputEnd: new(ledger.ToMicros(audible - wait)), UpstreamFirst: at, FirstAudible: at, PlayEnd: at,
		Playback: &ledger.Playback{ChunkAudio: []ledger.Micros{1e6}, ChunkTook: []ledger.Micros{ledger.ToMicros(took)}, MeanLag: ledger.ToMicros(took / 100)},
	}
}

func TestDriftAndColdStart(t *testing.T) {
	const ms = time.Millisecond
	log := &Log{Turns: []ledger.Turn{turnAt(5*time.Second, 3040*ms, 400*ms)}}
	log.Turns[0].Cold = true
	for at := time.Minute; at <= 7*time.Minute; at += time.Minute {
		log.Turns = append(log.Turns, turnAt(at, time.Second+at/6000, at/600)) // 10 and 100 ms a minute
	}
	p := Summarize(nil, log).Paths[ledger.PathRealtime].Playback
	got := []float64{*p.RealTimeFactor, *p.FactorDrift, *p.FirstAudibleDrift, *p.LagTrend, float64(*p.ColdStart), float64(*p.Chunk.Max)}
	for i, want := range []float64{0.4, 0.1, 10, 1, 2000, 700} {
		if math.Abs(got[i]-want) > 1e-9 {
			t.Errorf("figure %d is %v, want %v", i, got[i], want)
		}
	}
	if twice := Summarize(nil, log, log).Paths[ledger.PathRealtime].Playback; twice.FactorDrift != nil {
		t.Error("two runs have one drift")
	}
}

func TestASweepTellsAChangeFromNoise(t *testing.T) {
	archive := ledger.Archive{Dir: t.TempDir()}
	record := &experiments.Record{
		Command: experiments.TurnsCommand, Rounds: 6,
		Fixtures: []experiments.Fixture{{}}, Sweeps: []experiments.Sweep{{Setting: "prebuffer"}},
	}
	for condition, added := range []time.Duration{0, 8 * time.Millisecond, 300 * time.Millisecond} {
		record.Sweeps[0].Values = append(record.Sweeps[0].Values, experiments.Value{Text: added.String(), Condition: condition})
		for round := range record.Rounds {
			turn := turnAt(time.Minute, time.Second+added+time.Duration(round)*time.Millisecond, 0)
			id := fmt.Sprint(condition, "-", round)
			ledgertest.Run{Header: ledger.Header{ID: id}, Extra: []ledger.Event{{Type: ledger.TypeTurn, Turn: &turn}}}.Save(t, archive)
			record.Takes = append(record.Takes, experiments.Take{Round: round, Condition: condition, Runs: []string{id}})
		}
	}
	result := experiments.Analyse(archive, record)
	budgets, err := experiments.ParseBudgets([]string{"turn.first_audible.p50<1200ms"})
	const broken = "budget turn.first_audible.p50<1.2s is broken at prebuffer=300ms: it is 1302.5ms (n=6)"
	if got := fmt.Sprint(experiments.CheckResult(budgets, result)); err != nil || got != broken {
		t.Errorf("error %v, verdict %s", err, got)
	}
	s := OfResult(result).Sweeps[0]
	small, large := s.Values[1].Figures[ledger.TurnFirstAudible].Change, s.Values[2].Figures[ledger.TurnFirstAudible].Change
	if small.Verdict != stats.Noise || large.Verdict != stats.Higher || large.Shift != 300 {
		t.Errorf("got %+v and %+v", small, large)
	}
}
