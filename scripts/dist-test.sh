#!/bin/sh
# Usage: scripts/dist-test.sh OS-ARCH [ARGUMENT...]
# Runs the short tests as that system's programs. The arguments go to go test, and default to every package.
set -eu
cd "$(dirname "$0")/.."

target=$1
shift
[ $# -gt 0 ] || set -- ./...
if [ "$(uname)-$target" = Linux-windows-amd64 ]; then
	mkdir -p .tools
	printf '{"Replace": {"%s": "%s"}}' "$(go env GOROOT)/src/testing/wine.go" "$PWD/scripts/wine/deletion.go.txt" \
		>.tools/wine-overlay.json
	set -- -overlay .tools/wine-overlay.json "$@"
fi
[ "$target" = "$(go env GOHOSTOS)-$(go env GOHOSTARCH)" ] || set -- -exec "'$PWD/scripts/on.sh' $target" "$@"
scripts/for.sh "$target" go test -short -vet=off -p 1 -timeout 20m "$@"
