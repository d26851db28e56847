#!/bin/sh
# Usage: scripts/dist.sh OS-ARCH VERSION
# Builds captions for that system, and packs it with the runtime, the speech detector and their licences.
set -eu
cd "$(dirname "$0")/.."

target=$1 version=$2
name=captions-$target
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/$name
mkdir -p dist "$root/lib"

# notices NAME FOLDER copies the licence files at the top of FOLDER.
notices() {
	mkdir -p "$root/licenses/$1"
	find "$2/" -maxdepth 1 -type f \( -iname '*licen[cs]e*' -o -iname '*notice*' -o -iname 'copying*' \) \
		! -name '*.go' -exec install -m 644 {} "$root/licenses/$1/" \;
	[ -n "$(ls "$root/licenses/$1")" ] || {
		echo "No licence file for $1 in $2; it cannot be packed without one." >&2
		exit 1
	}
}

# bundle KEY NAME packs the file that setup gives under KEY, and the notices beside it.
bundle() {
	file=$(sed -n "s/^$1: *//p" "$work/setup" | tr '\134' /)
	install -m 644 "$file" "$root/lib/"
	notices "$2" "${file%/*}"
}

scripts/for.sh "$target" go build -trimpath -ldflags "-s -X captions/internal/cli.version=$version" -o "$root/" .
notices portaudio ".tools/portaudio/$target/source"

bin/captions setup --runtime-only --platform "${target%-*}/${target#*-}" >"$work/setup"
bundle runtime onnxruntime
bundle vad silero-vad

# Some distributions move the licence out of GOROOT; golang.org/x/text carries the same one.
for folder in "$(go env GOROOT)" "$(go list -m -f '{{.Dir}}' golang.org/x/text)"; do
	[ -f "$folder/LICENSE" ] && break
done
notices go "$folder"
scripts/for.sh "$target" go list -deps \
	-f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' . >"$work/modules"
sort -u "$work/modules" | while read -r module folder; do
	notices "$module" "$folder"
done
# Embedded data keeps its licence beside it.
find internal -name 'LICENSE*' ! -path '*/testdata/*' | while read -r file; do
	notices "captions/${file%/*}" "${file%/*}"
done

cp LICENSE "$root/"
cp scripts/dist-readme.txt "$root/README.txt"
case $target in
windows-*)
	scripts/need.sh zip
	(cd "$work" && zip -qr "$name.zip" "$name")
	archive=$name.zip
	;;
*)
	archive=$name.tar.gz
	tar -czf "$work/$archive" -C "$work" "$name"
	;;
esac
mv "$work/$archive" dist/
echo "dist/$archive"
