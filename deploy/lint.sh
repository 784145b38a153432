#!/bin/bash
# lint.sh [BUILD_DIR]: every static check. The folder (default: build) holds a finished build with the tests.
set -euo pipefail
build=$(realpath "${1:-$(dirname "$0")/../build}")
cd "$(dirname "$0")/.."

failed=()

# check NAME COMMAND...: a failure does not hide the later checks.
check() {
    echo "== $1"
    "${@:2}" || failed+=("$1")
}

# on_files COMMAND... -- PATTERN...
on_files() {
    local command=()
    while [[ $1 != -- ]]; do
        command+=("$1")
        shift
    done
    git ls-files -z --cached --others --exclude-standard "$@" | xargs -0 "${command[@]}"
}

tidy() {
    # The lines left out count the warnings in system headers.
    on_files -P "$(nproc)" -n 4 clang-tidy -p "$build" --quiet -- '*.c' 2>&1 | sed '/^[0-9]* warnings\? generated\.$/d'
}

deploy/install-packages.sh lint peers
deploy/install-node-modules.sh

check includes deploy/check-includes.sh
check links deploy/check-links.sh .
check shellcheck on_files shellcheck -- '*.sh' '*.sbatch' .ci/run
check clang-format on_files clang-format --dry-run --Werror -- '*.c' '*.h'
if [[ -f package.json ]]; then
    check javascript npm run --silent lint
    check colyseus node_modules/.bin/tsc -p deploy/examples/colyseus
fi
check clang-tidy tidy

if ((${#failed[@]})); then
    echo "lint failed: ${failed[*]}" >&2
    exit 1
fi
