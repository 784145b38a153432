#!/bin/bash
# run.sh COMMAND...: runs one CTest test. cmocka exits 0 after a skip(), so this exits 77 for it, which CTest
# shows as "Skipped". With DVE_FORBID_SKIPS=1, a test that skips anything fails.
set -uo pipefail

output=$(mktemp)
trap 'rm -f "$output"' EXIT
"$@" 2>&1 | tee "$output"
status=${PIPESTATUS[0]}

if ((status == 0)) && grep -qF '[  SKIPPED ]' "$output"; then
    status=77
fi
if ((status == 77)) && [[ ${DVE_FORBID_SKIPS:-} == 1 ]]; then
    echo "failed: something was skipped, and DVE_FORBID_SKIPS is set"
    status=1
fi
exit "$status"
