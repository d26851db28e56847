// Package zero calls every public function and method with zero values.
// TestNoZeroValuePanics, two folders up, writes the list of calls and runs it.
package zero

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"captions/asr"
	"captions/capture"
	"captions/ledger"
)

type call struct {
	name     string
	function any
}

// zero returns typ's zero value. As in the standard library, a nil pointer,
// function or interface is the caller's mistake, so each gets an empty one.
func zero(typ reflect.Type, empties []any) reflect.Value {
	switch typ.Kind() {
	case reflect.Pointer:
		return reflect.New(typ.Elem())
	case reflect.Func:
		return reflect.MakeFunc(typ, func([]reflect.Value) (results []reflect.Value) {
			for result := range typ.Outs() {
				if result == reflect.TypeFor[error]() {
					results = append(results, reflect.Zero(result))
				} else {
					results = append(results, zero(result, empties))
				}
			}
			return results
		})
	case reflect.Interface:
		for _, empty := range empties {
			if typ.NumMethod() > 0 && reflect.TypeOf(empty).Implements(typ) {
				return reflect.ValueOf(empty).Convert(typ)
			}
		}
	}
	return reflect.Zero(typ)
}

// isolate keeps defaults away from the user's files and sound system.
func isolate(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "CAPTIONS_CACHE"} {
		t.Setenv(name, dir)
	}
	if err := os.WriteFile("alsa.conf", []byte("pcm.default { type absent }"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ALSA_CONFIG_PATH", filepath.Join(dir, "alsa.conf"))
	t.Setenv("JACK_DEFAULT_SERVER", "captions-test-none")
	t.Setenv("JACK_NO_START_SERVER", "1")
}

var ownFrame = regexp.MustCompile(`(?m)^captions/.*\n.*`)

func TestZeroArguments(t *testing.T) { callAll(t, zero) }

// An empty argument can hide a receiver that is not ready for work.
func TestZeroValuesGivenWork(t *testing.T) {
	callAll(t, func(typ reflect.Type, empties []any) reflect.Value {
		if typ.Kind() == reflect.Slice && typ.Elem().Kind() != reflect.Pointer {
			return reflect.MakeSlice(typ, 400, 400)
		}
		return zero(typ, empties)
	})
}

func TestEventsWithoutAPayload(t *testing.T) {
	var analysis ledger.Analysis
	for _, typ := range []ledger.Type{
		ledger.TypeHeader, ledger.TypeStamps, ledger.TypeSpeechStart, ledger.TypePartial, ledger.TypeFinal,
		ledger.TypeConnect, ledger.TypeSwitch, ledger.TypeLost, ledger.TypeNote, ledger.TypeTurn, ledger.TypeEnd,
	} {
		analysis.Add(ledger.Event{Type: typ})
	}
	if run := analysis.Finish(); len(run.Utterances) > 0 {
		t.Errorf("they made %+v", run.Utterances)
	}
}

func callAll(t *testing.T, argument func(reflect.Type, []any) reflect.Value) {
	isolate(t)
	all := slices.Clone(calls)
	for _, dialect := range asr.Dialects {
		all = append(all, call{dialect.Name + ".Open", dialect.Open})
	}
	for _, c := range all {
		if c.name == "transport.Listen" {
			continue // the empty address is every interface
		}
		limit := 50 * time.Millisecond
		if strings.Contains(c.name, "live.") {
			limit = 0 // or it would start to download a model
		}
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		conn, peer := net.Pipe()
		peer.Close()
		empties := []any{
			ctx, strings.NewReader(""), io.Discard, conn, httptest.NewRecorder(), errors.New(""), new(capture.File), t,
		}
		function := reflect.ValueOf(c.function)
		var args []reflect.Value
		for typ := range function.Type().Ins() {
			args = append(args, argument(typ, empties))
		}
		if function.Type().IsVariadic() {
			args = args[:len(args)-1]
		}
		done := make(chan struct{})
		go func() {
			defer close(done)
			defer func() {
				if cause := recover(); cause != nil {
					t.Errorf("%s panics: %v\n%s", c.name, cause, ownFrame.FindAll(debug.Stack(), 2)[1])
				}
			}()
			function.Call(args)
		}()
		select {
		case <-done:
		case <-time.After(10 * time.Second):
			t.Errorf("%s does not return", c.name)
		}
		cancel()
	}
}
