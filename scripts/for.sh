#!/bin/sh
# Usage: scripts/for.sh OS-ARCH COMMAND...
# Runs a go command that builds for that system, with PortAudio linked in.
set -eu
cd "$(dirname "$0")/.."

target=$1
shift
case $target in
"$(go env GOHOSTOS)-$(go env GOHOSTARCH)") CC=${CC:-$(go env CC)} ;;
windows-amd64) CC=x86_64-w64-mingw32-gcc ;;
linux-arm64) CC=aarch64-linux-gnu-gcc ;;
*)
	echo "Cannot build for $target here. Name this system, windows-amd64 or linux-arm64." >&2
	exit 2
	;;
esac
export CC
scripts/need.sh go pkg-config "$CC"
scripts/portaudio.sh "$target"

export GOOS="${target%-*}" GOARCH="${target#*-}" CGO_ENABLED=1
export PKG_CONFIG_PATH="$PWD/.tools/portaudio/$target/lib/pkgconfig"
# Go's cache does not see what pkg-config answers, and would reuse packages that link the system's PortAudio,
# or another checkout's.
checkout=$(pwd | cksum | cut -d' ' -f1)
export CGO_CPPFLAGS="-DPORTAUDIO_LINKED_IN=$checkout"
exec "$@"
