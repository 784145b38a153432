#!/bin/bash
# Error against bandwidth for each snapshot priority and for forwarding, simulated, as a table and a plot.
# Usage: bench/speed/timing/priorities.sh BUILD_FOLDER PLOT.svg [NAME:AOI:STATE.log...]     Needs jq and gnuplot.
# Each further argument adds a recorded trace, played from its peak.
set -euo pipefail
dve=$1/bin/dve plot=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

readonly PRIORITIES=(round-robin distance error)
readonly COMMON=(--servers 1 --move-period 50ms --delay 40ms --loss 1% --warmup 8s --duration 8s --seed 7)
names=()

# measure SERIES OPTION...: adds a point to the series, and prints its weighted error times 1,000.
measure() {
    rm -rf "$work/run"
    "$dve" sim "${COMMON[@]}" "${@:2}" --out "$work/run" --json 2>/dev/null |
        jq -r '"\(.per_client.down_bytes_per_s.mean * 8 / 1000) \(.view.weighted_error * 1000)"' |
        tee -a "$work/${#names[@]}.$1" | cut -d' ' -f2
}

# curve NAME BUDGETS OPTION...
curve() {
    local budget priority errors
    names+=("$1")
    for budget in $2; do
        errors=()
        for priority in "${PRIORITIES[@]}"; do
            errors+=("$(measure "$priority" "${@:3}" --replication snapshot --priority "$priority" --budget "${budget}kbit")")
        done
        printf '| %s | %s | %.2f | %.2f | %.2f | %.2f |\n' "$1" "$budget" "${errors[@]}" "$(jq -n "${errors[2]} / ${errors[1]}")"
    done
    measure forward "${@:3}" >/dev/null
}

echo '| Movement | Budget, kbit/s | round-robin | distance | error | error / distance |'
echo '|---|--:|--:|--:|--:|--:|'
curve "A crowd of 400" "24 32 48 96" --avatars 400 --world 120 --aoi 100 --movement roam --speed 4
curve "Fast groups" "16 20 32" --avatars 400 --world 300 --aoi 100 --movement roam --group 8 --speed 9
curve "Between stations" "20 32 64" --avatars 400 --world 200 --aoi 100 --scale 200 --movement stations --speed 5
for trace in "${@:3}"; do
    IFS=: read -r name aoi file <<<"$trace"
    curve "$name" "13 14 16 20" --trace "$file" --aoi "$aoi" --trace-start peak
done

{
    echo "set terminal svg size 960,$((300 * ((${#names[@]} + 2) / 3))) background 'white'; set output '$plot'"
    echo "set multiplot layout $(((${#names[@]} + 2) / 3)),3; set logscale xy; set grid"
    echo "set xlabel 'kbit/s to each player'; set ylabel 'weighted error x 1,000'"
    for i in "${!names[@]}"; do
        echo "set title '${names[i]}'; set key $( ((i)) && echo off || echo top right)"
        echo "plot for [series in '${PRIORITIES[*]} forward'] '$work/$((i + 1)).'.series with linespoints lw 2 title series"
    done
} | gnuplot
