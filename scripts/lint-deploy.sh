#!/bin/sh
# Checks each file in deploy/ with the program that reads it.
set -eu
cd "$(dirname "$0")/../deploy"
PATH=$PATH:/usr/sbin

haproxy -c -dW -f haproxy.cfg
promtool check rules alerts.yml
promtool test rules alerts_test.yml

# systemd-analyze wants the program to be installed, and passes a unit that it only warns about.
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
sed 's|/usr/local/bin/captions|/bin/true|' captions.service >"$scratch/captions.service"
if ! remarks=$(systemd-analyze verify "$scratch/captions.service" 2>&1) || echo "$remarks" | grep -q captions.service; then
	echo "$remarks" >&2
	exit 1
fi
