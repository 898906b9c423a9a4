#!/usr/bin/env bash
# The diagram in docs/architecture.md lists every folder of src, each folder includes only what the
# diagram puts below it, and none holds more than a dozen units. Only the cuda back end includes
# CUDA's headers.
set -euo pipefail
cd "$(dirname "$0")/../../src"

status=0
find . -type f -regextype egrep -regex '.*\.(c|h|inc|cu|cuh)' -printf '%P\n' |
    awk -f ../tests/api/layers.awk ../docs/architecture.md - || status=1
! grep -rnE '#include <(cuda|cublas|cusolver|cub/|nvtx)' . ../include | grep -v '^\./gpu/cuda/' || status=1
exit "$status"
