#!/bin/sh
# Usage: scripts/need.sh TOOL...
# Installs the named tools that are missing, through apt, dnf or Homebrew.
set -eu
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin

die() {
	echo "$*" >&2
	exit 1
}

has() { command -v "$1" >/dev/null; }

# Distributions ship old versions of Go, so it is checked and never installed.
check_go() {
	want=$(sed -n 's/^go \([0-9.]*\).*/\1/p' go.mod)
	has go || die "Go is not on PATH. Install Go $want or later from https://go.dev/dl/ and try again."
	# Go 1.21 and later fetch the version in go.mod here, where they are allowed to.
	found=$(go env GOVERSION) || found=$(GOTOOLCHAIN=local go env GOVERSION)
	found=${found#*go}
	oldest=$(printf '%s\n' "$want" "$found" | sort -t. -k1,1n -k2,2n -k3,3n | head -n 1)
	[ "$oldest" = "$want" ] || die "Go $found is too old. Install Go $want or later from https://go.dev/dl/ and try again."
}

present() {
	case $1 in
	cc) has "${CC:-cc}" ;;
	portaudio) pkg-config --exists portaudio-2.0 ;;
	alsa) pkg-config --exists alsa ;;
	venv) python3 -c 'import ensurepip, venv' ;;
	chromium) has chromium || has chromium-browser || has google-chrome ;;
	# The virtual microphone exists on Linux only.
	pulseaudio | pactl) [ "$(uname)" != Linux ] || has "$1" ;;
	alsa-pulse) [ "$(uname)" != Linux ] || find /usr/lib*/alsa-lib /usr/lib/*/alsa-lib -name libasound_module_pcm_pulse.so | grep . ;;
	*) has "$1" ;;
	esac >/dev/null 2>&1
}

missing() {
	for tool; do
		[ "$tool" = go ] || present "$tool" || printf ' %s' "$tool"
	done
}

packages() {
	case $manager:$1 in
	apt-get:cc) echo gcc libc6-dev ;;
	apt-get:portaudio) echo portaudio19-dev ;;
	apt-get:alsa) echo libasound2-dev ;;
	apt-get:x86_64-w64-mingw32-gcc) echo gcc-mingw-w64-x86-64 ;;
	apt-get:aarch64-linux-gnu-gcc) echo gcc-aarch64-linux-gnu libc6-dev-arm64-cross ;;
	apt-get:qemu-aarch64) echo qemu-user libstdc++6-arm64-cross ;;
	apt-get:wine) echo wine wine64 ;;
	apt-get:venv) echo python3-venv ;;
	apt-get:alsa-pulse) echo libasound2-plugins ;;
	apt-get:shasum) echo perl ;;
	dnf:shasum) echo perl-Digest-SHA ;;
	dnf:alsa) echo alsa-lib-devel ;;
	dnf:cc) echo gcc ;;
	dnf:pkg-config) echo pkgconf-pkg-config ;;
	dnf:portaudio) echo portaudio-devel ;;
	dnf:venv) echo python3 ;;
	dnf:alsa-pulse) echo alsa-plugins-pulseaudio ;;
	dnf:ffmpeg) echo ffmpeg-free ;;
	dnf:shellcheck) echo ShellCheck ;;
	brew:cc) die "No C compiler was found. On macOS, run: xcode-select --install" ;;
	brew:npm) echo node ;;
	brew:venv) echo python ;;
	brew:pactl) echo pulseaudio ;;
	*:promtool) echo prometheus ;;
	*:systemd-analyze) echo systemd ;;
	*:pactl) echo pulseaudio-utils ;;
	*) echo "$1" ;;
	esac
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif has sudo; then
		sudo "$@"
	else
		die "Installing needs root, and there is no sudo. As root, install:$names"
	fi
}

# Debian starts a service as it installs it, and at each boot. The project only wants the programs.
apt_install() (
	services=
	for name; do
		case $name in haproxy | prometheus) has "$name" || services="$services $name" ;; esac
	done
	policy=/usr/sbin/policy-rc.d
	if [ -n "$services" ] && [ ! -e $policy ]; then
		trap 'as_root rm -f $policy' EXIT
		trap 'exit 1' INT TERM
		printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin $policy
	fi
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-remove --no-install-recommends "$@"
	for name in $services; do
		! has systemctl || as_root systemctl disable --quiet "$name"
	done
)

case " $* " in *" go "*) check_go ;; esac

tools=$(missing "$@")
[ -n "$tools" ] || exit 0

for manager in apt-get dnf brew; do
	has $manager && break
done || die "Missing:$tools. Install them with your package manager; apt, dnf and Homebrew were not found."

names=
for tool in $tools; do
	names="$names $(packages "$tool")"
done
echo "Installing with $manager:$names" >&2

# shellcheck disable=SC2086 # $names is a list of words.
case $manager in
apt-get)
	as_root apt-get update -qq || echo "Some package lists could not be updated; trying with the rest." >&2
	apt_install $names
	;;
dnf) as_root dnf install -y $names ;;
brew) brew install $names ;;
esac >&2

tools=$(missing "$@")
[ -z "$tools" ] || die "Still missing after installing:$tools. Check PATH and PKG_CONFIG_PATH."
