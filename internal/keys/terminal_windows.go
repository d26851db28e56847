package keys

import (
	"io"
	"os"

	"golang.org/x/sys/windows"
)

// Listen copies each key from a console as it is pressed, unechoed, until restore is called. Ctrl-C works as before.
func Listen(in *os.File, to io.Writer) (restore func()) {
	console := windows.Handle(in.Fd())
	var saved uint32
	if windows.GetConsoleMode(console, &saved) != nil {
		return func() {}
	}
	mode := saved&^(windows.ENABLE_LINE_INPUT|windows.ENABLE_ECHO_INPUT) | windows.ENABLE_VIRTUAL_TERMINAL_INPUT
	if windows.SetConsoleMode(console, mode) == nil {
		go func() { _, _ = io.Copy(to, in) }()
	}
	return func() { _ = windows.SetConsoleMode(console, saved) }
}
