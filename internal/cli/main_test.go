package cli_test

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"captions/internal/cli"
	"captions/internal/engine/assets"
)

func TestMain(m *testing.M) {
	os.Setenv("CAPTIONS_TIMING", os.DevNull) // so that --preset auto is balanced on every machine
	testscript.Main(m, map[string]func(){
		"captions": func() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) },
	})
}

// TestScripts runs the command as it is typed. Scripts have a private archive
// and config folder, and share the model cache. They also have:
//
//	$FIXTURES          the audio fixtures
//	status N ARGS…     run captions and expect exit code N
//	freeport NAME      set $NAME to a free loopback address
//	await ADDRESS      wait until something listens there
//	tones NAME FILE    write a word of tones to FILE, and set $NAME to a server that hears it
func TestScripts(t *testing.T) {
	cache := modelCache(t)
	fixtures, err := filepath.Abs("../../audio-fixtures")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("CAPTIONS_CACHE", cache)
			env.Setenv("CAPTIONS_ARCHIVE", filepath.Join(env.WorkDir, "archive"))
			env.Setenv("FIXTURES", fixtures)
			// The race detector and other scripts slow decoding down; no word may be dropped for that.
			env.Setenv("CAPTIONS_MAX_LAG", "60s")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "freeport": freePort, "await": await, "tones": tones(t),
		},
	})
}

// modelCache returns the user's cache, with the default model in it.
func modelCache(t *testing.T) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs the real recognizer")
	}
	cache, err := assets.DefaultDir()
	if err != nil {
		t.Fatal(err)
	}
	if code := cli.Main([]string{"setup", "--preset", "balanced"}, nil, io.Discard, t.Output()); code != 0 {
		t.Fatalf("captions setup exited with %d", code)
	}
	return cache
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	want := "exit status " + args[0]
	if err := ts.Exec("captions", args[1:]...); err == nil || err.Error() != want {
		ts.Fatalf("got %v, want %s", err, want)
	}
}

func freePort(ts *testscript.TestScript, _ bool, args []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Setenv(args[0], listener.Addr().String())
	ts.Check(listener.Close())
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if conn, err := net.Dial("tcp", args[0]); err == nil {
			ts.Check(conn.Close())
			return
		}
	}
	ts.Fatalf("nothing listens on %s", args[0])
}
