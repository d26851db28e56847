#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "_cgo_export.h"

static void on_alsa_error(const char *file, int line, const char *function, int code, const char *format, ...) {
	char reason[400], text[600];
	va_list args;
	va_start(args, format);
	vsnprintf(reason, sizeof reason, format, args);
	va_end(args);
	snprintf(text, sizeof text, "ALSA lib %s:%d:(%s) %s %s", file, line, function, reason, code ? strerror(code) : "");
	captionsLogHost(text, strlen(text));
}

static void on_jack_message(const char *text) { captionsLogHost((char *)text, strlen(text)); }

// ALSA and JACK are whichever PortAudio brought with it, if any, so they are not linked here.
static void set_handler(const char *setter, void *handler) {
	void (*set)(void *) = dlsym(RTLD_DEFAULT, setter);
	if (set) set(handler);
}

// A null handler gives a library its own back.
void captions_handle_host_messages(int on) {
	set_handler("snd_lib_error_set_handler", on ? on_alsa_error : NULL);
	set_handler("jack_set_error_function", on ? on_jack_message : NULL);
	set_handler("jack_set_info_function", on ? on_jack_message : NULL);
}

// When a device vanishes, PortAudio's ALSA thread can enter a loop in which one
// of these checks fails and jumps back to itself. It then burns a core, ignores
// cancellation and makes Stop hang. Its complaints are the only way in, so the
// thread is ended here; its own cleanup handler runs as on any other error.
static const char *const endless[] = {
	"'self->capture.ready || self->playback.ready' failed",
	"'PaAlsaStream_HandleXrun( self )' failed",
};
enum { max_repeats = 20 };

static ssize_t on_stderr(void *cookie, const char *text, size_t size) {
	static __thread int repeats;
	for (size_t i = 0; i < sizeof endless / sizeof *endless; i++)
		if (memmem(text, size, endless[i], strlen(endless[i])) && ++repeats > max_repeats) pthread_exit(NULL);
	return captionsLogHost((char *)text, size) ? size : fwrite(text, 1, size, cookie);
}

// glibc lets stderr be assigned, which leaves descriptor 2, and so Go's own output, alone.
void captions_divert_stderr(void) {
#ifdef __GLIBC__
	FILE *diverted = fopencookie(stderr, "w", (cookie_io_functions_t){.write = on_stderr});
	if (!diverted) return;
	setvbuf(diverted, NULL, _IONBF, 0);
	stderr = diverted;
#endif
}
