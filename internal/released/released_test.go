// Package released_test holds every build to what release 8181116 offered.
//
// The tests see only the command and the public packages, so no reshaping calls for a change here. Each file of
// testdata/pins lists facts that the released binary gave. A later build may add facts, and must keep these.
package released_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"captions/internal/cli"
)

var record = flag.String("record", "", "write the pins from this released `binary`")

// TestMain lets the test binary stand in for the command, and for a server on a pipe.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 2 && os.Args[1] == pipeServerArgument:
		os.Exit(servePipe())
	case os.Getenv("RELEASED_TEST_IS_COMMAND") != "":
		os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// command returns captions with none of the user's settings or runs. It shares the user's model cache.
func command(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	program := *record
	if program == "" {
		program = must(os.Executable())
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "CAPTIONS_") && !strings.HasPrefix(entry, "CAPTIONS_CACHE=")
	})
	cmd.Env = append(cmd.Env,
		"RELEASED_TEST_IS_COMMAND=1", "ORT_DISABLE_TELEMETRY=1", "CAPTIONS_ARCHIVE="+t.TempDir(),
		"CAPTIONS_CONFIG="+must(filepath.Abs("testdata/empty.toml")),
		"CAPTIONS_TIMING="+os.DevNull, // so that --preset auto is balanced on every machine
		"GORACE=atexit_sleep_ms=0",    // the race detector would hold each exit for a second
	)
	return cmd
}

// output runs captions, which must succeed.
func output(t *testing.T, args ...string) string {
	t.Helper()
	return outputOf(t, command(t, args...))
}

func outputOf(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("captions %s: %v\n%s", strings.Join(cmd.Args[1:], " "), err, &stderr)
	}
	return string(stdout)
}

// start leaves cmd running until the test ends.
func start(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	cmd.Stderr = t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
}

// checkPins fails for each line of a pin file that is not among facts.
func checkPins(t *testing.T, name string, facts []string) {
	t.Helper()
	path := filepath.Join("testdata", "pins", name+".txt")
	facts = slices.Compact(slices.Sorted(slices.Values(facts)))
	if *record != "" {
		if err := os.WriteFile(path, []byte(strings.Join(facts, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		pin := strings.TrimRight(line, "\r\n")
		if _, kept := slices.BinarySearch(facts, pin); kept {
			continue
		}
		subject, _, _ := strings.Cut(pin, " = ")
		now := "nothing"
		if i := slices.IndexFunc(facts, func(fact string) bool { return strings.HasPrefix(fact, subject+" = ") }); i >= 0 {
			now = facts[i]
		}
		t.Errorf("%s: the release gave %s; this build gives %s", path, pin, now)
	}
}

// jsonFacts returns "path = value" for each value in a document, and the length of each list of objects.
// A list of plain values gives its members in any order, so that it may grow.
func jsonFacts(path string, value gjson.Result) (facts []string) {
	switch {
	case value.IsObject():
		for key, member := range value.Map() {
			facts = append(facts, jsonFacts(path+"."+key, member)...)
		}
		if len(facts) == 0 {
			return []string{path + " = {}"}
		}
	case value.IsArray():
		members := value.Array()
		if len(members) == 0 || members[0].IsObject() {
			facts = append(facts, fmt.Sprintf("%s.# = %d", path, len(members)))
		}
		for i, member := range members {
			if member.IsObject() {
				facts = append(facts, jsonFacts(fmt.Sprintf("%s.%d", path, i), member)...)
			} else {
				facts = append(facts, jsonFacts(path+"[]", member)...)
			}
		}
	case value.Type == gjson.Number:
		return []string{fmt.Sprintf("%s = %.11g", path, value.Num)} // the last bits depend on the order of a sum
	case value.Type == gjson.String:
		return []string{fmt.Sprintf("%s = %q", path, value.Str)}
	default:
		return []string{path + " = " + value.Raw}
	}
	return facts
}

// without drops the facts about these paths and what lies below them.
func without(facts []string, paths ...string) []string {
	return slices.DeleteFunc(facts, func(fact string) bool { return isBelow(fact, paths) })
}

// namesOnly drops the values at and below these paths, which differ from run to run.
func namesOnly(facts []string, paths ...string) []string {
	for i, fact := range facts {
		if isBelow(fact, paths) {
			facts[i], _, _ = strings.Cut(fact, " = ")
		}
	}
	return facts
}

func isBelow(fact string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		return strings.HasPrefix(fact, path+".") || strings.HasPrefix(fact, path+" = ")
	})
}
