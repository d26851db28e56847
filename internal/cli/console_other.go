//go:build !windows

package cli

import "os"

func acceptEscapes(*os.File) bool { return true }
