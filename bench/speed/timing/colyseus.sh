#!/bin/bash
# Plays one movement into Colyseus and into dve's snapshots, and prints what each costs and how well players see.
# Usage: bench/speed/timing/colyseus.sh [BUILD_FOLDER [OPTION...]]     Needs Node, jq and an otherwise idle machine.
# The options, such as --avatars 400, go to every run.
set -euo pipefail

dve=$(realpath "${1:-build}")/bin/dve
options=("${@:2}")
root=$(realpath "$(dirname "$0")/../../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$root/deploy/install-node-modules.sh" deploy/examples/colyseus
cd "$root/deploy/examples/colyseus"

readonly FORMAT='%-28s %10s %7s %9s %9s %9s %10s %9s %8s\n'
status=0

# row NAME OPTION...: an invalid run has no figures.
row() {
    local summary figures
    if ! summary=$("$dve" run world.ini "${@:2}" "${options[@]}" --json --out "$(mktemp -d -p "$work")" 2>"$work/messages"); then
        printf '%-28s failed: %s\n' "$1" "$(jq -r '.problems[0]' <<<"$summary" | grep . || cat "$work/messages")"
        status=1
        return
    fi
    read -ra figures < <(jq -r 'def to($steps): if . == null then "-" else . * $steps | round / $steps end;
        [(.view.mean_neighbours, .servers[0].cpu_percent | to(10)), (.servers[0].rss_bytes / 1e6 | to(1)),
         (.per_client | .down_bytes_per_s.mean, .up_bytes_per_s.mean | to(1)),
         (.view.position_error | .mean, .p99 | to(1000)), (100 * .view.known_share | to(100))] | @tsv' <<<"$summary")
    # shellcheck disable=SC2059
    printf "$FORMAT" "$1" "${figures[@]}"
}

# shellcheck disable=SC2059
printf "$FORMAT" System Neighbours 'CPU %' 'Memory MB' 'Down B/s' 'Up B/s' 'Error mean' 'Error p99' 'Known %'
row 'Colyseus, positions' --target 'node server.mjs' --driver 'node driver.mjs'
row 'Colyseus, with velocities' --target 'node server.mjs' --driver 'node driver.mjs --velocity'
row 'dve, positions' --servers 1 --replication snapshot --extrapolate off
row 'dve, with velocities' --servers 1 --replication snapshot
exit $status
