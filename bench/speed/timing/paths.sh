#!/bin/bash
# Times each way through dve at one size and at ten times that, to show what grows faster than its job.
# Usage: bench/speed/timing/paths.sh [BUILD_FOLDER]     Needs GNU time and jq, and an otherwise idle machine.
set -euo pipefail

dve=$(realpath "${1:-build}")/bin/dve
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# world AVATARS NEIGHBOURS: the side that gives that many in the default radius.
world() {
    awk "BEGIN { print sqrt($1 * 3.14159 * 0.11 * 0.11 / $2) }"
}

# timed COMMAND...: sets wall, cpu and megabytes. An invalid run still has its figures.
timed() {
    /usr/bin/time --quiet -f '%e %U %S %M' -o usage "$@" >result 2>messages || [[ -s result ]]
    read -r wall cpu megabytes < <(awk '{ print $1, $2 + $3, $4 * 1024 / 1e6 }' usage)
}

# row NAME SIZE COUNT UNIT CPU_SECONDS MEGABYTES
row() {
    awk -v name="$1" -v unit="$4" -v wall="$wall" "BEGIN { printf \"%-26s %8d %10d %-9s %9.3f %7.2f %7.0f\n\",
        name, $2, $3, unit, $5 * 1e6 / $3, wall, $6 }"
    rm -rf runs
}

# live NAME SIZE KEY UNIT OPTION...: the servers' CPU time for each KEY in the summary, and the largest one's memory.
live() {
    timed "$dve" run --json --warmup 0.5s --duration 2s --move-period 100ms --hold 30ms "${@:5}"
    row "$1" "$2" "$(jq ".$3" result)" "$4" "$(jq '[.servers[].cpu_seconds] | add' result)" \
        "$(jq '[.servers[].rss_bytes] | max / 1e6' result)"
}

# whole NAME SIZE KEY UNIT ARGUMENT...: the whole command's CPU time for each KEY, and its memory.
whole() {
    timed "$dve" "${@:5}" --json
    row "$1" "$2" "$(jq ".$3" result)" "$4" "$cpu" "$megabytes"
}

# game NAME SIZE AVATARS OPTION...: the same for each move of a simulated game in metres, with 20 neighbours.
game() {
    whole "$1" "$2" moves.planned move sim --avatars "$3" --world "$(awk "BEGIN { print sqrt($3 * 3.14159 * 50 * 50 / 20) }")" \
        --aoi 50 --movement roam --speed 5 --sync interest --replication snapshot --move-period 50ms --warmup 0 --duration 3s "${@:4}"
}

# tracks PLAYERS: writes a GPX file for each.
tracks() {
    mkdir tracks
    awk -v players="$1" 'BEGIN {
        for (player = 0; player < players; player++) {
            file = "tracks/" player ".gpx"
            print "<gpx><trk><trkseg>" >file
            for (second = 0; second < 60; second++)
                printf "<trkpt lat=\"%.6f\" lon=\"%.6f\"><time>2024-05-01T12:00:%02dZ</time></trkpt>\n",
                    60 + player / 1e6, 10 + second / 1e5, second >file
            print "</trkseg></trk></gpx>" >file
            close(file)
        }
    }'
}

printf '%-26s %8s %10s %-9s %9s %7s %7s\n' path size count of 'CPU us/1' 'wall s' MB
for n in 1 10; do
    live "UDP clients" $((300 * n)) deliveries delivery --servers 1 --avatars $((300 * n)) --world "$(world $((300 * n)) 10)"
    live "TCP clients" $((300 * n)) deliveries delivery --servers 1 --avatars $((300 * n)) --world "$(world $((300 * n)) 10)" \
        --transport tcp
    live "many servers" $((3 * n)) deliveries delivery --servers $((3 * n)) --avatars $((300 * n)) \
        --world "$(world $((300 * n)) 10)" --bots-per-socket 100
    for sync in t1 t2 interest; do
        live "sync $sync, 4 servers" $((3000 * n)) deliveries delivery --avatars $((3000 * n)) --sync $sync --sync-period 1s \
            --world "$(world $((3000 * n)) 10)" --bots-per-socket 5000
    done
    live "one dense crowd" $((150 * n)) deliveries delivery --servers 1 --avatars $((150 * n)) --aoi 2 --bots-per-socket 200
    live "handoff storm" $((2000 * n)) migrations handoff --avatars $((2000 * n)) --world "$(world $((2000 * n)) 10)" \
        --move-period 2s --bots-per-socket 5000 --at 1s:alloc:random
    whole "start-up, own sockets" $((1000 * n)) scenario.avatars avatar run --avatars $((1000 * n)) \
        --world "$(world $((1000 * n)) 10)" --warmup 0 --duration 10ms
    whole "sim" $((2000 * n)) deliveries delivery sim --avatars $((2000 * n)) --servers 16 --sync interest \
        --world "$(world $((2000 * n)) 34)" --warmup 0 --duration 10s
    whole "sim, no neighbours" $((10000 * n)) moves.planned line sim --avatars $((10000 * n)) --aoi 1e-6 --servers 4 \
        --sync interest --bots-per-socket 5000 --move-period 1s --warmup 0 --duration 20s --log-resolution 0
    game "snapshots" $((500 * n)) $((500 * n)) --budget 32kbit
    game "snapshots, long" $((10 * n)) 300 --duration $((10 * n))s --lifetime 5s
    game "snapshots, bad links" $((500 * n)) $((500 * n)) --sites azure --jitter 10ms --loss 3% --loss-burst 3 --bandwidth 256kbit
    game "snapshots, a rush" $((500 * n)) $((500 * n)) --duration 10s --at 100ms:crowd:100,100:share=5%:speed=2000
    game "snapshots, view limit" $((200 * n)) $((200 * n)) --world 30 --servers 1 --view-limit 20
    game "snapshots, many servers" $((30 * n)) 1000 --servers $((30 * n))
    game "autoscale" $((1000 * n)) $((1000 * n)) --move-period 1s --ramp 15s --duration 20s --capacity 200 --autoscale 1..100
    whole "compare" $((20 * n)) "variants | map(.runs | length) | add" run compare --sim --avatars 20 --duration 2s \
        --vary sync=t1,t2 --repeat $((10 * n))

    "$dve" gen --avatars $((10000 * n)) --world "$(world $((10000 * n)) 10)" --move-period 1s --duration 20s --out logs >/dev/null 2>&1
    awk 'BEGIN { print "time,id,x,y" } $3 == "update" { print $1 "," $2 "," $4 "," $5 }' logs/state.log >table.csv
    whole "eval" $((10000 * n)) updates update eval logs --alloc bisect
    for alloc in kdtree voronoi balance; do
        whole "eval, $alloc" $((10000 * n)) updates update eval logs --alloc $alloc
    done
    whole "import" $((10000 * n)) samples row import table.csv -o imported.log
    rm -r logs table.csv imported.log
    tracks $((1000 * n))
    whole "import, GPX files" $((1000 * n)) samples point import tracks/* -o imported.log
    rm -r tracks imported.log
done | sort --stable --key=1.1,1.26
