package oserror

import (
	"os"
	"testing"
)

func TestAClosedPipeIsAPeerGone(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	r.Close()
	if _, err := w.WriteString("text"); !PeerGone(err) || DiskFull(err) {
		t.Errorf("%#v", err)
	}
}

// Wine passes this name on to Linux.
func TestAFullDeviceIsAFullDisk(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no device that is always full")
	}
	defer full.Close()
	if _, err := full.WriteString("text"); !DiskFull(err) || PeerGone(err) {
		t.Errorf("%#v", err)
	}
}
