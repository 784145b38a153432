#!/bin/bash
# What one core serves under snapshots at 20 Hz, live and with a socket each: in one crowd, and with 50 neighbours.
# Usage: bench/speed/timing/snapshots.sh [BUILD_FOLDER [crowd|spread PLAYERS...]]     Needs jq and two idle cores.
set -euo pipefail
dve=${1:-build}/bin/dve
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# rows crowd|spread PLAYERS...
rows() {
    local players world
    for players in "${@:2}"; do
        world=(--world 70 --budget 256kbit)
        [[ $1 == crowd ]] || world=(--world "$(jq -n "100 * (3.14159 * $players / 52 | sqrt) | round")")
        rm -rf "$work/run"
        "$dve" run --replication snapshot --movement roam --speed 5 --aoi 100 --move-period 50ms --servers 1 --pin \
            --avatars "$players" "${world[@]}" --warmup 6s --duration 5s --out "$work/run" --json 2>/dev/null >"$work/summary" || true
        jq -r --arg kind "$1" '[$kind, .scenario.avatars, .snapshots.mean_neighbours, .servers[0].cpu_percent, .bots.cpu_percent,
            .response_ms.p99, .per_client.down_bytes_per_s.mean * 8 / 1000, (.view.position_error.mean // 0) * 100,
            .verdict.limit // "none"] | map(if type == "number" then . * 10 | round / 10 else . end) | "| \(join(" | ")) |"' "$work/summary"
    done
}

echo '| World | Players | Neighbours | Server CPU% | Bots CPU% | p99 response, ms | kbit/s each | Error, cm | Limit |'
echo '|---|--:|--:|--:|--:|--:|--:|--:|---|'
if (($# > 1)); then
    rows "${@:2}"
else
    rows crowd 1000 1500 2000
    rows spread 2000 4000 6000
fi
