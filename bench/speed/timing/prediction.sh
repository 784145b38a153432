#!/bin/bash
# Checks predicted CPU against live runs, in one sitting of about six minutes. It calibrates, runs scenarios drawn
# from SEED both live and simulated, and searches for one server's capacity both ways.
# Usage: bench/speed/timing/prediction.sh SEED NEW_FOLDER [BUILD_FOLDER]     Needs jq, gnuplot and an idle machine.
# The folder gets machine.json, scenarios.tsv, result.txt and prediction.svg.
set -euo pipefail

RANDOM=${1:?give a seed}
out=${2:?give a new folder}
dve=$(realpath "${3:-build}")/bin/dve
mkdir "$out"
cd "$out"
trap 'rm -rf runs' EXIT

common=(--aoi 50 --movement roam --speed 5 --sync interest --score 0 --warmup 1s --duration 3s)

# These set `drawn`, since a subshell would not advance RANDOM.
between() { drawn=$(($1 + RANDOM * ($2 - $1) / 32767)); }
one_of() { local all=("$@"); drawn=${all[RANDOM % $#]}; }
add() { options+=("$1" "$drawn"); }

# world LEAST_AVATARS MOST LEAST_NEIGHBOURS MOST PERIOD...: begins a scenario.
world() {
    between "$1" "$2"
    local avatars=$drawn
    between "$3" "$4"
    side=$(awk "BEGIN { printf \"%d\", 50 * sqrt(3.14159 * $avatars / $drawn) }")
    options=(--servers 1 --avatars "$avatars" --world "$side" --seed "$RANDOM")
    one_of "${@:5}"
    add --move-period
}

snapshots() {
    options+=(--replication snapshot)
    one_of "$@"
    add --snapshot-period
}

# Sets `options`. The ranges keep the servers and the bots together within two cores.
draw_scenario() {
    case $1 in
    forward) world 100 500 4 14 100ms 150ms 250ms ;;
    held) world 400 1600 5 30 100ms 200ms; one_of 20ms 25ms 40ms; add --hold ;;
    tcp) world 100 450 5 12 100ms 200ms; options+=(--transport tcp); one_of 0 15ms 30ms; add --hold ;;
    shared)
        world 8000 60000 5 50 200ms 400ms
        one_of 1000 2000 4000; add --bots-per-socket
        one_of 10ms 15ms 30ms; add --hold
        ;;
    servers)
        world 300 800 6 15 200ms 400ms
        between 2 4; add --servers
        one_of t1 t2 interest; add --sync
        one_of 0 20ms; add --hold
        ;;
    snapshots) world 400 2500 10 120 50ms 100ms; snapshots 50ms 66ms 100ms; one_of none 40kbit 80kbit; add --budget ;;
    snapshot-tcp) world 300 1500 10 60 50ms 100ms; snapshots 50ms 100ms; options+=(--transport tcp) ;;
    snapshot-servers) world 800 2000 20 80 50ms 100ms; snapshots 66ms 100ms; between 2 4; add --servers ;;
    crowd)
        world 600 1400 10 30 50ms 100ms
        snapshots 50ms 100ms
        between 20 40
        options+=(--at "0s:crowd:$((side / 2)),$((side / 2)):share=$drawn%:radius=30:speed=2000")
        ;;
    esac
}

cpu() { jq '[.servers[].cpu_percent] | add / length'; }

"$dve" calibrate -o machine.json | tee result.txt

printf 'kind\tlive\tpredicted\terror\tnote\toptions\n' | tee scenarios.tsv
for _ in 1 2 3; do
    for kind in forward held tcp shared servers snapshots snapshot-tcp snapshot-servers crowd; do
        draw_scenario $kind
        # As in a calibration, and in the model, a server has a core to itself if there is one.
        [[ $kind == *servers ]] || options+=(--pin)
        # A run whose bots were late is invalid, but has its CPU figures. It counts, with a note.
        live=$("$dve" run --json "${common[@]}" "${options[@]}" 2>/dev/null) || [[ $live ]]
        predicted=$("$dve" sim --json --machine machine.json "${common[@]}" "${options[@]}" 2>/dev/null | cpu)
        awk -v kind=$kind -v live="$(cpu <<<"$live")" -v predicted="$predicted" -v options="${options[*]}" \
            -v note="$(jq -r '.verdict.limit // "-"' <<<"$live")" 'BEGIN {
            printf "%s\t%.2f\t%.2f\t%+.1f\t%s\t%s\n", kind, live, predicted, 100 * (predicted / live - 1), note, options }' |
            tee -a scenarios.tsv
        rm -rf runs
    done
done

awk -F '\t' 'NR > 1 { print ($4 < 0 ? -$4 : +$4) }' scenarios.tsv | sort -n | awk '{ errors[NR] = $1 } END {
    printf "\n%d held-out scenarios: CPU off by %.1f%% at the median, and %.1f%% at worst\n", NR,
        (errors[int((NR + 1) / 2)] + errors[int(NR / 2) + 1]) / 2, errors[NR] }' | tee -a result.txt

awk -F '\t' 'NR > 1 && $5 != "-" { disturbed++ } END {
    if (disturbed) printf "%d of the live runs were invalid or overloaded; was the machine idle?\n", disturbed }' \
    scenarios.tsv | tee -a result.txt

gnuplot <<'END'
set terminal svg size 640,520 font "sans-serif,13" background "white"
set output "prediction.svg"
set datafile separator tab
set logscale xy 2
set xrange [1:100]
set yrange [1:100]
set xlabel "Measured CPU (% of a core)"
set ylabel "Predicted CPU (% of a core)"
set key top left Left reverse
plot x lc "gray40" title "exact", 1.1 * x lc "gray60" dt 2 title "10% off", 0.9 * x lc "gray60" dt 2 notitle, \
    for [kind in "forward held tcp shared servers snapshots snapshot-tcp snapshot-servers crowd"] \
    "scenarios.tsv" using 2:(strcol(1) eq kind ? $3 : NaN) skip 1 with points lw 2 title kind
END

# With a budget, a server ranks many more neighbours than the bots decode, and so is the first to run out.
search=(capacity --json "${common[@]}" --duration 2s --servers 1 --avatars 1500 --world 170 --move-period 100ms
    --replication snapshot --budget 48kbit --require 'response_ms.p99<150')
live=$("$dve" "${search[@]}" --pin 2>/dev/null) || [[ $live ]]
predicted=$("$dve" "${search[@]}" --sim --machine machine.json 2>/dev/null)
jq -rs '"Capacity of one server: \(.[0].answer) avatars live (limit: \(.[0].limit)), \(.[1].answer) predicted" +
    " (limit: \(.[1].limit))" + if .[0].answer then "; off by \((.[1].answer / .[0].answer - 1) * 1000 | round / 10)%" else "" end' \
    <<<"$live$predicted" | tee -a result.txt
echo "Took $SECONDS s" | tee -a result.txt
