#!/bin/bash
# From a fresh clone to a measured world, or to tested code, in one command.
set -euo pipefail

usage() {
    cat <<'END'
Usage: deploy/bootstrap.sh run [OPTION...]    build, run the default scenario and evaluate its logs
       deploy/bootstrap.sh test [OPTION...]   build and run the tests

Both first install the packages that are missing. The options go to cmake.
DVE_BUILD_DIR names the build folder (default: build).
END
}

root=$(cd "$(dirname "$0")/.." && pwd)
build=${DVE_BUILD_DIR:-$root/build}

compile() {
    # As a variable, the generator yields to the one that an existing build folder has.
    CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$build" "$@"
    cmake --build "$build" --parallel "$(nproc)"
}

run_scenario() {
    local out status=0
    "$root/deploy/install-packages.sh" build
    compile -DDVE_TESTS=OFF "$@" >&2
    out=runs/$(date +%Y%m%d-%H%M%S)
    "$build/bin/dve" run --out "$out" || status=$?
    # Late bots on a busy machine make a run's timings invalid, but not its logs.
    if ((status <= 1)) && [[ -f $out/state.log ]]; then
        "$build/bin/dve" eval "$out"
    fi
    return "$status"
}

run_tests() {
    "$root/deploy/install-packages.sh" build tests peers
    "$root/deploy/install-node-modules.sh"
    compile -DDVE_TESTS=ON "$@"
    ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error
}

case ${1:-} in
run) run_scenario "${@:2}" ;;
test) run_tests "${@:2}" ;;
-h | --help) usage ;;
*)
    usage >&2
    exit 2
    ;;
esac
