#!/bin/bash
# Players' delay against traffic between servers on worldwide.ini, simulated, as a table and a plot.
# Usage: bench/speed/timing/latency.sh BUILD_FOLDER PLOT.svg     Needs jq and gnuplot.
set -euo pipefail
dve=$1/bin/dve plot=$2
scenario=$(dirname "$0")/../../../deploy/examples/worldwide.ini
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# measure SERIES NAME OPTION...: adds a point to the series, and prints its row.
measure() {
    local traffic delay imbalance migrations
    rm -rf "$work/run"
    "$dve" sim "$scenario" --seed 11 "${@:3}" --out "$work/run" --json 2>/dev/null >"$work/summary"
    read -r traffic delay imbalance migrations < <(jq -r '[.interserver.deliveries / .deliveries,
        .view.delay_ms.p95, .load.imbalance, .migrations] | @tsv' "$work/summary")
    echo "$traffic $delay \"$2\"" >>"$work/$1"
    printf '| %s | %.0f | %.3f | %.2f | %d |\n' "${*:4}" "$delay" "$traffic" "$imbalance" "$migrations"
}

echo '| Strategy | p95 delay, ms | Traffic | Imbalance | Migrations |'
echo '|---|--:|--:|--:|--:|'
measure baselines nearest --alloc nearest
measure baselines "nearest, capacity 268" --alloc nearest --capacity 268
measure baselines kdtree --alloc kdtree
measure baselines grid --alloc grid
for tolerance in 1.07 1.25; do
    for latency in 0 1 2 4 10; do
        measure "$tolerance" "$latency" --alloc balance --param "latency=$latency" --param "tolerance=$tolerance"
    done
done

gnuplot <<END
set terminal svg size 640,400 background 'white'; set output '$plot'; set grid; set key bottom left
set xlabel 'share of deliveries between servers'; set ylabel 'p95 delay, ms'; set offsets 0.03, 0.1, 5, 5
plot for [t in '1.07 1.25'] '$work/'.t with linespoints lw 2 title 'balance, tolerance '.t, \\
    '$work/baselines' with points pt 7 title 'baselines', \\
    for [series in '1.07 1.25 baselines'] '$work/'.series with labels offset 0,0.8 notitle
END
