package ledger

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// claim has nothing to do: Windows knows who has a file open for writing.
// A lock there is mandatory, and would shut out those who read a growing ledger.
func claim(*os.File) {}

func claimed(path string) bool {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return false
	}
	f, err := windows.CreateFile(name, windows.GENERIC_READ, windows.FILE_SHARE_READ, nil, windows.OPEN_EXISTING, 0, 0)
	if err == nil {
		_ = windows.CloseHandle(f) // nothing was written
	}
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}
