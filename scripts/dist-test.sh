#!/bin/sh
# Usage: scripts/dist-test.sh OS-ARCH [ARGUMENT...]
# Runs the short tests as that system's programs. The arguments go to go test, and default to every package.
set -eu
cd "$(dirname "$0")/.."

target=$1
shift
[ $# -gt 0 ] || set -- ./...
scripts/for.sh "$target" go test -short -vet=off -p 1 -timeout 20m -exec "'$PWD/scripts/on.sh' $target" "$@"
