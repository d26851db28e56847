package launch

import (
	"errors"
	"io"
	"os"
	"runtime"
	"testing"
	"time"
)

func TestReopenedPipeWaitsWithoutBlockingAndLosesNothing(t *testing.T) {
	for _, writerGone := range []bool{false, true} {
		stdin, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer stdin.Close()
		finish := func() {
			if _, err := writer.WriteString("audio"); errors.Join(err, writer.Close()) != nil {
				t.Fatal("cannot fill the pipe")
			}
		}
		if writerGone {
			finish()
		}
		pipe := reopenPipe(stdin)
		defer pipe.Close()
		if err := pipe.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
			t.Fatalf("it cannot be polled: %v", err)
		}
		if !writerGone {
			finish()
		}
		if got, err := io.ReadAll(pipe); string(got) != "audio" || err != nil {
			t.Errorf("%q, %v", got, err)
		}
	}
}

func TestOneProcessorYieldsToTheUserAndIsUndone(t *testing.T) {
	runtime.SetDefaultGOMAXPROCS()
	usual := runtime.GOMAXPROCS(0)
	for chosen, want := range map[string]int{"": 1, "4": usual} {
		t.Setenv("GOMAXPROCS", chosen)
		restore := oneProcessor()
		during := runtime.GOMAXPROCS(0)
		if restore(); during != want || runtime.GOMAXPROCS(0) != usual {
			t.Errorf("GOMAXPROCS=%s: %d during the run, %d after", chosen, during, runtime.GOMAXPROCS(0))
		}
	}
}
