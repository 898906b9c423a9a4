#!/usr/bin/env bash
# Each folder of src includes only those that docs/architecture.md puts below it, the front ends
# use the public headers alone, and only the cuda back end includes CUDA's.
set -euo pipefail
cd "$(dirname "$0")/../../src"
declare -A below=(
    [core]='' [gpu]='core' [dist]='core gpu' [batch]='core gpu dist' [halo]='core gpu dist batch'
    [dense]='core gpu dist' [eigen]='core gpu dist dense' [sparse]='core gpu dist' [drivers]='core'
    [preload]='' [cli]='preload' [petsc_plugin]='preload' [scalapack]='preload')

status=0
for folder in */; do
    folder=${folder%/}
    for other in "${!below[@]}"; do
        [[ " $folder ${below[$folder]} " != *" $other "* ]] || continue
        ! grep -rnE "#include \"(\.\./)*$other/" "$folder" || status=1
    done
done
! grep -rnE '#include <(cuda|cublas|cusolver|cub/|nvtx)' . ../include | grep -v '^\./gpu/cuda/' || status=1
exit "$status"
