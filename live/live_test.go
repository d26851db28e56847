package live_test

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"captions/asr"
	"captions/asr/asrtest"
	"captions/capture"
	"captions/ledger"
	"captions/live"
	"captions/settings"
	"captions/transport"
)

// samples is a caller's own audio.
type samples []float32

func (*samples) Format() capture.Format { return capture.Format{Rate: capture.Rate, Channels: 1} }
func (*samples) Close() error           { return nil }

func (s *samples) Read(out []float32) (int, error) {
	if len(*s) == 0 {
		return 0, io.EOF
	}
	n := copy(out, *s)
	*s = (*s)[n:]
	return n, nil
}

// saying returns options that speak numbered words to a stand-in, through a source and a dialect of the caller's.
func saying(t *testing.T, sentences ...[]int) live.Options {
	pause := asrtest.Silence(capture.Rate, 1500*time.Millisecond)
	audio := samples(slices.Clone(pause))
	for _, words := range sentences {
		audio = slices.Concat(audio, asrtest.Speak(capture.Rate, words...), pause)
	}
	server, own := asrtest.Builtin.Start(t, asrtest.Options{}), asr.Builtin
	own.Name = "own"
	own.Open = func(ctx context.Context, _ transport.Target, options asr.Options) (asr.Session, error) {
		return asr.Builtin.Open(ctx, server.Target(), options)
	}
	return live.Options{
		Source: capture.Paced(&audio, capture.Blocksize{}), Dialects: []asr.Dialect{own},
		Settings: map[string]string{"server": "ws://127.0.0.1:1", "dialect": "own", "archive": t.TempDir()},
	}
}

func texts(utterances []ledger.Utterance) (all []string) {
	for _, u := range utterances {
		all = append(all, u.Text)
	}
	return all
}

func TestCallbacksRunAndArchiveAgree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, began := saying(t, []int{1, 2}, []int{3}), time.Now()
		var captions []string
		var timed []ledger.Utterance
		var firstAfter time.Duration
		o.OnCaption = func(c live.Caption) {
			if captions = append(captions, c.Text); len(captions) == 1 {
				firstAfter = time.Since(began)
			}
		}
		o.OnUtterance = func(u ledger.Utterance) { timed = append(timed, u) }
		run, err := live.Run(t.Context(), o)
		if err != nil {
			t.Fatal(err)
		}
		if want := []string{"w1", "w1 w2", "w1 w2", "w3", "w3"}; !slices.Equal(captions, want) || firstAfter > 2*time.Second {
			t.Errorf("captions %q, the first after %v; want %q as they are said", captions, firstAfter, want)
		}
		stored, err := ledger.Load(ledger.Archive{Dir: o.Settings["archive"]}.Path(run.Header.ID))
		if err != nil {
			t.Fatal(err)
		}
		for _, got := range [][]ledger.Utterance{timed, run.Utterances, stored.Utterances} {
			if !slices.Equal(texts(got), []string{"w1 w2", "w3"}) {
				t.Errorf("utterances: %q", texts(got))
			}
		}
		if h := stored.Header; h.Dialect != "own" || h.Effective("dialect") != "own" || h.Command != "live" {
			t.Errorf("header: %+v", h)
		}
	})
}

func TestTwoRunsShareAProcessAndPrintNothing(t *testing.T) {
	printed, err := os.Create(t.TempDir() + "/printed")
	if err != nil {
		t.Fatal(err)
	}
	defer printed.Close()
	defer func(out, err *os.File) { os.Stdout, os.Stderr = out, err }(os.Stdout, os.Stderr)
	os.Stdout, os.Stderr = printed, printed
	environment := os.Environ()
	synctest.Test(t, func(t *testing.T) {
		var client live.Client
		defer client.Close()
		var running sync.WaitGroup
		for want, words := range map[string][]int{"w1 w2": {1, 2}, "w7 w8 w9": {7, 8, 9}} {
			o := saying(t, words)
			o.Settings["device"] = "none" // it has no effect, which is worth a warning
			running.Go(func() {
				if run, err := client.Run(t.Context(), o); err != nil || !slices.Equal(texts(run.Utterances), []string{want}) {
					t.Errorf("want %q: %+v, %v", want, run, err)
				}
			})
		}
		running.Wait()
	})
	if info, err := printed.Stat(); err != nil || info.Size() > 0 || !slices.Equal(environment, os.Environ()) {
		t.Errorf("something was printed, or the environment changed: %v", err)
	}
}

func TestStagesChangeCaptionsButNotTheLedger(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := saying(t, []int{1, 2})
		o.Settings["stability"] = "1"
		o.Stages = []live.Stage{func(in <-chan live.Update, out chan<- live.Update) {
			for u := range in {
				if out <- u; u.Caption != nil && u.Caption.Final {
					out <- live.Update{Caption: &live.Caption{Text: strings.ToUpper(u.Caption.Text), Track: "loud"}}
				}
			}
		}}
		var got []string
		o.OnCaption = func(c live.Caption) { got = append(got, c.Track+":"+c.Text) }
		run, err := live.Run(t.Context(), o)
		want := []string{":", ":w1", ":w1 w2", "loud:W1 W2"}
		if err != nil || !slices.Equal(got, want) || run.Utterances[0].Text != "w1 w2" {
			t.Errorf("captions %q, want %q; %v", got, want, err)
		}
	})
}

func TestStopFinishesTheWordsAndTheContextDoesNot(t *testing.T) {
	const midSentence = 2300 * time.Millisecond
	synctest.Test(t, func(t *testing.T) {
		o, stop := saying(t, []int{1, 2, 3, 4, 5}), make(chan struct{})
		o.Stop = stop
		time.AfterFunc(midSentence, func() { close(stop) })
		if run, err := live.Run(t.Context(), o); err != nil || run.Utterances[0].Text != "w1 w2" || !run.Utterances[0].Valid {
			t.Errorf("stopped: %+v, %v", run, err)
		}

		ctx, cancel := context.WithTimeout(t.Context(), midSentence)
		defer cancel()
		run, err := live.Run(ctx, saying(t, []int{1, 2, 3, 4, 5}))
		if !errors.Is(err, context.DeadlineExceeded) || run.Utterances[0].Text != "w1 w2" || run.Utterances[0].Valid {
			t.Errorf("abandoned: %+v, %v", run, err)
		}
	})
}

func TestMistakesAreNamed(t *testing.T) {
	assigned := settings.Default()
	assigned.Language = "de"
	for want, o := range map[string]live.Options{
		"did you mean language":        {Settings: map[string]string{"langage": "en"}},
		"did you mean vosk":            {Settings: map[string]string{"dialect": "vosc"}},
		"Set.With":                     {Config: assigned},
		"give one":                     {Input: "a.wav", Source: capture.Paced(&samples{}, capture.Blocksize{})},
		"is negative":                  {Input: "a.wav", Duration: -time.Second},
		"only a file can be cut":       {Source: &bareSource{}, Replay: live.Replay{From: time.Second}},
		"microphone would be heard":    {Stdin: strings.NewReader("")},
		"cannot be Unpaced":            {Unpaced: true},
		"path in Options.Program.Exec": {Input: "-", Settings: map[string]string{"transport": "pipe"}},
	} {
		_, err := live.Run(t.Context(), o)
		if !errors.As(err, new(settings.Error)) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
