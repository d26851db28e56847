#!/bin/sh
# Usage: scripts/portaudio.sh OS-ARCH
# Builds PortAudio as a static library in .tools/portaudio/OS-ARCH, with the compiler in CC.
set -eu
cd "$(dirname "$0")/.."

target=$1
prefix=$PWD/.tools/portaudio/$target
version=19.7.0
sha256=5af29ba58bbdbb7bbcefaaecc77ec8fc413f0db6f4c4e286c40c3e1b83174fa0
source=${DEBIAN_MIRROR:-https://deb.debian.org/debian}/pool/main/p/portaudio19/portaudio19_$version.orig.tar.gz

cmp -s "$0" "$prefix/recipe" && exit 0
scripts/need.sh cmake make curl shasum
rm -rf "$prefix"
mkdir -p "$prefix/source" "$prefix/lib/pkgconfig" "$prefix/include"
curl --fail --silent --show-error --location --retry 3 --output "$prefix/source.tar.gz" "$source"
echo "$sha256  $prefix/source.tar.gz" | shasum -a 256 --check --quiet
tar -xzf "$prefix/source.tar.gz" -C "$prefix/source" --strip-components 1

# alsa_for ARCH unpacks Debian's ALSA for another processor, and leaves this system's packages as they are.
alsa_for() {
	mkdir -p "$prefix/apt/partial"
	set -- -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "Dir::State::Lists=$prefix/apt" \
		-o "Dir::Cache=$prefix/apt" -o Dir::State::Status=/dev/null -o "APT::Sandbox::User=$(id -un)"
	apt-get "$@" update || echo "Some package lists could not be updated; trying with the rest." >&2
	(cd "$prefix/apt" && apt-get "$@" download '?name("^libasound2(t64|-dev)?$")')
	for package in "$prefix"/apt/*.deb; do
		dpkg-deb --extract "$package" "$prefix/alsa"
	done
	rm -rf "$prefix/apt"
}

case $target in
windows-*)
	set -- -DCMAKE_SYSTEM_NAME=Windows -DPA_USE_WASAPI=ON -DPA_USE_WMME=ON -DPA_USE_DS=OFF -DPA_USE_WDMKS=OFF \
		-DPA_USE_WDMKS_DEVICE_INFO=OFF -DPA_USE_ASIO=OFF
	libraries="-lwinmm -lole32 -luuid"
	;;
darwin-*)
	set --
	libraries="-framework CoreAudio -framework AudioToolbox -framework AudioUnit -framework CoreFoundation"
	libraries="$libraries -framework CoreServices"
	;;
"linux-$(go env GOHOSTARCH)")
	scripts/need.sh alsa
	set -- -DPA_USE_ALSA=ON -DPA_USE_JACK=OFF
	libraries="-lasound -lm -lpthread"
	;;
linux-*)
	alsa_for "${target#*-}"
	folder=$prefix/alsa/usr/lib/$($CC -dumpmachine)
	set -- -DCMAKE_SYSTEM_NAME=Linux -DPA_USE_ALSA=ON -DPA_USE_JACK=OFF \
		"-DALSA_INCLUDE_DIR=$prefix/alsa/usr/include" "-DALSA_LIBRARY=$folder/libasound.so"
	libraries="-L$folder -lasound -lm -lpthread"
	;;
esac

# CMake is told not to look for a C++ compiler, which only ASIO would use.
set -- "$@" "-DCMAKE_CXX_COMPILER=$CC" -DCMAKE_CXX_COMPILER_FORCED=ON -DCMAKE_CXX_COMPILER_ID_RUN=ON
echo "Building PortAudio $version for $target" >&2
{
	cmake -G 'Unix Makefiles' -S "$prefix/source" -B "$prefix/build" -DCMAKE_POLICY_VERSION_MINIMUM=3.5 \
		-DCMAKE_BUILD_TYPE=Release -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DPA_BUILD_SHARED=OFF "$@" &&
		cmake --build "$prefix/build" --target portaudio_static
} >"$prefix/build.log" 2>&1 || {
	tail -n 30 "$prefix/build.log" >&2
	exit 1
}
find "$prefix/build" -maxdepth 1 \( -name '*.a' -o -name '*.lib' \) -exec cp {} "$prefix/lib/libportaudio.a" \;
cp "$prefix"/source/include/*.h "$prefix/include/"
cat >"$prefix/lib/pkgconfig/portaudio-2.0.pc" <<END
Name: PortAudio
Description: PortAudio, to be linked in
Version: 19
Cflags: -I\${pcfiledir}/../../include
Libs: -L\${pcfiledir}/.. -lportaudio $libraries
END
cp "$0" "$prefix/recipe"
