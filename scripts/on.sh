#!/bin/sh
# Usage: scripts/on.sh OS-ARCH PROGRAM ARGUMENT...
# Runs a program that was built for that system: directly, under Wine or under QEMU.
set -eu
project=$(cd "$(dirname "$0")/.." && pwd)
target=$1
shift

case $target in
"$(go env GOHOSTOS)-$(go env GOHOSTARCH)") exec "$@" ;;
windows-amd64)
	export WINEPREFIX="$project/.tools/wine" WINEDEBUG="${WINEDEBUG:--all}" LC_ALL=C.UTF-8
	export WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=;${WINEDLLOVERRIDES:-}"
	random=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
	if [ ! -f "$random" ]; then
		"$project/scripts/need.sh" wine x86_64-w64-mingw32-gcc
		wine winecfg -v win10 >&2
		[ -f "$random" ] || x86_64-w64-mingw32-gcc -shared -o "$random" "$project/scripts/wine/bcryptprimitives.c"
	fi
	exec wine "$@"
	;;
linux-arm64)
	"$project/scripts/need.sh" qemu-aarch64
	root=$project/.tools/qemu
	if [ ! -x "$root/run" ]; then
		mkdir -p "$root/proc"
		ln -sfn /usr/aarch64-linux-gnu/lib "$root/lib"
		# QEMU 7 passes on this machine's own cpuinfo, on which ONNX Runtime crashes as it loads.
		for core in $(seq 0 $(($(nproc --all) - 1))); do
			printf 'processor : %d\nFeatures : fp asimd\nCPU implementer : 0x41\nCPU architecture: 8\n' "$core"
			printf 'CPU variant : 0x0\nCPU part : 0xd08\nCPU revision : 3\n\n'
		done >"$root/proc/cpuinfo"
		# Variables would not do: tests start the program with an environment of their own.
		cat >"$root/run" <<-END
			#!/bin/sh
			exec '$(command -v qemu-aarch64)' -cpu cortex-a72 -L '$root' \\
				-E 'LD_LIBRARY_PATH=$project/.tools/portaudio/$target/alsa/usr/lib/aarch64-linux-gnu' "\$@"
		END
		chmod +x "$root/run"
	fi
	# The program starts copies of itself, so the kernel must know of QEMU. Linux 6.7 can be told for one process tree.
	# The bytes are those of an ELF header for an arm64 executable.
	rule=":arm64:M:16:\\x02\\x00\\xb7\\x00\\x01\\x00\\x00\\x00::$root/run:"
	# shellcheck disable=SC2016 # The inner shell expands these.
	exec unshare --map-root-user --mount sh -c 'mount -t binfmt_misc none /proc/sys/fs/binfmt_misc &&
		printf %s "$0" >/proc/sys/fs/binfmt_misc/register && exec "$@"' "$rule" "$@"
	;;
esac
echo "Cannot run a program for $target here." >&2
exit 2
