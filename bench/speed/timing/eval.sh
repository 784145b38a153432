#!/bin/bash
# Times `dve eval` on generated logs, at constant density and at each number of clients.
# Usage: bench/speed/timing/eval.sh [BUILD_FOLDER [CLIENTS...]]     Needs GNU time.
set -euo pipefail

dve=$(realpath "${1:-build}")/bin/dve
sizes=("${@:2}")
[ ${#sizes[@]} -gt 0 ] || sizes=(10000 100000)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# With 900 clients to the unit square, this circle holds 10 others.
circle=circle:0.0595

# generate NAME CLIENTS OPTION...: ten updates a client, with an allocation to replay.
generate() {
    "$dve" gen --avatars "$2" --world "$(awk "BEGIN { print sqrt($2 / 900) }")" --servers 64 --duration 10s \
        --move-period 1s --out "$1" "${@:3}" >/dev/null
    "$dve" eval "$1" --alloc bisect --neighbours circle:0 --to 1ms --out "$1/first" >/dev/null 2>&1
    mv "$1/first/allocation.log" "$1"
}

# rewrite NAME SOURCE AWK_STATEMENT: the same logs with each state line changed.
rewrite() {
    mkdir "$1"
    cp "$2"/a*.log "$1"
    awk -v clients="$clients" "!/^#/ { $3 } 1" "$2/state.log" >"$1/state.log"
}

# measure NAME NEIGHBOURS OPTION...: the best of three, reading, parsing and output folder included.
measure() {
    local TIMEFORMAT='%3U %3S'
    for _ in 1 2 3; do
        { time /usr/bin/time -f %M -o memory "$dve" eval "$1" --neighbours "${@:2}" --json >result 2>/dev/null; } 2>&1
    done | awk '{ print $1 + $2 }' | sort -g | head -n 1 >seconds
    awk -F '[:,]' -v name="$*" -v clients="$clients" -v seconds="$(<seconds)" -v kib="$(<memory)" '
        /"updates"/ { updates = $2 }
        /"deliveries"/ { deliveries = $2 }
        END { printf "%-44s %8d %10.1f %8.3f %10.0f %6.0f\n", name, clients, deliveries / updates, seconds,
                     updates / seconds, kib * 1024 / 1e6 }' result
}

printf '%-44s %8s %10s %8s %10s %6s\n' case clients neighbours 'CPU s' updates/s MB
# shellcheck disable=SC2016 # the $ in single quotes are awk's
for clients in "${sizes[@]}"; do
    generate uniform "$clients"
    generate clustered "$clients" --distribution clustered
    generate thinned "$clients" --log-resolution 5s
    # One update an instant, as a live run logs them.
    rewrite staggered uniform 'if ($3 == "update") $1 = sprintf("%.9f", $1 - 1 + (substr($2, 2) + 1) / clients)'
    rewrite identical uniform '$(NF - 1) = $NF = 1'
    measure uniform $circle
    measure staggered $circle
    measure thinned $circle --estimator linear
    measure clustered nearest:10
    measure staggered nearest:10
    measure identical nearest:10
    rm -r ./*
done
