#!/bin/bash
# soak.sh [SECONDS [OPTION...]]: a long, light live run with churn, handoffs, kills and added servers, by the dve on
# PATH. It says whether the memory and descriptors of each process stayed flat. The default is 20 minutes;
# a short run ends before they have settled.
set -euo pipefail
seconds=${1:-1200}
work=$(mktemp -d)
readonly SAMPLES=240 ROUNDS=20

# s0 and s1 last the whole run. Each round adds a server, and then kills or drains the oldest of the others.
events() {
    local round step=$((seconds * 1000 / ROUNDS)) ends=(kill kill drain)
    for ((round = 0; round < ROUNDS; round++)); do
        echo "--at=$((round * step + step / 3))ms:add-server"
        echo "--at=$((round * step + 2 * step / 3))ms:${ends[round % 3]}:s$((round + 2))"
    done
}

# sample TIME PID: a line "TIME NAME KIB DESCRIPTORS" for that process and each of its descendants.
sample() {
    local name folder kib child descriptors=(/proc/"$2"/fd/*)
    name=$(cat "/proc/$2/comm") && kib=$(awk '$1 == "VmRSS:" {print $2}' "/proc/$2/status") || return 0
    folder=$(tr '\0' '\n' <"/proc/$2/cmdline" | sed -n 's|^parts/|:|p')
    [[ -z $kib ]] || echo "$1 $name$folder:$2 $kib ${#descriptors[@]}"
    for child in $(pgrep -P "$2"); do
        sample "$1" "$child"
    done
}

# The first quarter is for buffers and tables to reach their working size. Peaks are compared, since
# a bots process keeps a socket for a while after each handoff. It also keeps 72 KiB of histograms
# for each server that it has used.
judge() {
    awk -v seconds="$seconds" -v histograms=$((72 * ROUNDS / 2)) '
        { quarter = int(4 * $1 / seconds); key = $2 SUBSEP quarter; seen[$2] += !(key in kib) }
        $3 > kib[key] { kib[key] = $3 }
        $4 > open[key] { open[key] = $4 }
        END {
            printf "%-28s %22s %22s\n", "peak in quarters 2 and 4", "KiB", "descriptors"
            for (name in seen) {
                if (seen[name] < 4) continue
                allowed = 1.02 * kib[name, 1] + 128 + (name ~ /bots/ ? histograms : 0)
                grew = kib[name, 3] > allowed || open[name, 3] > 1.25 * open[name, 1] + 4
                printf "%-28s %11d %10d %11d %10d  %s\n", name, kib[name, 1], kib[name, 3], open[name, 1],
                    open[name, 3], grew ? "GREW" : "flat"
                judged++
                failed += grew
            }
            exit failed || judged < 4
        }' "$work/samples"
}

mapfile -t at < <(events)
dve run --servers 4 --avatars 200 --movement hpa --speed 0.02 --lifetime 20s --move-period 500ms --alloc refine \
    --warmup 0 --duration "${seconds}s" "${at[@]}" "${@:2}" --out "$work/run" &
dve=$!
trap 'kill "$dve" 2>/dev/null || true; wait; rm -r "$work"' EXIT

# The last moments are left out: collecting the results is not part of the run.
SECONDS=0
while ((SECONDS < seconds - 1)) && kill -0 "$dve"; do
    sample "$SECONDS" "$dve" >>"$work/samples" 2>/dev/null
    sleep $(((seconds + SAMPLES - 1) / SAMPLES))
done
status=0
wait "$dve" || status=$?
echo
judge
exit "$status"
