#!/bin/bash
# Checks the direction of includes, and which folders see libuv and GLib.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly TOP=(common server mainserver client bench)
readonly INCLUDE='^\s*#\s*include\s*[<"]'
status=0

# includes PATTERN FOLDER...: the lines under the folders that include a matching path.
includes() {
    grep --recursive --no-messages --line-number --include='*.[ch]' --perl-regexp "$INCLUDE($1)" "${@:2}" || true
}

# Like includes, for headers of ours that themselves include a matching path, however indirectly.
includes_through_headers() {
    local pattern=$1 wider headers
    while true; do
        headers=$(includes "$pattern" "${TOP[@]}" | cut -d: -f1 | sed -n '/\.h$/p' | sort -u | paste -sd'|')
        wider=$1${headers:+|$headers}
        [[ $wider == "$pattern" ]] && break
        pattern=$wider
    done
    includes "$pattern" "${@:2}"
}

# forbid RULE LINES
forbid() {
    if [[ -n $2 ]]; then
        printf '%s:\n%s\n\n' "$1" "$2" >&2
        status=1
    fi
}

# pairs PATTERN: for each include, the start of the file's path and of the included path, as the pattern matches them.
pairs() {
    includes '\w+/\w+/' "${TOP[@]}" | sed -nE "s#^($1)[^\"]*\"($1).*#\1 \2#p"
}

forbid "Includes start at the top of the tree" "$(includes '\.\.?/' "${TOP[@]}" tests)"
forbid "Only tests include tests" "$(includes tests/ "${TOP[@]}")"
for folder in common server mainserver client; do
    forbid "$folder includes only itself and common" \
        "$(includes "(?!$folder/)(server|mainserver|client|bench)/" "$folder")"
done
forbid "Groups include each other without cycles" "$(pairs '\w+/\w+/' | tsort 2>&1 >/dev/null)"
forbid "So do the folders in a group" "$(pairs 'bench/\w+/\w+/' | tsort 2>&1 >/dev/null)"
forbid "Only io, daemon, launch, web and peers see libuv" \
    "$(includes_through_headers 'uv\.h' "${TOP[@]}" | sed -E '/^[^:]*\/(io|daemon|launch|web|peers)\//d')"
forbid "The client library, and what it links, do without GLib" \
    "$(includes_through_headers 'glib[./-]|gio/' common/{base,wire,link,io} client/{include,core,outside,io})"
exit $status
