package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
)

func TestDetachedConsoleKeepsOrderAndCountsWhatItDrops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lines, width = 5000, 1000
		reader, stderr := io.Pipe()
		c := &console{out: stderr}
		c.detach()
		for i := range lines {
			fmt.Fprintf(c, "%*d\n", width-1, i) // nobody reads yet
			synctest.Wait()
		}
		go func() {
			defer stderr.Close()
			c.attach()
			fmt.Fprint(stderr, "the summary")
		}()
		in, kept := bufio.NewScanner(reader), 0
		for in.Scan() && strings.TrimSpace(in.Text()) == fmt.Sprint(kept) {
			kept++
		}
		if kept != 2+consoleBacklog/width || !strings.Contains(in.Text(), fmt.Sprintf(" %d lines of the log were dropped", lines-kept)) {
			t.Errorf("%d lines, then %q", kept, in.Text())
		}
		if !in.Scan() || in.Text() != "the summary" {
			t.Errorf("it ends with %q", in.Text())
		}
	})
}
