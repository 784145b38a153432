#!/bin/bash
# Installs the Node packages of the tests and linters, unless they are up to date.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ -f package.json && ! node_modules/.package-lock.json -nt package-lock.json ]]; then
    echo "dve: installing the Node packages of package-lock.json into node_modules" >&2
    npm ci --ignore-scripts --no-audit --no-fund
fi
