package launch

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

// oneProcessor runs Go code on one thread at a time, unless the user chose a
// number. Without a recognizer the work is a relay of short steps, and with a
// second processor each step wakes another thread, which costs more than the step.
//
// The input must not hold that processor while it waits. An audio callback in
// Go would, as on systems other than Linux, and so would a blocking read.
func oneProcessor() (restore func()) {
	if runtime.GOOS != "linux" || os.Getenv("GOMAXPROCS") != "" {
		return func() {}
	}
	runtime.GOMAXPROCS(1)
	return runtime.SetDefaultGOMAXPROCS
}

// reopenPipe returns a reader of stdin that waits without blocking a thread, or
// nil. Making stdin itself non-blocking would affect whoever shares it.
func reopenPipe(stdin io.Reader) *os.File {
	file, ok := stdin.(*os.File)
	if !ok || runtime.GOOS != "linux" {
		return nil
	}
	if info, err := file.Stat(); err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return nil
	}
	pipe, _ := os.OpenFile(fmt.Sprint("/proc/self/fd/", file.Fd()), os.O_RDONLY|syscall.O_NONBLOCK, 0) // stdin still works
	return pipe
}
