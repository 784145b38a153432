#!/bin/bash
# run.sh PROGRAM_DIR TEST.js: runs one browser test, or says what is missing and exits 77 to be skipped.
set -euo pipefail

skip() {
    echo "skipped: $1"
    exit 77
}

command -v node >/dev/null || skip "there is no node on PATH"
CHROMIUM=$(command -v "${CHROMIUM:-chromium}") || skip "there is no chromium on PATH, or where CHROMIUM says"
[[ -d $(dirname "$0")/../../node_modules/playwright-core ]] || skip "run 'npm ci' first"
export CHROMIUM
PATH=$(realpath "$1"):$PATH exec node "$2"
