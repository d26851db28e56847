package cli

import (
	"os"

	"golang.org/x/sys/windows"
)

// acceptEscapes turns on a console's virtual-terminal mode, and reports whether it has one.
// Its code page does not matter: package os writes to a console in UTF-16.
func acceptEscapes(f *os.File) bool {
	const wanted = windows.ENABLE_PROCESSED_OUTPUT | windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING
	var mode uint32
	console := windows.Handle(f.Fd())
	return windows.GetConsoleMode(console, &mode) == nil && windows.SetConsoleMode(console, mode|wanted) == nil
}
