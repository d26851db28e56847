#!/bin/sh
# Usage: scripts/cluster.sh [FLAGS OF SERVE]
# Runs HAProxy and two servers on loopback, until Ctrl-C.
set -eu
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin

: "${CAPTIONS_FRONT:=127.0.0.1:7340}" "${CAPTIONS_A:=127.0.0.1:7351}" "${CAPTIONS_B:=127.0.0.1:7352}"
export CAPTIONS_FRONT CAPTIONS_A CAPTIONS_B

bin/captions serve --listen "$CAPTIONS_A" --name a "$@" &
a=$!
bin/captions serve --listen "$CAPTIONS_B" --name b "$@" &
b=$!
# Without -dR a second cluster would share the port, and take half the clients.
haproxy -db -dR -f deploy/haproxy.cfg &
balancer=$!

# Ctrl-C reaches the servers too, and they would take a second signal as the order to quit at once.
stop="$a $b $balancer"
trap 'stop=$balancer; exit 0' INT
trap 'exit 0' TERM
trap 'kill $stop 2>/dev/null || true; wait' EXIT

echo "Server a is process $a, and b is $b. Once they listen, try: bin/captions demo --server ws://$CAPTIONS_FRONT" >&2
wait $balancer
