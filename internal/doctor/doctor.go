// Package doctor is the check before the show. It makes two short runs through
// the real pipeline, one on the microphone and one on a known recording, and
// judges their ledgers.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"captions/asr"
	"captions/internal/finetime"
	"captions/internal/record"
	"captions/internal/servers"
	"captions/ledger"
	"captions/live"
	"captions/settings"
)

// A Verdict is the outcome of one check.
type Verdict string

// The verdicts.
const (
	OK      Verdict = "ok"
	Warn    Verdict = "warn"
	Fail    Verdict = "fail"
	Skipped Verdict = "skipped"
)

// A Finding is one check's verdict, what it rests on, and what to do about it.
type Finding struct {
	Check    string  `json:"check"`
	Verdict  Verdict `json:"verdict"`
	Evidence string  `json:"evidence"`
	Remedy   string  `json:"remedy,omitempty"`
}

// Examine runs every check, and hands over each finding as it is made.
func Examine(ctx context.Context, client *live.Client, o live.Options, found func(Finding)) {
	devices := o.Config.Devices()
	if o.Input != "" {
		devices = nil
		found(examineFile(o))
	}
	for _, device := range devices {
		one := o
		one.Config, _ = o.Config.With("device", device.Device) // it was checked among the others
		for _, f := range examineInput(ctx, one) {
			if len(devices) > 1 {
				f.Evidence = ledger.OfInput(cmp.Or(device.Name, device.Device), f.Evidence)
			}
			found(f)
		}
	}
	if o.Config.Glossary != "" {
		found(examineGlossary(o.Config.Glossary))
	}
	o.Input, o.Replay.Embedded, o.Discard = "a.wav", true, true
	o.Settings = map[string]string{"fallback": "", "glossary": ""} // a fallback would hide a dead primary
	beside, o := examineFeatures(ctx, client, o)
	for _, f := range append(beside, examineServer(ctx, client, o)...) {
		found(f)
	}
	found(judgeDisk(record.Archive(o.Config).Dir))
	if step := finetime.CoarseStep(); step > 0 {
		evidence := fmt.Sprintf("it steps by %v, so a wait may be wrong by as much", step)
		found(Finding{"clock", Warn, evidence, "captions are not affected; measure on another machine"})
	}
}

func skipped(why string, checks ...string) []Finding {
	findings := make([]Finding, len(checks))
	for i, check := range checks {
		findings[i] = Finding{Check: check, Verdict: Skipped, Evidence: why}
	}
	return findings
}

// diagnosed turns the first of the named diagnoses, if the run has one, into a finding.
func diagnosed(run *ledger.Run, check string, verdict Verdict, names ...string) (Finding, bool) {
	i := slices.IndexFunc(run.Summary.Diagnoses, func(d ledger.Diagnosis) bool { return slices.Contains(names, d.Name) })
	if i < 0 {
		return Finding{}, false
	}
	d := run.Summary.Diagnoses[i]
	return Finding{check, verdict, d.Evidence + ": " + d.Cause, "try " + d.Try}, true
}

// listenFor is long enough for the ledger to judge the callbacks' rhythm.
const listenFor = 4 * time.Second

func examineInput(ctx context.Context, o live.Options) []Finding {
	o.Log.Info().Msgf("say something: listening for %v", listenFor)
	run, peak, err := listen(ctx, o)
	if err != nil {
		return append([]Finding{{"device", Fail, err.Error(), "connect a microphone, or pick one from `captions devices` with --device"}},
			skipped("no device", "level", "callbacks")...)
	}
	in := run.Header.Input
	device := Finding{Check: "device", Verdict: OK, Evidence: fmt.Sprintf("%s, %d Hz, %d-channel", in.Name, in.Rate, in.Channels)}
	return []Finding{device, judgeLevel(run, peak), judgeCallbacks(run)}
}

func judgeLevel(run *ledger.Run, peak float64) Finding {
	if f, ok := diagnosed(run, "level", Fail, "all-zero"); ok {
		return f
	}
	if f, ok := diagnosed(run, "level", Warn, "clipping"); ok {
		return f
	}
	decibels := 20 * math.Log10(peak)
	f := Finding{Check: "level", Verdict: OK, Evidence: fmt.Sprintf("peak %.0f dBFS", decibels)}
	if decibels < -40 {
		f.Verdict, f.Remedy = Warn, "if someone spoke, raise the gain or move the microphone closer"
	}
	return f
}

func judgeCallbacks(run *ledger.Run) Finding {
	if f, ok := diagnosed(run, "callbacks", Warn, "overflows", "starvation", "few-callbacks", "callbacks-in-pairs", "gaps-in-multiples"); ok {
		return f
	}
	gap := run.Summary.CallbackGap
	if gap.N == 0 {
		return Finding{"callbacks", Fail, "too few came to judge", "try a smaller --blocksize, or another --device"}
	}
	return Finding{Check: "callbacks", Verdict: OK, Evidence: fmt.Sprintf("every %.1f ms (p50), %.1f at p99, no overflow", *gap.P50, *gap.P99)}
}

func examineServer(ctx context.Context, client *live.Client, o live.Options) []Finding {
	err := servers.Host{Executable: o.Program.Executable}.Verify(ctx, o.Config)
	if err == nil {
		err = client.Prepare(ctx, o)
	}
	if err != nil {
		check, others := "model", []string{"server", "key", "round trip", "headroom"}
		if errors.As(err, new(settings.Error)) {
			check, others[0] = "server", "model"
		}
		return append([]Finding{{check, Fail, err.Error(), "mend that, then run `captions setup` or this check again"}}, skipped("no recognizer", others...)...)
	}
	o.Log.Info().Msg("captioning a built-in recording")
	run, err := client.Run(ctx, o)
	switch {
	case asr.Unauthorized(err):
		return append([]Finding{
			{Check: "server", Verdict: OK, Evidence: "it answers"},
			{"key", Fail, err.Error(), "give the server's key in CAPTIONS_KEY, or with --key-env or --key-file"},
		}, skipped("not let in", "model", "round trip", "headroom")...)
	case err != nil:
		return append([]Finding{{"server", Fail, err.Error(), "start the server, or check --server and --dialect"}},
			skipped("no server", "key", "model", "round trip", "headroom")...)
	}
	h := run.Header
	return []Finding{
		{Check: "server", Verdict: OK, Evidence: fmt.Sprintf("%s, dialect %s, over %s", h.Server, h.Dialect, h.Transport)},
		{Check: "key", Verdict: OK, Evidence: "accepted, or not needed"},
		judgeModel(run), judgeRoundTrip(run), judgeHeadroom(run),
	}
}

func judgeModel(run *ledger.Run) Finding {
	if run.Summary.Utterances == 0 {
		return Finding{"model", Fail, "three English sentences gave no text", "check --model, --language and --dialect; --dump-wire shows what the server says"}
	}
	evidence := fmt.Sprintf("heard %q", run.Utterances[0].Text)
	if run.Header.Model != "" {
		evidence = run.Header.Model + " " + evidence
	}
	return Finding{Check: "model", Verdict: OK, Evidence: evidence}
}

func judgeRoundTrip(run *ledger.Run) Finding {
	trips := run.Summary.RoundTrip
	if trips.N == 0 {
		return skipped("this server answers no pings", "round trip")[0]
	}
	f := Finding{Check: "round trip", Verdict: OK, Evidence: fmt.Sprintf("%.1f ms (p50), %.1f at p95", *trips.P50, *trips.P95)}
	if *trips.P50 > 150 || *trips.P95 > 400 {
		f.Verdict, f.Remedy = Warn, "use a cable or a nearer --region, and keep --fallback builtin ready"
	}
	return f
}

func judgeHeadroom(run *ledger.Run) Finding {
	if f, ok := diagnosed(run, "headroom", Fail, "rising-lag", "deadline"); ok {
		return f
	}
	final, timed := run.Summary.Median("speech_end_to_final")
	if !timed {
		return skipped("no final was timed", "headroom")[0]
	}
	f := Finding{Check: "headroom", Verdict: OK, Evidence: fmt.Sprintf("finals %.0f ms after speech", final)}
	tight := final > 2000
	if d := run.Summary.Deadline; d != nil && d.Factor != nil {
		f.Evidence += fmt.Sprintf(", real-time factor %.2f", *d.Factor)
		tight = tight || *d.Factor > 0.5
	}
	if tight {
		f.Verdict, f.Remedy = Warn, "close other programs, or use a smaller --model"
	}
	return f
}

// hourOfDisk is an hour's ledger and recording.
const hourOfDisk = 140e6

func judgeDisk(dir string) Finding {
	free, err := writableSpace(dir)
	if err != nil {
		return Finding{"disk", Fail, err.Error(), "name a folder that you can write to with --archive"}
	}
	return judgeSpace(dir, free)
}

func judgeSpace(dir string, free uint64) Finding {
	f := Finding{Check: "disk", Verdict: OK, Evidence: fmt.Sprintf("%.1f GB free in %s", float64(free)/1e9, dir)}
	if free < 3*hourOfDisk {
		f.Verdict, f.Remedy = Warn, "free some space, with `captions runs prune` for one, or use --archive"
	}
	if free < hourOfDisk/5 {
		f.Verdict = Fail
	}
	return f
}

func writableSpace(dir string) (uint64, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return 0, err
	}
	f, err := os.CreateTemp(dir, "doctor-*")
	if err != nil {
		return 0, err
	}
	if err := errors.Join(f.Close(), os.Remove(f.Name())); err != nil {
		return 0, err
	}
	return freeSpace(filepath.Clean(dir))
}
