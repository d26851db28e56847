package capture

// A callback into Go leaves the audio thread holding one of the scheduler's
// processors, and the runtime polls some twenty times before it takes it back:
// that cost more than all the rest of the client. This callback stays in C, where
// neither the scheduler nor the garbage collector can delay its stamp.

/*
#cgo pkg-config: portaudio-2.0
#include <portaudio.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>

typedef struct {
	int64_t at, adc_age;
	intptr_t frames, dropped;
	bool overflow;
} stamp;

// A writer is the callback's view of a ring.
typedef struct {
	float *samples;
	stamp *stamps;
	uint64_t sample_room, stamp_room, channels;
	uint64_t *pushed, *popped, *read;
	uint64_t written, dropped;
	int64_t origin;
	int bell;
} writer;

static int64_t monotonic(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

#define load(counter) __atomic_load_n(counter, __ATOMIC_SEQ_CST)

// push does what ring.push does.
static int push(const void *input, void *output, unsigned long frames,
		const PaStreamCallbackTimeInfo *times, PaStreamCallbackFlags flags, void *data) {
	writer *w = data;
	stamp s = {.at = monotonic() - w->origin, .frames = frames, .dropped = w->dropped};
	if (!input || !frames) return paContinue;
	uint64_t slot = load(w->pushed), count = frames * w->channels;
	if (slot - load(w->popped) == w->stamp_room || w->written - load(w->read) + count > w->sample_room) {
		w->dropped += frames;
		return paContinue;
	}
	s.overflow = flags & paInputOverflow || s.dropped > 0;
	if (times->inputBufferAdcTime != 0) s.adc_age = (times->currentTime - times->inputBufferAdcTime) * 1e9;
	uint64_t at = w->written % w->sample_room, first = count < w->sample_room - at ? count : w->sample_room - at;
	memcpy(w->samples + at, input, first * sizeof(float));
	memcpy(w->samples, (const float *)input + first, (count - first) * sizeof(float));
	w->written += count;
	w->dropped = 0;
	w->stamps[slot % w->stamp_room] = s;
	__atomic_store_n(w->pushed, slot + 1, __ATOMIC_SEQ_CST);
	eventfd_write(w->bell, 1); // a counter in the kernel; it never waits
	return paContinue;
}

static PaError open_input(PaStream **stream, PaStreamParameters input, double rate, unsigned long frames, PaStreamFlags flags, writer *w) {
	return Pa_OpenStream(stream, &input, NULL, rate, frames, flags, push, w);
}

static void call_push(writer *w, const float *input, unsigned long frames, PaStreamCallbackTimeInfo times, PaStreamCallbackFlags flags) {
	push(input, NULL, frames, &times, flags, w);
}
*/
import "C"

import (
	"errors"
	"math"
	"os"
	"runtime"
	"time"
	"unsafe"

	"github.com/gordonklaus/portaudio"
	"golang.org/x/sys/unix"

	"captions/internal/finetime"
)

// A ringWriter lets the C callback fill a ring.
type ringWriter struct {
	c      *C.writer
	pinned runtime.Pinner
	bell   *os.File
}

func newRingWriter(r *ring) (*ringWriter, error) {
	bell, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return nil, os.NewSyscallError("eventfd", err)
	}
	w := &ringWriter{bell: os.NewFile(uintptr(bell), "audio callback")}
	rung, err := w.bell.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, w.bell.Close())
	}
	w.c = &C.writer{
		samples: (*C.float)(&r.samples[0]), sample_room: C.uint64_t(len(r.samples)),
		stamps: (*C.stamp)(unsafe.Pointer(&r.stamps[0])), stamp_room: C.uint64_t(len(r.stamps)),
		pushed: (*C.uint64_t)(unsafe.Pointer(&r.pushed)), popped: (*C.uint64_t)(unsafe.Pointer(&r.popped)),
		read:     (*C.uint64_t)(unsafe.Pointer(&r.read)),
		channels: C.uint64_t(r.format.Channels), origin: monotonicAt(r.origin), bell: C.int(bell),
	}
	for _, shared := range []any{w.c, w.c.samples, w.c.stamps, w.c.pushed} {
		w.pinned.Pin(shared)
	}
	go func() {
		// Each write is an edge for Go's poller, so the counter need not be read.
		_ = rung.Read(func(uintptr) (done bool) { // it fails when the bell is closed
			if r.pushed.Load() > 0 {
				r.wake()
			}
			return false
		})
	}()
	return w, nil
}

// monotonicAt returns C's reading of the clock at t. Go reads the same clock
// from another zero; the quickest of a few comparisons gives the difference.
func monotonicAt(t time.Time) (reading C.int64_t) {
	quickest := time.Duration(math.MaxInt64)
	for range 16 {
		before, now, after := finetime.Since(t), C.monotonic(), finetime.Since(t)
		if after-before < quickest {
			quickest, reading = after-before, now-C.int64_t(before+after)/2
		}
	}
	return reading
}

// push calls the callback as PortAudio would, for tests, which cannot use cgo.
func (w *ringWriter) push(in []float32, times portaudio.StreamCallbackTimeInfo, flags portaudio.StreamCallbackFlags) {
	C.call_push(w.c, (*C.float)(unsafe.SliceData(in)), C.ulong(len(in)/int(w.c.channels)), C.PaStreamCallbackTimeInfo{
		inputBufferAdcTime: C.PaTime(times.InputBufferAdcTime.Seconds()), currentTime: C.PaTime(times.CurrentTime.Seconds()),
	}, C.PaStreamCallbackFlags(flags))
}

// close must wait until no callback can come.
func (w *ringWriter) close() error {
	w.pinned.Unpin()
	return w.bell.Close()
}

// A nativeStream is opened past the binding, which takes only Go callbacks.
type nativeStream struct {
	handle unsafe.Pointer
	writer *ringWriter
}

// openCallback opens an input stream that fills r.
func openCallback(params portaudio.StreamParameters, r *ring) (stream, error) {
	writer, err := newRingWriter(r)
	if err != nil {
		return nil, err
	}
	input := C.PaStreamParameters{
		device: C.PaDeviceIndex(params.Input.Device.Index), channelCount: C.int(params.Input.Channels),
		sampleFormat: C.paFloat32, suggestedLatency: C.PaTime(params.Input.Latency.Seconds()),
	}
	var handle unsafe.Pointer
	code := C.open_input(&handle, input, C.double(params.SampleRate), C.ulong(params.FramesPerBuffer), C.PaStreamFlags(params.Flags), writer.c)
	if err := hostError(code); err != nil {
		return nil, errors.Join(err, writer.close())
	}
	return &nativeStream{handle, writer}, nil
}

func (s *nativeStream) Start() error { return hostError(C.Pa_StartStream(s.handle)) }
func (s *nativeStream) Stop() error  { return hostError(C.Pa_StopStream(s.handle)) }

func (s *nativeStream) Close() error {
	err := hostError(C.Pa_CloseStream(s.handle))
	return errors.Join(err, s.writer.close())
}

func (s *nativeStream) Info() *portaudio.StreamInfo {
	info := C.Pa_GetStreamInfo(s.handle)
	return &portaudio.StreamInfo{InputLatency: time.Duration(info.inputLatency * C.PaTime(time.Second)), SampleRate: float64(info.sampleRate)}
}

func hostError(code C.PaError) error {
	switch code {
	case C.paNoError:
		return nil
	case C.paUnanticipatedHostError:
		return errors.New(C.GoString(C.Pa_GetLastHostErrorInfo().errorText))
	}
	return portaudio.Error(code)
}
