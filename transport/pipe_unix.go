//go:build unix

package transport

import (
	"os/exec"
	"syscall"
)

// detach keeps the terminal's Ctrl-C from the child, which must stay to give its last final. In a session of
// its own it has no terminal, so a question fails at once, where in a background group it would stop the child.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
