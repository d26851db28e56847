package capture

/*
#cgo CFLAGS: -D_GNU_SOURCE
#cgo LDFLAGS: -ldl
#include <dlfcn.h>

// ALSA is whichever PortAudio brought with it, if any, so it is not linked here.
static void forget_alsa_node(const char *key) {
	int (*update)(void) = dlsym(RTLD_DEFAULT, "snd_config_update");
	int (*search)(void *, const char *, void **) = dlsym(RTLD_DEFAULT, "snd_config_search");
	int (*delete)(void *) = dlsym(RTLD_DEFAULT, "snd_config_delete");
	void **root = dlsym(RTLD_DEFAULT, "snd_config"), *node;
	if (update && search && delete && root && update() >= 0 && search(*root, key, &node) == 0) delete(node);
}

static void forget_ffmpeg_plugins(void) {
	forget_alsa_node("pcm.a52");
	forget_alsa_node("pcm.lavrate");
}
*/
import "C"

// skipHeavyPlugins keeps this process from seeing two of ALSA's stock devices,
// an AC-3 encoder and a resampler. PortAudio opens every device as it starts,
// and these load FFmpeg: a hundred libraries, and a quarter of a client's memory.
func skipHeavyPlugins() { C.forget_ffmpeg_plugins() }
