#!/bin/bash
# run.sh [SECONDS [TARGET...]]: builds the fuzzer with clang and runs each target (default: all, 10 minutes each).
# Corpora, and any input that fails, are kept in build-fuzz/corpus.
set -euo pipefail
cd "$(dirname "$0")/../.."
build='build-fuzz'
fuzzer=$build/tests/dve-fuzz

CC=clang CMAKE_GENERATOR=Ninja cmake -S . -B $build -DDVE_FUZZ=ON -DDVE_SANITIZE=ON -DCMAKE_C_FLAGS_RELEASE='-O1 -g1'
cmake --build $build --target dve-fuzz

targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <($fuzzer)
for target in "${targets[@]}"; do
    corpus=$build/corpus/$target
    mkdir -p "$corpus"
    # A whole world touches so much code and memory that the fuzzer's own bookkeeping would slow it by a third.
    entropic=1 quarantine=256
    [[ $target != snapshot-* ]] || entropic=0 quarantine=16
    ASAN_OPTIONS=quarantine_size_mb=$quarantine:${ASAN_OPTIONS:-} $fuzzer --target="$target" "$corpus" \
        -entropic=$entropic -artifact_prefix="$corpus-" -max_total_time="${1:-600}" -max_len=1024 \
        -timeout=20 -malloc_limit_mb=256 -verbosity=0 -print_final_stats=1
done
