//go:build unix

package transport

import (
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAChildThatAsksOnTheTerminalFailsAtOnceWithTheRemedy(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sleep", "60")
	detach(cmd)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if session, err := unix.Getsid(cmd.Process.Pid); session != cmd.Process.Pid {
		t.Errorf("the child is in session %d, with our terminal: %v", session, err)
	}

	conn, _, err := Dial(t.Context(), Target{Kind: Pipe, Command: []string{"sh", "-c", "read password </dev/tty"}})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.Receive(); err == nil || !strings.Contains(err.Error(), "use a key or an agent") {
		t.Errorf("got %v", err)
	}
}
