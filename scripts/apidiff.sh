#!/bin/sh
# Usage: apidiff.sh APIDIFF COMMIT
# Fails if the public packages would break a program that was written against that commit.
#
# Both sides are read from source by the Go in use, because stored export data ages with the compiler.
set -eu
apidiff=$1
release=$2
cd "$(dirname "$0")/.."

if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
	echo "The API is compared with commit $release, which this copy lacks." >&2
	echo "Run 'git fetch --unshallow' in a shallow clone, or use a full clone." >&2
	exit 1
fi

# A fixed folder lets Go's build cache serve the next comparison.
old=$PWD/.tools/released
rm -rf "$old"
mkdir -p "$old"
trap 'rm -rf "$old"' EXIT
git archive "$release" | tar -x -C "$old"
(cd "$old" && "$apidiff" -m -w api captions 2>log) || { cat "$old/log" >&2; exit 1; }
"$apidiff" -m -incompatible "$old/api" captions >"$old/changes" 2>"$old/log" || { cat "$old/log" >&2; exit 1; }

# apidiff exits 0 whatever it finds. Fixture.Words had an internal type, which no caller could name;
# internal/released checks what a caller could do with it.
if grep -v '^- \./experiments\.Fixture\.Words: changed from ' "$old/changes" >&2; then
	echo "These changes break programs written against $release. Keep the old names, as deprecated aliases." >&2
	exit 1
fi
