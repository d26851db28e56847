package capture

/*
#cgo LDFLAGS: -ldl
void captions_handle_host_messages(int on);
void captions_divert_stderr(void);
*/
import "C"

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

// hostLogs holds a log for each user of the sound system. Its messages do not
// say whose device they concern, so all get them.
var hostLogs struct {
	sync.Mutex
	all []*io.Writer
}

// logHost sends what ALSA and JACK say to log, a line a write, until stop is
// called. They speak at any time while a stream is open.
func logHost(log io.Writer) (stop func()) {
	hostLogs.Lock()
	defer hostLogs.Unlock()
	hostLogs.all = append(hostLogs.all, &log)
	C.captions_handle_host_messages(1)
	return func() {
		hostLogs.Lock()
		defer hostLogs.Unlock()
		hostLogs.all = slices.DeleteFunc(hostLogs.all, func(l *io.Writer) bool { return l == &log })
		if len(hostLogs.all) == 0 {
			C.captions_handle_host_messages(0)
		}
	}
}

//export captionsLogHost
func captionsLogHost(text *C.char, size C.int) (inUse bool) {
	hostLogs.Lock()
	defer hostLogs.Unlock()
	for _, log := range hostLogs.all {
		if *log != nil {
			fmt.Fprintln(*log, strings.TrimSpace(C.GoStringN(text, size)))
		}
	}
	return len(hostLogs.all) > 0
}

var divertStderr = sync.OnceFunc(func() { C.captions_divert_stderr() })
