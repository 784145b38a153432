#!/bin/bash
# install-node-modules.sh [FOLDER...]: installs the Node packages of these folders of the checkout, unless they are up
# to date. The default is all that the tests and linters need.
set -euo pipefail
cd "$(dirname "$0")/.."

(($#)) || set -- . deploy/examples/colyseus
for folder; do
    if [[ -f $folder/package.json && ! $folder/node_modules/.package-lock.json -nt $folder/package-lock.json ]]; then
        echo "dve: installing the Node packages of $folder/package-lock.json" >&2
        (cd "$folder" && npm ci --ignore-scripts --no-audit --no-fund >&2)
    fi
done
