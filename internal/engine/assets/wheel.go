package assets

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A wheel is a Python package, of which a few files are wanted. It is never installed.
type wheel struct {
	project, version, tags, sha256 string
	member, memberSHA256           string
	licences                       []string // unpacked beside the member
}

func runtimeWheel(platform, library, sha256, librarySHA256 string) wheel {
	return wheel{
		project: "onnxruntime", version: "1.32.0", tags: "cp312-cp312-" + platform, sha256: sha256,
		member: "onnxruntime/capi/" + library, memberSHA256: librarySHA256,
		licences: []string{"onnxruntime/LICENSE", "onnxruntime/ThirdPartyNotices.txt"},
	}
}

var runtimeWheels = map[string]wheel{
	"linux/amd64": runtimeWheel("manylinux_2_28_x86_64", "libonnxruntime.so.1.32.0",
		"99e1074c4b2197accd5073052a465361be17b89c093b8ffb6e6bd8f986c52df8",
		"6c1585d1bbf45b0712ea4a21b705c5fcb4ba04ff2e30f1fbf81a49faf658638f"),
	"linux/arm64": runtimeWheel("manylinux_2_28_aarch64", "libonnxruntime.so.1.32.0",
		"e36c187006e7a7c8b8d6d57f1a209dd63f52430dca6c282b177718ad6b841054",
		"49852228a93995158b2a813d4df487d47a1b76b0eaa894507ef49e91b6d7954a"),
	"darwin/arm64": runtimeWheel("macosx_14_0_arm64", "libonnxruntime.1.32.0.dylib",
		"d52510bbbcc880c13b826f7d75cdf33ac5cf0bb864d960000fc29ce73f0cb83e",
		"fa585fabbea65b823b9a8f7e27d46aee3989d1be7e36b528203d3a1fd613aae7"),
	"windows/amd64": runtimeWheel("win_amd64", "onnxruntime.dll",
		"efe7456952c243a05a53d5b8732953625144642c2f3989094277f6217f0c0c40",
		"443c0065fcdba17618ddef05050308f4b471893c5c7da0337d6957c9073ad8a7"),
	"windows/arm64": runtimeWheel("win_arm64", "onnxruntime.dll",
		"64d394c69d561af3efd4d4f49dcac8f11d0ce135a20701c16d53b74056cd4cf8",
		"a5c1951a7d495fa0c22a0865fe36981fe67f9d5dc7ba3893c20fa7266dd1e994"),
}

var vadWheel = wheel{
	project: "silero-vad", version: "6.3", tags: "py3-none-any",
	sha256:       "4ac390372ab796e13051684f3f61bb87e2ee49ed947626285f4d55a19e6a3b90",
	member:       "silero_vad/data/silero_vad_16k_op15.onnx",
	memberSHA256: "59892301a48e373121ff29ef512598b4e5ff7ebba1a461e05d490fb3c21b354b",
	licences:     []string{"silero_vad-6.3.dist-info/licenses/LICENSE"},
}

// Runtime returns the path of the ONNX Runtime library.
func (s Store) Runtime(ctx context.Context) (string, error) {
	platform := cmp.Or(s.Platform, runtime.GOOS+"/"+runtime.GOARCH)
	w, published := runtimeWheels[platform]
	if !published && s.Platform != "" {
		known := strings.Join(slices.Sorted(maps.Keys(runtimeWheels)), ", ")
		return "", fmt.Errorf("ONNX Runtime is not published for %q; --platform takes %s", platform, known)
	} else if !published {
		return "", fmt.Errorf("ONNX Runtime is not published for %s; install 1.32 or later, and give --onnxruntime its library", platform)
	}
	return s.unpacked(ctx, w)
}

// VAD returns the path of the Silero model.
func (s Store) VAD(ctx context.Context) (string, error) { return s.unpacked(ctx, vadWheel) }

// bundled looks for a file beside the executable, or in lib/ there.
func (s Store) bundled(name string) (string, bool) {
	executable, err := filepath.EvalSymlinks(s.Executable)
	if err != nil || s.Executable == "" || s.Platform != "" {
		return "", false
	}
	for _, dir := range []string{".", "lib"} {
		if file := filepath.Join(filepath.Dir(executable), dir, name); exists(file) {
			return file, true
		}
	}
	return "", false
}

func (s Store) unpacked(ctx context.Context, w wheel) (string, error) {
	if file, found := s.bundled(path.Base(w.member)); found {
		return file, nil
	}
	file := filepath.Join(s.Dir, strings.Join([]string{w.project, w.version, w.tags}, "-"), path.Base(w.member))
	err := s.ensure(ctx, file, w.memberSHA256, func(partial string) error {
		s.Say("Fetching %s %s", w.project, w.version)
		source, err := s.locate(ctx, w)
		if err != nil {
			return err
		}
		archive := filepath.Join(filepath.Dir(file), w.filename()+".part")
		if err := s.download(ctx, source, archive); err != nil {
			return err
		}
		defer os.Remove(archive)
		return w.unpack(archive, partial)
	})
	if Damaged(err) {
		return "", err
	}
	if err != nil {
		return "", fmt.Errorf("fetch %s %s: %w; run `captions setup` when online, set PIP_INDEX_URL to a mirror of PyPI, "+
			"or copy the cache from another machine", w.project, w.version, err)
	}
	return file, nil
}

func (w wheel) filename() string {
	return strings.ReplaceAll(w.project, "-", "_") + "-" + w.version + "-" + w.tags + ".whl"
}

// unpack writes the wheel's member to target, and its licences beside that.
func (w wheel) unpack(archive, target string) error {
	files, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer files.Close()
	targets := map[string]string{w.member: target}
	for _, licence := range w.licences {
		targets[licence] = filepath.Join(filepath.Dir(target), path.Base(licence))
	}
	for member, target := range targets {
		data, err := fs.ReadFile(files, member)
		if err != nil {
			return err
		}
		if err := os.WriteFile(target, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
