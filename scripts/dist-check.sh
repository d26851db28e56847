#!/bin/sh
# Usage: scripts/dist-check.sh OS-ARCH [CHECK...]
# Unpacks that system's archive in an empty folder, and uses it there as a new user would, with an empty cache.
set -eu
cd "$(dirname "$0")/.."

project=$PWD target=$1
shift
case $(go env GOHOSTOS)-$(go env GOHOSTARCH):$target in
"$target:$target") emulator='' checks='transcribe live server replay pages' ;;
*:windows-*) emulator=wine checks='transcribe live server replay pages microphone' ;;
*) emulator=qemu checks='transcribe server replay pages' ;; # its recognizer is far too slow for live speech
esac
scripts/need.sh curl unzip
work=$(mktemp -d)
started=
# shellcheck disable=SC2086 # $started is a list of processes.
trap 'touch "$work/done"; kill $started 2>/dev/null || true; wait; cd /; rm -rf "$work"' EXIT
trap 'exit 1' INT TERM

mkdir "$work/my 字幕"
cd "$work/my 字幕"
case $target in
windows-*) unzip -q "$project/dist/captions-$target.zip" && program=captions-$target/captions.exe ;;
*) tar -xzf "$project/dist/captions-$target.tar.gz" && program=captions-$target/captions ;;
esac
cp "$project/audio-fixtures/a.wav" .
touch config.toml
# Preparing a model takes QEMU many minutes.
[ "$emulator" != qemu ] || CAPTIONS_CACHE=cache "$project/bin/captions" setup --config config.toml --model tiny >out 2>&1

captions() {
	CAPTIONS_CACHE=cache CAPTIONS_ARCHIVE=runs "$project/scripts/on.sh" "$target" "$program" "$@" --config config.toml
}

fail() {
	tail -n 30 ./*.log >&2 || true
	echo "FAIL $target $check: $*" >&2
	exit 1
}

# heard FILE wants each sentence of a.wav.
heard() {
	for words in 'train was late' 'open the window' 'in the garden'; do
		grep -qi "$words" "$1" || fail "no \"$words\" in $1: $(cat "$1")"
	done
}

# await PATTERN FILE prints the pattern's first match, once there is one.
await() {
	for _ in $(seq 120); do
		grep -Eo -m 1 "$1" "$2" 2>/dev/null && return
		sleep 1
	done
	fail "no $1 in $2"
}

# serve starts this system's own build as a server, once.
serve() {
	[ -z "${server:-}" ] || return 0
	"$project/bin/captions" serve --config config.toml --model tiny --listen 127.0.0.1:0 2>serve.log &
	started="$started $!"
	server=$(await 'ws://[0-9.:]+' serve.log)
}

check_transcribe() {
	(
		export LD_DEBUG=files DYLD_PRINT_LIBRARIES=1 WINEDEBUG=-all,+loaddll
		captions transcribe a.wav --model tiny >out 2>loaded
	) || fail "$(grep -a 'captions: ' loaded)"
	heard out
	case $(uname) in
	Linux) grep -aq "captions-$target.*lib.*onnxruntime" loaded || fail "ONNX Runtime did not come from the archive" ;;
	Darwin) otool -L "$program" >loaded ;;
	*) objdump -p "$program" | grep 'DLL Name' >loaded ;;
	esac
	! grep -aEi 'portaudio[^/\\]*\.(so|dll|dylib)' loaded || fail "PortAudio came from the system"
}

check_live() {
	captions live --input a.wav --model tiny --srt live.srt --text now.txt >out 2>run.log || fail "exit status $?"
	heard out
	heard live.srt
}

check_server() {
	serve
	captions live --input a.wav --server "$server" >out 2>run.log || fail "exit status $?"
	heard out
}

check_replay() {
	serve
	captions replay --server "$server" --vary blocksize=20ms,100ms --runs 1 >out 2>run.log || fail "exit status $?"
	grep -q 100ms out || fail "$(cat out)"
	captions report last --output report.html >out 2>run.log || fail "exit status $?"
}

# Its input stays open until the pages have been read.
check_pages() {
	serve
	{ cat a.wav && until [ -e "$work/done" ]; do sleep 1; done; } |
		captions live --input - --server "$server" --web=127.0.0.1:0 >out 2>pages.log &
	run=$!
	pages=$(await 'http://[0-9.:]+' pages.log | head -n 1)
	curl --silent --no-buffer --output events "$pages/events/read" &
	started="$started $!"
	await 'open the window' events >/dev/null
	for page in '' read operator metrics talk.srt; do
		curl --fail --silent --output page "$pages/$page" || fail "cannot get /$page"
	done
	grep -q 'train was late' page || fail "/talk.srt is: $(cat page)"
	touch "$work/done"
	wait $run || fail "exit status $?"
}

# a.wav is played to a null sink, whose monitor is heard as the default input, and again through WASAPI.
check_microphone() {
	serve
	"$project/scripts/need.sh" pulseaudio pactl
	export PULSE_SERVER="unix:$work/socket"
	HOME=$work XDG_RUNTIME_DIR=$work pulseaudio -n --daemonize=no --exit-idle-time=-1 --disable-shm --use-pid-file=no \
		-L 'module-null-sink sink_name=mic rate=48000 norewinds=1' \
		-L "module-native-protocol-unix auth-anonymous=1 socket=$work/socket" --log-level=info 2>pulse &
	started="$started $!"
	await 'startup complete' pulse >/dev/null
	for device in default WASAPI; do
		# Listed only now: Wine's first list after the sink appears can number the devices otherwise.
		[ $device = default ] || device=$(captions devices | grep -m 1 'Windows WASAPI' | grep -Eo '[0-9]+' | head -n 1)
		[ -n "$device" ] || fail "no WASAPI input is listed"
		rm -f run.log
		captions live --device "$device" --server "$server" --duration 13s >out 2>run.log &
		run=$!
		await 'listening to' run.log >/dev/null
		paplay a.wav
		wait $run || fail "exit status $?"
		heard out
	done
}

# shellcheck disable=SC2086 # $checks is a list of words.
[ $# -gt 0 ] || set -- $checks
for check; do
	"check_$check"
	echo "ok   $target $check"
done
